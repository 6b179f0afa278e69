#include "weights.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace spikemotion {
namespace {

/// The reciprocal of a filter's unit.
double get_quantization_scale(float threshold) {
  const double scale = std::ldexp(1.0, 14 - std::ilogb(threshold));
  return threshold * scale > INT16_MAX ? scale / 2 : scale;
}

size_t count_panels(const Layer& layer) {
  return (layer.thresholds.size() + kPanelWidth - 1) / kPanelWidth;
}

}  // namespace

FilterBank::FilterBank(const Layer& layer)
    : filter_count(layer.thresholds.size()),
      pitch(std::min(pad_to_vectors(filter_count), kPanelWidth)),
      panel_size(pitch * layer.weights.columns),
      weights(count_panels(layer) * panel_size),
      thresholds(pad_to_vectors(filter_count), std::numeric_limits<float>::quiet_NaN()) {
  std::ranges::copy(layer.thresholds, thresholds.begin());
  for (size_t filter = 0; filter < filter_count; ++filter) {
    for (size_t synapse = 0; synapse < layer.weights.columns; ++synapse) {
      at(filter, synapse) = layer.weights.at(filter, synapse);
    }
  }
}

std::unique_ptr<const QuantizedWeights> quantize_weights(const Layer& layer) {
  if (layer.synapses() > QuantizedWeights::kMaxSynapses) return nullptr;
  const size_t panel_count = count_panels(layer);
  const size_t pitch =
      layer.inhibition ? kPanelWidth
                       : std::clamp(std::bit_ceil(layer.thresholds.size()), kMaxLanes, kPanelWidth);
  QuantizedWeights result{.row_bits = std::countr_zero(pitch),
                          .panel_size = pitch * layer.weights.columns};
  result.weights.resize(panel_count * result.panel_size);
  result.initial_potentials.resize(panel_count * pitch, layer.inhibition ? -1 : 0);
  result.initial_quarter_ranks.resize(panel_count * pitch, QuantizedWeights::kMaxSynapses / 4);
  for (size_t filter = 0; filter < layer.thresholds.size(); ++filter) {
    const float threshold = layer.thresholds[filter];
    const double scale = get_quantization_scale(threshold);
    result.initial_potentials[filter] = static_cast<int16_t>(-std::ceil(threshold * scale));
    result.initial_quarter_ranks[filter] = 0;
    for (size_t synapse = 0; synapse < layer.weights.columns; ++synapse) {
      const float weight = layer.weights.at(filter, synapse);
      const double units = weight < threshold ? weight * scale : INT16_MAX;
      const auto integer = static_cast<int16_t>(units);
      if (integer != units) return nullptr;
      result.weights[get_filter_offset(filter, result.panel_size) + synapse * pitch] = integer;
    }
  }
  return std::make_unique<QuantizedWeights>(std::move(result));
}

void round_weights(Layer& layer) {
  validate(layer);
  for (size_t filter = 0; filter < layer.thresholds.size(); ++filter) {
    const double threshold = layer.thresholds[filter];
    const double scale = get_quantization_scale(layer.thresholds[filter]);
    for (float& weight : layer.weights.row(filter)) {
      if (weight >= threshold) continue;
      weight = static_cast<float>(std::min(std::round(weight * scale) / scale, threshold));
    }
  }
}

}  // namespace spikemotion
