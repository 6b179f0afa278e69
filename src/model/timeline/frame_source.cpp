#include "timeline/frame_source.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "spikemotion/core/error.h"
#include "spikemotion/events/reader.h"
#include "spikemotion/vision/shots.h"

namespace spikemotion {
namespace {

// A longer interval without data is a gap.
constexpr double kMaxPauseSeconds = 1;

class VideoSource final : public FrameSource {
 public:
  VideoSource(const Sample& source, Sampling video, const Monitor& monitor)
      : FrameSource(source.times.start, monitor) {
    video.frames = 0;
    video.spread = false;
    if (source.clip || source.recording) {
      clip_ = std::get<Clip>(load_recording(source, video, monitor));
    } else {
      stream_.emplace(source.path, video, source.get_read_options(), monitor);
    }
  }

  double get_rate() const override { return stream_ ? stream_->rate() : clip_.rate; }

  Recording join_frames(const std::deque<TimelineFrame>& frames, size_t count) const override {
    return join_video_frames(frames, count, get_rate());
  }

 private:
  std::optional<TimedFrame> copy_next_frame() {
    Shape shape = clip_.pixels.shape;
    if (next_index_ == std::exchange(shape.frames, 1)) return std::nullopt;
    const int index = next_index_++;
    TimedFrame frame{Volume<uint8_t>(shape),
                     clip_.times.empty() ? index / clip_.rate : clip_.times[index]};
    std::ranges::copy(clip_.pixels.frame(index), frame.pixels.values.begin());
    return frame;
  }

  std::optional<TimelineFrame> read_next() override {
    std::optional<TimedFrame> frame = stream_ ? stream_->read_frame() : copy_next_frame();
    if (!frame) return std::nullopt;
    return TimelineFrame{{frame->time, frame->time + 1 / get_rate()}, std::move(frame->pixels)};
  }

  std::optional<FrameStream> stream_;
  Clip clip_;
  int next_index_ = 0;
};

class EventSource final : public FrameSource {
 public:
  EventSource(const Sample& source, double window_seconds, const Monitor& monitor)
      : FrameSource(source.times.start, monitor),
        slice_length_(std::clamp<int64_t>(std::llround(window_seconds * 1e6 / 12), 100, 40'000)) {
    if (source.recording) {
      bounds_ = std::get<EventStream>(load_recording(source, {}, monitor));
      stored_events_ = std::exchange(bounds_.events, {});
      chunk_ = stored_events_;
    } else {
      // Every window must have the same size, which a file need not state.
      bounds_ = scan_event_bounds(source.path, source.get_read_options());
      chunk_ = reader_.emplace(source.path, source.get_read_options(), monitor).read_chunk();
    }
    time_ = bounds_.start;
  }

  double get_rate() const override { return 1e6 / static_cast<double>(slice_length_); }

  Recording join_frames(const std::deque<TimelineFrame>& frames, size_t count) const override {
    EventStream window = bounds_;
    window.start = bounds_.origin + std::llround(frames.front().times.start * 1e6);
    window.end = bounds_.origin + std::llround(frames[count - 1].times.end * 1e6);
    for (const TimelineFrame& frame : frames | std::views::take(count)) {
      window.events.append_range(frame.events);
    }
    return window;
  }

 private:
  std::optional<TimelineFrame> read_next() override {
    if (time_ >= bounds_.end) return std::nullopt;
    const int64_t next_time = chunk_.empty() ? bounds_.end : chunk_.front().t;
    TimelineFrame frame{.is_gap = static_cast<double>(next_time - time_) > kMaxPauseSeconds * 1e6};
    const int64_t end = frame.is_gap ? next_time : std::min(time_ + slice_length_, bounds_.end);
    frame.times = {static_cast<double>(std::exchange(time_, end) - bounds_.origin) / 1e6,
                   static_cast<double>(end - bounds_.origin) / 1e6};
    while (!chunk_.empty() && chunk_.front().t < end) {
      const auto last = std::ranges::lower_bound(chunk_, end, {}, &Event::t);
      frame.events.insert(frame.events.end(), chunk_.begin(), last);
      chunk_ = {last, chunk_.end()};
      if (chunk_.empty() && reader_) chunk_ = reader_->read_chunk();
    }
    return frame;
  }

  /// In microseconds, as is time_.
  int64_t slice_length_;
  int64_t time_ = 0;
  EventStream bounds_;
  std::optional<EventReader> reader_;
  std::vector<Event> stored_events_;
  std::span<const Event> chunk_;
};

// Pose and responses are small, so they stay in memory and the frames hold only times.
class SequenceSource final : public FrameSource {
 public:
  SequenceSource(const Sample& source, const Monitor& monitor)
      : FrameSource(source.times.start, monitor), recording_(source.recording) {
    if (!recording_) {
      recording_ = std::make_shared<const Recording>(read_recording(
          source.path, {}, {.crop = source.crop, .input_rate = source.input_rate}, monitor));
    }
    if (const auto* pose = std::get_if<PoseSequence>(recording_.get())) {
      rate_ = pose->rate;
      times_ = pose->times;
    } else {
      const auto& responses = std::get<ResponseSequence>(*recording_);
      rate_ = responses.rate;
      for (int i = 0; i < responses.values.shape.frames; ++i) times_.push_back(i / rate_);
    }
    if (source.range.last > 0) times_.resize(std::min<size_t>(source.range.last, times_.size()));
    times_.erase(std::ranges::lower_bound(times_, source.times.end), times_.end());
    next_index_ =
        std::max<size_t>(source.range.first - 1,
                         std::ranges::lower_bound(times_, source.times.start) - times_.begin());
  }

  double get_rate() const override { return rate_; }

  Recording join_frames(const std::deque<TimelineFrame>& frames, size_t count) const override {
    return slice_recording(*recording_,
                           {.times = {frames.front().times.start, frames[count - 1].times.end}});
  }

 private:
  std::optional<TimelineFrame> read_next() override {
    if (next_index_ >= times_.size()) return std::nullopt;
    const double time = times_[next_index_++];
    return TimelineFrame{{time, time + 1 / rate_}};
  }

  std::shared_ptr<const Recording> recording_;
  double rate_ = 0;
  std::vector<double> times_;
  size_t next_index_ = 0;
};

}  // namespace

void FrameSource::read_frames(const FrameCallback& callback) {
  const double max_pause = std::max(kMaxPauseSeconds, 2 / get_rate());
  // The length is unknown, but the caller still needs the chance to cancel.
  Progress progress(monitor_, "reading frames", 0);
  std::optional<TimelineFrame> frame = read_next();
  if (!frame) return;
  if (frame->times.start - start_ > std::min(max_pause, 2 / get_rate())) {
    callback({.times = {start_, frame->times.start}, .is_gap = true});
  } else {
    frame->times.start = std::min(start_, frame->times.start);
  }
  while (std::optional<TimelineFrame> next = read_next()) {
    const TimeRange pause{frame->times.end, next->times.start};
    const bool is_gap = pause.end - pause.start > max_pause;
    if (!is_gap) frame->times.end = pause.end;
    callback(std::exchange(*frame, std::move(*next)));
    if (is_gap) callback({.times = pause, .is_gap = true});
    progress.advance();
  }
  callback(std::move(*frame));
}

void FrameSource::read_marked_frames(const FrameCallback& callback) {
  std::deque<TimeRange> pending_times;
  const auto on_frame = [&](ShotFrame frame) {
    callback({.times = pending_times.front(),
              .pixels = std::move(frame.pixels),
              .is_cut = frame.is_cut,
              .is_still = frame.is_still});
    pending_times.pop_front();
  };
  std::optional<ShotDetector> detector;
  read_frames([&](TimelineFrame frame) {
    if (frame.pixels.values.empty()) {
      if (detector) detector->finish();
      detector.reset();
      callback(std::move(frame));
      return;
    }
    if (!detector) detector.emplace(get_rate(), on_frame);
    pending_times.push_back(frame.times);
    detector->push(std::move(frame.pixels));
  });
  if (detector) detector->finish();
}

std::unique_ptr<FrameSource> open_frame_source(const Sample& source, const Recipe& recipe,
                                               double window_seconds, const Monitor& monitor) {
  const InputType type = get_input_type(source);
  if (const InputType expected = recipe.streams.front().encoder.get_input_type();
      type != expected) {
    fail("{}: the recipe expects {} input, got {}", source.path.string(),
         get_input_type_name(expected), get_input_type_name(type));
  }
  switch (type) {
    case InputType::kVideo:
      return std::make_unique<VideoSource>(source, recipe.video, monitor);
    case InputType::kEvents:
      return std::make_unique<EventSource>(source, window_seconds, monitor);
    default:
      return std::make_unique<SequenceSource>(source, monitor);
  }
}

Clip join_video_frames(const std::deque<TimelineFrame>& frames, size_t count, double rate) {
  Clip clip{{}, rate};
  clip.pixels.shape = frames.front().pixels.shape;
  clip.pixels.shape.frames = static_cast<int>(count);
  clip.pixels.values.reserve(clip.pixels.shape.size());
  for (const TimelineFrame& frame : frames | std::views::take(count)) {
    clip.pixels.values.append_range(frame.pixels.values);
  }
  return clip;
}

Sampling get_window_sampling(const Sampling& video) {
  return {.frames = video.frames, .spread = video.spread, .color = video.color};
}

}  // namespace spikemotion
