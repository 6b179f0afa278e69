#pragma once

#include "spikemotion/model/workspace.h"

namespace spikemotion {

/// Whether the recipe's front ends read pose, events or responses, and it has no [input] table.
bool needs_adaptation(const Recipe& recipe);

/// The recipe with the [input] table of the training `samples`, pooling grids of no more rows than
/// its front ends then give, and ramp kernels that fit the limit on synapses. A recipe that needs
/// no adaptation is returned unchanged.
Recipe adapt_recipe(Workspace& workspace, const Recipe& recipe, std::span<const size_t> samples);

}  // namespace spikemotion
