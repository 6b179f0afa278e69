#include <algorithm>
#include <cmath>

#include "spikemotion/core/error.h"
#include "spikemotion/video/frame_sampler.h"
#include "spikemotion/vision/shots.h"
#include "timeline/segment_builder.h"

namespace spikemotion {
namespace {

// Labels the latest frames at each step.
class LiveLabeler {
 public:
  using FrameJoiner = std::function<Recording(const std::deque<TimelineFrame>&)>;

  LiveLabeler(const Model& model, const std::filesystem::path& path, double rate,
              FrameJoiner join_frames, SegmentCallback on_step)
      : classifier_(model, path),
        labels_(list_vote_labels(model.classes)),
        size_(model.clip_seconds, model.timeline.overlap, rate),
        // A long window is first labelled before it is full.
        first_length_(std::clamp<size_t>(std::lround(kFirstStepSeconds * rate), 1, size_.length)),
        retention_(model.timeline.smoothing_seconds /
                   (model.timeline.smoothing_seconds + static_cast<double>(size_.step) / rate)),
        keeps_still_frames_(!model.timeline.still_classes.empty()),
        detector_(rate, [](const ShotFrame&) {}),
        join_frames_(std::move(join_frames)),
        on_step_(std::move(on_step)) {}

  void push(TimelineFrame frame) {
    if (frame.is_gap) {
      finish();
      on_step_({frame.times.start, frame.times.end, kNoAction, 1});
      return;
    }
    if (!frame.pixels.values.empty()) detector_.push(frame.pixels);
    if (new_frame_count_++ == 0) step_start_ = frame.times.start;
    frames_.push_back(std::move(frame));
    if (frames_.size() > size_.length) frames_.pop_front();
    if (new_frame_count_ == (votes_.empty() ? first_length_ : size_.step)) emit_step();
  }

  void finish() {
    if (new_frame_count_ > 0) emit_step();
    frames_.clear();
    votes_.clear();
  }

 private:
  static constexpr double kFirstStepSeconds = 1.5;

  void emit_step() {
    const TimeRange times{step_start_, frames_.back().times.end};
    new_frame_count_ = 0;
    if (detector_.is_still() && !keeps_still_frames_) {
      // The next window starts with the next movement.
      frames_.clear();
      votes_.clear();
      on_step_({times.start, times.end, kNoAction, 1});
      return;
    }
    std::vector<double> votes =
        classifier_.compute_votes(join_frames_(frames_), detector_.is_still());
    for (auto [vote, past] : std::views::zip(votes, votes_)) vote += retention_ * (past - vote);
    votes_ = std::move(votes);
    on_step_(decide_label(times, votes_, 1, labels_));
  }

  WindowClassifier classifier_;
  std::vector<std::string> labels_;
  WindowSize size_;
  size_t first_length_;
  /// The weight of the past in the exponential mean of the votes.
  double retention_;
  bool keeps_still_frames_;
  ShotDetector detector_;
  FrameJoiner join_frames_;
  SegmentCallback on_step_;
  std::deque<TimelineFrame> frames_;
  std::vector<double> votes_;
  size_t new_frame_count_ = 0;
  double step_start_ = 0;
};

}  // namespace

void label_live(const Model& model, const Sample& source, const SegmentCallback& on_step,
                const Monitor& monitor) {
  const auto input = open_frame_source(source, model.network.recipe, model.clip_seconds, monitor);
  LiveLabeler labeler(
      model, source.path, input->get_rate(),
      [&](const auto& frames) { return input->join_frames(frames, frames.size()); }, on_step);
  input->read_frames([&](TimelineFrame frame) { labeler.push(std::move(frame)); });
  labeler.finish();
}

struct LiveStream::State {
  State(const Model& model, double input_rate, std::optional<Region> crop)
      : sampler(model.network.recipe.video, input_rate, crop),
        labeler(
            model, "live stream", sampler.get_rate(),
            [this](const auto& frames) {
              return join_video_frames(frames, frames.size(), sampler.get_rate());
            },
            [this](const Segment& step) { steps.push_back(step); }) {}

  void label_frames(std::vector<TimedFrame> frames) {
    for (auto& [pixels, time] : frames) {
      const double start = std::exchange(end, time + 1 / sampler.get_rate());
      labeler.push({{start, end}, std::move(pixels)});
    }
  }

  FrameSampler sampler;
  LiveLabeler labeler;
  std::vector<Segment> steps;
  double end = 0;
};

LiveStream::LiveStream(const Model& model, double input_rate, std::optional<Region> crop) {
  if (const InputType type = model.network.recipe.streams.front().encoder.get_input_type();
      type != InputType::kVideo) {
    fail("a live stream expects a model of video input, got one of {}", get_input_type_name(type));
  }
  state_ = std::make_unique<State>(model, input_rate, crop);
}

LiveStream::LiveStream(LiveStream&&) noexcept = default;
LiveStream& LiveStream::operator=(LiveStream&&) noexcept = default;
LiveStream::~LiveStream() = default;

std::vector<Segment> LiveStream::push(std::span<const uint8_t> pixels, const Shape& shape) {
  if (!state_) fail("push: the live stream is closed");
  state_->label_frames(state_->sampler.push(pixels, shape));
  return std::exchange(state_->steps, {});
}

std::vector<Segment> LiveStream::close() {
  const std::unique_ptr<State> state = std::move(state_);
  if (!state) return {};
  state->label_frames(state->sampler.finish());
  state->labeler.finish();
  return std::move(state->steps);
}

}  // namespace spikemotion
