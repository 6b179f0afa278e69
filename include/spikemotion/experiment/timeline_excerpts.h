#pragma once

#include <optional>
#include <span>
#include <vector>

#include "spikemotion/model/timeline.h"

namespace spikemotion {

/// A short, small excerpt from the middle of each bout. Those that cannot be read, as from a pipe,
/// are unset.
std::vector<std::optional<Recording>> load_bout_excerpts(const Sample& source,
                                                         std::span<const Segment> bouts);

}  // namespace spikemotion
