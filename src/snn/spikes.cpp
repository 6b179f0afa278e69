#include "spikemotion/snn/spikes.h"

#include <utility>

#include "checks.h"
#include "cpu/kernels.h"
#include "spikemotion/core/error.h"

namespace spikemotion {

Spikes latency_code(const Volume<float>& responses) {
  check_spike_shape(responses.shape);
  std::optional<Spikes> spikes = cpu::encode_latencies(responses);
  if (!spikes) fail("latency code: expected finite responses, got an infinite one");
  return std::move(*spikes);
}

Spikes from_spike_times(const Volume<float>& times) {
  check_spike_shape(times.shape);
  check_spike_times(times.values);
  return cpu::list_spikes(times);
}

Volume<float> to_spike_times(const Spikes& spikes) {
  Volume<float> times(spikes.shape, kNoSpike);
  for (int frame = 0; frame < spikes.shape.frames; ++frame) {
    for (int y = 0; y < spikes.shape.height; ++y) {
      for (const Spike spike : spikes.row(frame, y)) {
        times.at(frame, y, spike.x, spike.channel) = spike.time;
      }
    }
  }
  return times;
}

Shape pooled_shape(Shape shape, Extent window) {
  check_extent("pooling window", window);
  const auto count_windows = [](int length, int size) {
    return length / size + (length % size > 0 ? 1 : 0);
  };
  return {count_windows(shape.frames, window.frames), count_windows(shape.height, window.height),
          count_windows(shape.width, window.width), shape.channels};
}

Spikes pool_spikes(const Spikes& spikes, Extent window) {
  if (window == Extent{}) return spikes;
  return cpu::pool_earliest(spikes, window);
}

}  // namespace spikemotion
