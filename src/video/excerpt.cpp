#include "excerpt.h"

#include <cmath>
#include <utility>

namespace spikemotion::video {

Excerpt::Excerpt(std::unique_ptr<Source> source, FrameRange frames, TimeRange times)
    : source_(std::move(source)), frames_(frames), times_(times) {
  if (frames.first < 1 || (frames.last != 0 && frames.last < frames.first)) {
    fail("{}: expected a frame range with 1 <= start <= end, got {} to {}", source_->get_name(),
         frames.first, frames.last);
  }
  if (times.start < 0 || !std::isless(times.start, times.end)) {
    fail("{}: expected a time range with 0 <= start_time < end_time, got {} to {}",
         source_->get_name(), times.start, times.end);
  }
  // A seek by time loses count of the frames.
  if (frames != FrameRange{}) {
    frame_number_ = source_->seek_to_frame(frames.first - 1);
  } else if (times.start > 0) {
    source_->seek_to_time(times.start - get_time_tolerance(source_->get_rate()));
  }
}

std::optional<SourceFrame> Excerpt::read_frame() {
  if (!std::exchange(started_, true)) return read_first_frame();
  if (ended_) return std::nullopt;
  std::optional<SourceFrame> frame = read_source_frame();
  ended_ = !frame || !is_before(*frame, times_.end);
  return ended_ ? std::nullopt : std::move(frame);
}

std::optional<SourceFrame> Excerpt::read_first_frame() {
  std::optional<SourceFrame> previous;
  std::optional<SourceFrame> frame;
  while ((frame = read_source_frame())) {
    if (frame_number_ < frames_.first) continue;
    if (!is_before(*frame, times_.start)) break;
    previous = std::move(frame);
  }
  if (frame && is_before(*frame, times_.end)) return frame;
  ended_ = true;
  // The range lies between two frames, where a player still displays the earlier one.
  if (previous && times_.start + get_time_tolerance(source_->get_rate()) < end_time_) {
    previous->time = times_.start;
    return previous;
  }
  const std::string name = source_->get_name();
  if (frame)
    fail("{}: the range ends at {} s, but the first frame is at {:.3f} s", name, times_.end,
         frame->time);
  if (previous)
    fail("{}: the range starts at {} s, but the video ends at {:.3f} s", name, times_.start,
         end_time_);
  if (frame_number_ == 0) fail("{}: there are no frames", name);
  fail("{}: the range starts at frame {}, but the video ends at frame {}", name, frames_.first,
       frame_number_);
}

std::optional<SourceFrame> Excerpt::read_source_frame() {
  if (frames_.last != 0 && frame_number_ >= frames_.last) return std::nullopt;
  std::optional<SourceFrame> frame = source_->read_frame();
  source_ended_ = !frame;
  if (frame) {
    ++frame_number_;
    end_time_ = frame->time + 1 / source_->get_rate();
  }
  return frame;
}

bool Excerpt::is_before(const SourceFrame& frame, double time) const {
  return frame.time + get_time_tolerance(source_->get_rate()) < time;
}

bool Excerpt::has_more_frames_than(int64_t count) const {
  const int64_t last_frame = frames_.first - 1 + count;
  return times_ == TimeRange{} && (frames_.last == 0 || frames_.last > last_frame) &&
         source_->has_more_frames_than(last_frame);
}

std::expected<void, std::string> Excerpt::check_integrity() const {
  if (auto result = source_->check_integrity(); !result || !source_ended_) return result;
  // Programs disagree by a few frames about the length of a video.
  constexpr int kToleranceFrames = 10;
  if (frames_.last > frame_number_ + kToleranceFrames) {
    return std::unexpected(
        std::format("{}: the range ends at frame {}, but the video ends at frame {}",
                    source_->get_name(), frames_.last, frame_number_));
  }
  if (std::isfinite(times_.end) &&
      times_.end > end_time_ + kToleranceFrames / source_->get_rate()) {
    return std::unexpected(std::format("{}: the range ends at {} s, but the video ends at {:.3f} s",
                                       source_->get_name(), times_.end, end_time_));
  }
  return {};
}

}  // namespace spikemotion::video
