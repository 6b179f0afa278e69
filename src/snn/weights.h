#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "aligned.h"
#include "spikemotion/snn/layer.h"

// A layer's weights in the layouts of the CPU kernels, with filters across vector lanes.
namespace spikemotion {

/// Weights are stored in panels of up to this many filters, so that a panel stays in the cache.
inline constexpr size_t kPanelWidth = 64;

/// The offset of a filter's weight for synapse 0.
constexpr size_t get_filter_offset(size_t filter, size_t panel_size) {
  return filter / kPanelWidth * panel_size + filter % kPanelWidth;
}

constexpr size_t pad_to_vectors(size_t count) {
  return (count + kMaxLanes - 1) / kMaxLanes * kMaxLanes;
}

struct FilterBank {
  explicit FilterBank(const Layer& layer);

  float& at(size_t filter, size_t synapse) {
    return weights[get_filter_offset(filter, panel_size) + synapse * pitch];
  }

  size_t filter_count;
  /// From one synapse's weights to the next.
  size_t pitch;
  size_t panel_size;
  /// (panel, synapse, filter).
  AlignedVector<float> weights;
  /// Padded with NaN, so a padding neuron compares as neither fired nor subthreshold.
  AlignedVector<float> thresholds;
};

/// A layer in 16-bit integers. Each filter has its own unit: the smallest power of two in which its
/// threshold fits. Sums of such weights are exact in floats too, so both forms agree.
struct QuantizedWeights {
  /// Ranks must fit 16 bits too.
  static constexpr int kMaxSynapses = 1 << 14;

  /// log2 of the pitch. A row is narrower than a panel for few filters, to save cache, except with
  /// inhibition, which reads complete panels.
  int row_bits;
  size_t panel_size;
  /// (panel, synapse, filter).
  AlignedVector<int16_t> weights;
  /// Minus the thresholds, so a neuron has fired when its potential is not negative. Padding
  /// neurons never fire with inhibition, and without it start as fired, so as not to delay an exit.
  AlignedVector<int16_t> initial_potentials;
  /// A quarter of each neuron's initial rank: 0, or for padding a rank past the end of any field,
  /// which means no spike.
  AlignedVector<int16_t> initial_quarter_ranks;
};

/// Null above kMaxSynapses, or unless each weight below its threshold is a multiple of the unit.
std::unique_ptr<const QuantizedWeights> quantize_weights(const Layer& layer);

}  // namespace spikemotion
