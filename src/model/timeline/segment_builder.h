#pragma once

#include <deque>
#include <optional>

#include "timeline/windows.h"

namespace spikemotion {

/// The segment that `votes`, summed with a total of `weight`, give to `times`.
Segment decide_label(TimeRange times, std::span<const double> votes, double weight,
                     std::span<const std::string> labels);

/// Turns the votes of consecutive windows into segments. A frame's votes are the mean of those of
/// the windows near it, weighted towards their centres.
class SegmentBuilder {
 public:
  SegmentBuilder(std::span<const std::string> classes, const TimelineSettings& settings,
                 double rate, SegmentCallback on_segment);

  /// `votes` is ignored for an idle window.
  void add_window(const Window& window, std::span<const double> votes);
  void finish();

 private:
  struct Frame {
    /// Unset while only the smoothing has reached the frame.
    std::optional<TimeRange> times;
    std::vector<double> votes;
    double weight = 0;
  };

  void settle_frames(size_t count);
  void end_run();
  void append_segment(const Segment& part);

  std::vector<std::string> labels_;
  size_t smoothing_frames_;
  double min_bout_seconds_;
  SegmentCallback on_segment_;
  std::deque<Frame> frames_;
  /// The index in frames_ of the next window's first frame.
  size_t offset_ = 0;
  std::optional<Segment> current_;
  /// Follows current_ with another label, and is still too short for a bout.
  std::optional<Segment> candidate_;
};

}  // namespace spikemotion
