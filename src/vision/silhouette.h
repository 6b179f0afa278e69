#pragma once

#include <opencv2/core.hpp>
#include <vector>

namespace spikemotion {

/// The value below which `fraction` of `values` lie; 0 if there are none.
double compute_quantile(std::vector<double> values, double fraction);

/// The position of a figure in one mask, in pixels.
struct Detection {
  cv::Rect bounds;
  double area = 0;
  /// From quantiles of its pixels, which are robust to a raised hand or a shadow.
  double centre = 0;
  double feet = 0;
  double height = 0;
};

/// Clears `mask` except for its main component and those within `max_gap_ratio` times its size. The
/// main component is the largest, with extra weight on pixels in `motion_mask` if that is given.
Detection isolate_main_component(cv::Mat mask, double max_gap_ratio,
                                 const cv::Mat& motion_mask = {});

/// The unit of length for how far a body may extend beyond its moving part.
double compute_motion_extent(const cv::Rect& motion_union);

/// Removes a stationary actor from the estimated `background`. The body is the pixels that differ
/// from their row's median and connect to `motion_union`, the union of all foreground masks.
/// Returns false if it is too dense for a human shape, as in front of clutter.
bool inpaint_body(cv::Mat background, const cv::Mat& motion_union);

}  // namespace spikemotion
