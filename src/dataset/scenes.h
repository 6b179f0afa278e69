#pragma once

#include <span>
#include <vector>

#include "spikemotion/dataset/dataset.h"

namespace spikemotion {

/// For each of `samples`, the position of one representative of its scene. Two videos are joined if
/// they have one label and their first frames are near-identical, and nearer than either is to any
/// video with another label; so a background that all classes share joins nothing. Excerpts,
/// images, unreadable files and other input types stay alone.
std::vector<size_t> cluster_scenes(std::span<const Sample* const> samples, const Monitor& monitor);

}  // namespace spikemotion
