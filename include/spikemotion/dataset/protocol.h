#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spikemotion/dataset/dataset.h"

namespace spikemotion {

/// Indices into Dataset::samples, ascending.
using Indices = std::vector<size_t>;

struct Fold {
  std::string name;
  Indices train;
  Indices test;
  /// The samples of `test` that have a neighbouring excerpt of their recording in `train`: within
  /// 30 s in the same file, or cut from the same video according to the file names.
  Indices affected_test;
};

/// "split", "leave-one-subject-out", "k-fold" or "learning-curve".
std::string_view get_protocol_name(Protocol protocol);
Protocol parse_protocol(std::string_view name);

/// The dataset's own protocol; else its split; else by subject; else k-fold.
Protocol get_default_protocol(const Dataset& dataset);

/// The samples that `train` learns from: the training split if there is one, else all.
Indices training_samples(const Dataset& dataset, const Monitor& monitor = {});

/// Throws InputError if the dataset does not suit the protocol. A clip on both sides of a split is
/// left out of training. Warns of that, of a subject or neighbouring excerpts on both sides, and of
/// a class that a fold tests but does not train on.
std::vector<Fold> make_folds(const Dataset& dataset, Protocol protocol, int k, uint64_t seed,
                             const Monitor& monitor = {});

/// At most k folds inside `samples`, stratified by class. Each subject, group and recording stays
/// in one fold. A class that only one subject has is divided by group, else by recording, else into
/// contiguous stretches of its recording. No sample of `train` overlaps one of `test`. Returns no
/// folds if there are too few samples for two.
std::vector<Fold> make_validation_folds(const Dataset& dataset, std::span<const size_t> samples,
                                        int k, uint64_t seed);

}  // namespace spikemotion
