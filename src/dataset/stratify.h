#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "spikemotion/dataset/dataset.h"

namespace spikemotion {

/// When a subject, group or recording may be divided between folds.
enum class Fallback {
  /// Only if all samples belong to it.
  kPerDataset,
  /// Also for the samples of a class that no other one has, so that every fold trains on it.
  kPerClass,
};

/// Assigns each of `samples` to one of at most k non-empty folds with similar class proportions.
/// The unit of assignment is the first of these that can be divided: subjects, groups, recordings,
/// contiguous stretches of a recording. `sources` is find_sources() of `samples`.
std::vector<size_t> stratify(const Dataset& dataset, std::span<const size_t> samples,
                             std::span<const size_t> sources, size_t k, uint64_t seed,
                             Fallback fallback, const Monitor& monitor);

}  // namespace spikemotion
