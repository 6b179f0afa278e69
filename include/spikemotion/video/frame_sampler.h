#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "spikemotion/video/clip.h"

namespace spikemotion {

/// Samples frames that the caller pushes, as from a webcam loop, in constant memory. The output is
/// that of sample_clip on the same frames.
class FrameSampler {
 public:
  /// Pushed frame i is at i / input_rate seconds. `sampling.frames` and `sampling.spread` are
  /// ignored.
  FrameSampler(const Sampling& sampling, double input_rate, std::optional<Region> crop = {});
  FrameSampler(FrameSampler&&) noexcept;
  FrameSampler& operator=(FrameSampler&&) noexcept;
  ~FrameSampler();

  /// Output frames per second.
  double get_rate() const;
  /// Takes one frame of (height, width, 1 or 3) pixels; `shape.frames` must be 1. Returns the
  /// output frames that it completes, which may be none.
  std::vector<TimedFrame> push(std::span<const uint8_t> pixels, const Shape& shape);
  std::vector<TimedFrame> push(const Volume<uint8_t>& frame) {
    return push(frame.values, frame.shape);
  }
  /// Ends the input and returns the remaining output frames.
  std::vector<TimedFrame> finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace spikemotion
