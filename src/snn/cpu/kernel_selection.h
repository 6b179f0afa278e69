#pragma once

#include <cstdint>

#include "cpu/keys.h"
#include "spikemotion/snn/layer.h"

namespace spikemotion {

/// The properties of an input that specialised kernels require.
struct InputSummary {
  /// Spikes for each input neuron.
  double density = 0;
  /// NarrowKeys hold every time exactly.
  bool has_exact_ticks = true;
  /// No pixel has more than one spike, as in on/off input.
  bool has_one_plane = true;
};

/// All but kWide use NarrowKeys. A number is the side of the kernel.
enum class SorterKind : uint8_t { kWide, kNarrow, kSquare3, kSquare5 };
enum class NeuronKind : uint8_t { kFloat, kInteger };

struct KernelSelection {
  SorterKind sorter;
  NeuronKind neurons;

  bool operator==(const KernelSelection&) const = default;
};

/// Every selection gives the same bits; only the speed differs. A target without
/// `has_specialized_kernels` has only the pair that runs any layer.
inline KernelSelection select_kernels(const Layer& layer, bool is_quantized, InputSummary input,
                                      bool has_specialized_kernels) {
  if (!has_specialized_kernels) return {SorterKind::kWide, NeuronKind::kFloat};
  const NeuronKind neurons = is_quantized ? NeuronKind::kInteger : NeuronKind::kFloat;
  if (layer.synapses() > NarrowKeys::kMaxSynapses || !input.has_exact_ticks) {
    return {SorterKind::kWide, neurons};
  }
  if (input.density >= 0.25 && input.has_one_plane && layer.stride.height == 1) {
    if (layer.kernel == Extent{1, 3, 3}) return {SorterKind::kSquare3, neurons};
    if (layer.kernel == Extent{1, 5, 5}) return {SorterKind::kSquare5, neurons};
  }
  return {SorterKind::kNarrow, neurons};
}

}  // namespace spikemotion
