#pragma once

#include <span>
#include <vector>

#include "layer_pass.h"

// Converts between the library's types and those of cuda/backend.h.
namespace spikemotion {

Spikes fire_on_gpu(const LayerPass& pass, Activity& activity);

/// The sums of cpu::pool_band() for each band. Their activity is added to `activity` instead.
std::vector<BandSums> pool_on_gpu(const LayerPass& pass, std::span<const Band> bands,
                                  float target_time, Extent cells, Activity& activity);

}  // namespace spikemotion
