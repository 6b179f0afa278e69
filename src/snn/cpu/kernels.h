#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "layer_pass.h"

/// The entry points that dispatch to the best vector target. They do not validate their arguments.
namespace spikemotion::cpu {

/// nullopt if a response is infinite.
std::optional<Spikes> encode_latencies(const Volume<float>& responses);
Spikes list_spikes(const Volume<float>& times);
Spikes pool_earliest(const Spikes& spikes, Extent window);

struct BandSpikes {
  /// Only the first `count` are valid.
  std::vector<Spike> events;
  size_t count = 0;
  std::vector<size_t> row_starts;
  Activity activity;
};

/// Overwrites `result`, reusing its memory. `band` must cover complete rows of pooling windows,
/// within one window along the frame axis.
void fire_band(const LayerPass& pass, Band band, Extent window, BandSpikes& result);

/// The frames of `band` must lie in one cell.
BandSums pool_band(const LayerPass& pass, Band band, float target_time, Extent cells);

/// Buffers for find_winner(), so that it allocates nothing.
struct WinnerTakeAllBuffers {
  WinnerTakeAllBuffers(size_t synapse_count, size_t padded_filter_count)
      : synapses(synapse_count + kMaxLanes),
        times(synapses.size()),
        offsets(synapse_count),
        sorted_times(synapse_count),
        winners(padded_filter_count) {}

  /// The spikes of the last patch, in order of synapse.
  size_t spike_count = 0;
  AlignedVector<uint32_t> synapses;
  AlignedVector<float> times;

  AlignedVector<uint32_t> offsets;
  AlignedVector<float> sorted_times;
  std::vector<Spike> winners;
};

/// The first output spike on `patch`, or null. Of filters that cross their thresholds on the same
/// input, the lowest wins. The result points into `buffers`.
const Spike* find_winner(const FilterBank& bank, std::span<const float> patch,
                         WinnerTakeAllBuffers& buffers);

}  // namespace spikemotion::cpu
