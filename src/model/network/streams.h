#pragma once

#include "spikemotion/model/network.h"

namespace spikemotion {

// The layers and the pooling of each neuron model. Each returns the sums in the cells of
// find_common_grid(), and appends to `statistics`.

Volume<float> run_step_layers(const Stream& stream, const Spikes& input,
                              const ForwardOptions& options,
                              std::vector<LayerStatistics>& statistics);

Volume<float> run_ramp_layer(const Stream& stream, const CellGrid& input,
                             const ForwardOptions& options,
                             std::vector<LayerStatistics>& statistics);

/// What run_ramp_layer() would give for the mirror image, which is a signed permutation.
Volume<float> mirror_ramp_sums(const Stream& stream, const Volume<float>& sums);

/// Appends the even and then the odd features of `sums`, which together have the same length.
void append_parity_parts(const Stream& stream, const Volume<float>& sums,
                         std::vector<float>& features);

}  // namespace spikemotion
