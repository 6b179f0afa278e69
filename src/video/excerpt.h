#pragma once

#include "source.h"

namespace spikemotion::video {

/// The frames of a source that are in both a frame range and a time range.
class Excerpt {
 public:
  Excerpt(std::unique_ptr<Source> source, FrameRange frames, TimeRange times);

  const Source& get_source() const { return *source_; }
  /// The first call returns a frame or throws.
  std::optional<SourceFrame> read_frame();
  bool has_more_frames_than(int64_t count) const;
  /// Also reports a range that ends well after the video.
  std::expected<void, std::string> check_integrity() const;

 private:
  std::optional<SourceFrame> read_first_frame();
  std::optional<SourceFrame> read_source_frame();
  bool is_before(const SourceFrame& frame, double time) const;

  std::unique_ptr<Source> source_;
  FrameRange frames_;
  TimeRange times_;
  /// Of the last frame read from the source, counted from 1.
  int64_t frame_number_ = 0;
  double end_time_ = 0;
  bool started_ = false;
  bool ended_ = false;
  bool source_ended_ = false;
};

}  // namespace spikemotion::video
