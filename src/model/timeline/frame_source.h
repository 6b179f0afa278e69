#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "spikemotion/dataset/dataset.h"
#include "spikemotion/model/recipe.h"

namespace spikemotion {

/// The unit of time of a timeline: a frame of video or pose, or a slice of events.
struct TimelineFrame {
  TimeRange times;
  Volume<uint8_t> pixels;
  std::vector<Event> events;
  /// The recording has no data for `times`, which may be of any length.
  bool is_gap = false;
  /// As in ShotFrame; set by read_marked_frames().
  bool is_cut = false;
  bool is_still = false;
};

using FrameCallback = std::function<void(TimelineFrame)>;

/// A recording of any input type as consecutive frames.
class FrameSource {
 public:
  virtual ~FrameSource() = default;

  /// Frames a second.
  virtual double get_rate() const = 0;
  /// The first `count` of `frames` as one recording.
  virtual Recording join_frames(const std::deque<TimelineFrame>& frames, size_t count) const = 0;

  /// Each frame starts where the one before it ended.
  void read_frames(const FrameCallback& callback);
  /// The same, with the cuts and the motionless stretches of video marked.
  void read_marked_frames(const FrameCallback& callback);

 protected:
  FrameSource(double start, const Monitor& monitor) : start_(start), monitor_(monitor) {}

 private:
  virtual std::optional<TimelineFrame> read_next() = 0;

  double start_;
  const Monitor& monitor_;
};

/// Refuses a source of another input type than the recipe's. `window_seconds` sets the length of a
/// slice of events. `monitor` must outlive the result.
std::unique_ptr<FrameSource> open_frame_source(const Sample& source, const Recipe& recipe,
                                               double window_seconds, const Monitor& monitor);

Clip join_video_frames(const std::deque<TimelineFrame>& frames, size_t count, double rate);

/// The part of `video` that applies to each window. A FrameSource applies the rest.
Sampling get_window_sampling(const Sampling& video);

}  // namespace spikemotion
