#pragma once

#include <string>

#include "spikemotion/report/pages.h"
#include "text_table.h"

// Markup that several pages share.
namespace spikemotion {

/// Each layer's filters, and its thresholds and wins over training. Empty if there is no layer.
std::string render_learning_section(const Network& network, const std::string& introduction = "");

/// The command, the seed and the whole recipe.
std::string render_rerun_section(const Recipe& recipe, uint64_t seed, const Provenance& provenance);

}  // namespace spikemotion
