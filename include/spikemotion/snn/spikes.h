#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "spikemotion/core/volume.h"

namespace spikemotion {

inline constexpr float kNoSpike = std::numeric_limits<float>::infinity();

struct Spike {
  uint16_t x = 0;
  uint16_t channel = 0;
  /// In [0, 1].
  float time = 0;

  bool operator==(const Spike&) const = default;
};

/// The spikes of a (frame, y, x, channel) array of neurons that each fire at most once, in that
/// order. Stored by row, so that silent neurons cost neither memory nor time.
struct Spikes {
  Shape shape;
  std::vector<Spike> events;
  /// Where each of the frames x height rows begins in `events`, and then where the last one ends.
  std::vector<uint32_t> row_starts = {0};

  std::span<const Spike> row(int frame, int y) const {
    const size_t i = static_cast<size_t>(frame) * shape.height + y;
    return {events.data() + row_starts[i], events.data() + row_starts[i + 1]};
  }
  bool operator==(const Spikes&) const = default;
};

/// Latency code: t = 1 - x / (the largest x). Values that are not positive give no spike.
Spikes latency_code(const Volume<float>& responses);

/// From and to an array of times, with kNoSpike for a silent neuron.
Spikes from_spike_times(const Volume<float>& times);
Volume<float> to_spike_times(const Spikes& spikes);

/// Keeps the earliest spike of each channel in each window. Windows do not overlap, and the last
/// ones may be partial.
Spikes pool_spikes(const Spikes& spikes, Extent window);

/// The shape that pool_spikes() leaves. Throws InputError for an empty window.
Shape pooled_shape(Shape shape, Extent window);

}  // namespace spikemotion
