#pragma once

#include <span>

#include "spikemotion/dataset/protocol.h"

namespace spikemotion {

/// Removes from each fold's `train` the samples that share frames with one in its `test`, and warns
/// of them. Public datasets contain such copies, so they are not an error.
void leave_out_tested_clips(const Dataset& dataset, std::span<Fold> folds, const Monitor& monitor);

/// Sets each fold's `affected_test`, and warns once if any is not empty.
void mark_affected_tests(const Dataset& dataset, std::span<Fold> folds, const Monitor& monitor);

void warn_of_shared_subjects(const Dataset& dataset, const Fold& fold, const Monitor& monitor);

/// Throws InputError if a fold trains on one class. Warns of each class that a fold tests but does
/// not train on.
void check_classes(const Dataset& dataset, std::span<const Fold> folds, const Monitor& monitor);

}  // namespace spikemotion
