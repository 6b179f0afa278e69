#include "spikemotion/video/frame_sampler.h"

#include "sampled_source.h"

namespace spikemotion {
using namespace video;

struct FrameSampler::State {
  std::vector<TimedFrame> drain_frames() {
    std::vector<TimedFrame> frames;
    while (const std::optional<SourceFrame> frame = resampler.pop()) {
      frames.push_back({Volume<uint8_t>(scaler->get_shape()), frame->time});
      scaler->scale(frame->load_image(), frames.back().pixels.values);
    }
    return frames;
  }

  Sampling sampling;
  double input_rate;
  std::optional<Region> crop;
  Resampler resampler{sampling, input_rate};
  std::unique_ptr<Scaler> scaler;
  int64_t input_count = 0;
};

FrameSampler::FrameSampler(const Sampling& sampling, double input_rate, std::optional<Region> crop)
    : state_(std::make_unique<State>(sampling, input_rate, crop)) {
  require_frame_rate("input_rate", input_rate);
}

FrameSampler::FrameSampler(FrameSampler&&) noexcept = default;
FrameSampler& FrameSampler::operator=(FrameSampler&&) noexcept = default;
FrameSampler::~FrameSampler() = default;

double FrameSampler::get_rate() const { return state_->resampler.get_rate(); }

std::vector<TimedFrame> FrameSampler::push(std::span<const uint8_t> pixels, const Shape& shape) {
  State& state = *state_;
  if (state.resampler.is_finished()) fail("frame: cannot push after the end of the stream");
  require_frame_size("frame", shape.width, shape.height);
  if (shape.frames != 1 || pixels.size() != shape.size()) {
    fail("frame: expected 1 frame of {} values, got {} frames and {} values", shape.frame_size(),
         shape.frames, pixels.size());
  }
  Image image{copy_frame(shape, pixels)};
  if (!state.scaler)
    state.scaler = std::make_unique<Scaler>("frame", image, state.sampling, state.crop);
  state.resampler.push(
      {state.input_count++ / state.input_rate, [stored = std::move(image)] { return stored; }});
  return state.drain_frames();
}

std::vector<TimedFrame> FrameSampler::finish() {
  state_->resampler.finish();
  return state_->drain_frames();
}

}  // namespace spikemotion
