#include "checks.h"

#include <algorithm>

#include "spikemotion/core/error.h"

namespace spikemotion {

void check_spike_shape(Shape shape) {
  constexpr int kMaxSize = UINT16_MAX + 1;
  if (shape.width > kMaxSize || shape.channels > kMaxSize) {
    fail("spikes: expected a width and a channel count of at most {}, got {} and {}", kMaxSize,
         shape.width, shape.channels);
  }
}

void check_spike_times(std::span<const float> times) {
  // Without branches, so that it vectorises.
  const auto is_valid = [](float time) {
    return (static_cast<int>(time >= 0) & static_cast<int>(time <= 1)) |
           static_cast<int>(time == kNoSpike);
  };
  int all_valid = 1;
  for (const float time : times) all_valid &= is_valid(time);
  if (all_valid == 1) return;
  fail("expected a spike time from 0 to 1, or infinity for no spike, got {}",
       *std::ranges::find_if_not(times, is_valid));
}

void check_spike_count(size_t count) {
  if (count > UINT32_MAX) {
    fail("expected at most {} spikes of one clip in a layer, got {}; use fewer or smaller frames",
         UINT32_MAX, count);
  }
}

void check_extent(std::string_view name, Extent extent) {
  if (std::min({extent.frames, extent.height, extent.width}) < 1) {
    fail("{}: expected at least 1 along each axis, got [{}, {}, {}]", name, extent.frames,
         extent.height, extent.width);
  }
}

}  // namespace spikemotion
