#pragma once

#include "spikemotion/dataset/dataset.h"

namespace spikemotion {

/// Makes the time ranges of each file disjoint: merges overlapping ones of a class, moves time that
/// two classes share to `ambiguous_intervals`, and removes point events. Warns once of what it
/// removed, and sets `is_annotated`.
void resolve_annotations(Dataset& dataset, const Monitor& monitor);

/// Throws InputError if the samples' frame ranges appear to be seconds. Reads a few of the files.
void reject_seconds_as_frames(const Dataset& dataset);

}  // namespace spikemotion
