#pragma once

#include "spikemotion/model/recipe.h"
#include "spikemotion/snn/ramp_layer.h"

namespace spikemotion {

/// Whitening takes the cube of this.
inline constexpr int kMaxRampSynapses = 2048;

/// A layer of the right shape, with no filters yet.
Layer make_empty_layer(const Recipe& recipe, const StreamSettings& stream, size_t layer_index);

struct RampShape {
  int synapses = 0;
  int components = 0;
  /// Even if the filters come in mirror pairs.
  int filters = 0;
};

RampShape get_ramp_shape(const Recipe& recipe, const StreamSettings& stream);

/// The coarsest grid whose cells merge exactly into each of `grids`. Sides stop growing at a
/// million, which no valid recipe reaches.
Extent find_common_grid(std::span<const Extent> grids);

}  // namespace spikemotion
