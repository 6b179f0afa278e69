#include "silhouette.h"

#include <algorithm>
#include <cmath>

#include "spikemotion/vision/opencv_view.h"

namespace spikemotion {
namespace {

constexpr double kMinComponentArea = 3;
constexpr double kBodyContrast = 22;
// A body covers about a fifth of the square of its height.
constexpr double kMaxFillRatio = 0.36;

struct Component {
  cv::Rect bounds;
  double area = 0;
  double score = 0;
};

std::vector<Component> find_components(const cv::Mat& mask, const cv::Mat& motion_mask) {
  std::vector<std::vector<cv::Point>> contours;
  cv::findContours(mask, contours, cv::RETR_EXTERNAL, cv::CHAIN_APPROX_SIMPLE);
  std::vector<Component> components;
  for (const auto& contour : contours) {
    const cv::Rect bounds = cv::boundingRect(contour);
    if (bounds.area() < kMinComponentArea) continue;
    const double area = cv::countNonZero(mask(bounds));
    // The ghost that an actor leaves in the background is as large as the actor, but is static.
    const double moving =
        motion_mask.empty() ? 0 : cv::countNonZero(mask(bounds) & motion_mask(bounds));
    if (area >= kMinComponentArea) components.push_back({bounds, area, area + 4 * moving});
  }
  std::ranges::stable_sort(components, std::greater(), &Component::score);
  return components;
}

cv::Rect expand_rect(const cv::Rect& bounds, double margin_x, double margin_y) {
  const cv::Point margin(cvRound(margin_x), cvRound(margin_y));
  return {bounds.tl() - margin, bounds.br() + margin};
}

// The position along an axis (0 for x) before which `fraction` of a mask's pixels lie.
class MassProfile {
 public:
  MassProfile(const cv::Mat& mask, int axis) {
    cv::reduce(mask, sums_, axis, cv::REDUCE_SUM, CV_32S);
  }

  double at(double fraction) const {
    double remaining = fraction * cv::sum(sums_)[0];
    int i = 0;
    while (remaining > sums_.at<int>(i)) remaining -= sums_.at<int>(i++);
    return i + remaining / sums_.at<int>(i);
  }

 private:
  cv::Mat sums_;
};

}  // namespace

double compute_quantile(std::vector<double> values, double fraction) {
  if (values.empty()) return 0;
  const auto nth = values.begin() + std::lround(fraction * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, nth);
  return *nth;
}

Detection isolate_main_component(cv::Mat mask, double max_gap_ratio, const cv::Mat& motion_mask) {
  constexpr size_t kMaxComponents = 24;
  std::vector<Component> components = find_components(mask, motion_mask);
  if (components.empty()) {
    mask = 0;
    return {};
  }
  components.resize(std::min(components.size(), kMaxComponents));
  const double min_area = 0.02 * components.front().area;
  cv::Rect bounds = components.front().bounds;
  const auto join = [&](const Component& component) {
    // A mask splits where clothes match the background, so its components are stacked vertically.
    const double gap = max_gap_ratio * std::max(bounds.height, component.bounds.height) + 1;
    const bool near = !(expand_rect(bounds, gap / 2, gap) & component.bounds).empty();
    if (near && component.area >= min_area) bounds |= component.bounds;
    return near;
  };
  while (std::erase_if(components, join) > 0) continue;

  const cv::Mat figure = mask(bounds).clone();
  mask = 0;
  figure.copyTo(mask(bounds));
  // The middle 92% of a standing body's area covers about 89% of its height.
  const MassProfile rows(figure, 1);
  const double height = (rows.at(0.96) - rows.at(0.04)) / 0.89;
  return {bounds, static_cast<double>(cv::countNonZero(figure)),
          bounds.x + MassProfile(figure, 0).at(0.5), bounds.y + rows.at(0.96) + 0.06 * height,
          height};
}

double compute_motion_extent(const cv::Rect& motion_union) {
  return std::clamp(0.6 * motion_union.width, 1.0 * motion_union.height, 2.0 * motion_union.height);
}

bool inpaint_body(cv::Mat background, const cv::Mat& motion_union) {
  const cv::Rect frame({}, background.size());
  const cv::Rect motion_bounds = cv::boundingRect(motion_union);
  const double extent = compute_motion_extent(motion_bounds);
  const cv::Rect surroundings = expand_rect(motion_bounds, 0.8 * extent, 0) & frame;
  // A waving arm is a third of a body, and near its top.
  cv::Rect search = expand_rect(motion_bounds, 0.4 * extent, 0.5 * extent);
  search.height = cvRound(3.7 * extent);
  search &= frame;

  cv::Mat row_medians = background.clone();
  cv::Mat body = cv::Mat::zeros(background.size(), CV_8U);
  for (int y = search.y; y < search.br().y; ++y) {
    const float* row = background.ptr<float>(y);
    std::vector<double> values(row + surroundings.x, row + surroundings.br().x);
    const double median = compute_quantile(values, 0.5);
    for (double& value : values) value = std::abs(value - median);
    const double contrast = std::max(kBodyContrast, 3 * compute_quantile(values, 0.5));
    row_medians.row(y) = median;
    for (int x = search.x; x < search.br().x; ++x) {
      body.at<uint8_t>(y, x) = std::abs(row[x] - median) > contrast ? 255 : 0;
    }
  }
  // Opening removes horizontal lines on the ground; closing bridges gaps such as a belt.
  const auto make_vertical_kernel = [&](double length) {
    return cv::Mat::ones(cvRound(length) | 1, 1, CV_8U);
  };
  cv::Mat joined;
  cv::morphologyEx(body, joined, cv::MORPH_OPEN,
                   make_vertical_kernel(std::max(3.0, 0.08 * extent)));
  cv::morphologyEx(joined | motion_union, joined, cv::MORPH_CLOSE,
                   make_vertical_kernel(0.3 * extent));
  cv::dilate(joined, joined, cv::Mat());
  std::vector<cv::Point> seeds;
  cv::findNonZero(motion_union, seeds);
  for (const cv::Point& seed : seeds) {
    if (joined.at<uint8_t>(seed) == 255) cv::floodFill(joined, seed, 1);
  }
  cv::dilate(body & (joined == 1), body, cv::Mat());
  row_medians.copyTo(background, body);
  const double height = cv::boundingRect(body | motion_union).height;
  return cv::countNonZero(body) < kMaxFillRatio * (height + 4) * (height + 4);
}

}  // namespace spikemotion
