#pragma once

#include <span>
#include <vector>

#include "spikemotion/dataset/dataset.h"

namespace spikemotion {

/// For each of `samples`, the position in `samples` of the first one that is cut from the same
/// recording: the same file or directory, a copy of it byte for byte, or equal frames in memory.
std::vector<size_t> find_sources(const Dataset& dataset, std::span<const size_t> samples);

}  // namespace spikemotion
