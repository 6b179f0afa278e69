#pragma once

#include "spikemotion/model/features.h"
#include "spikemotion/readout/feature_table.h"

namespace spikemotion {

struct NetworkTraining {
  Network network;
  ExtractionSummary summary;
  /// The normalized rows of extract_rows().
  FeatureTable features;
};

/// As train_extractor().
NetworkTraining train_network(Workspace& workspace, const Recipe& recipe,
                              std::span<const size_t> samples, uint64_t seed, bool mirrors);

}  // namespace spikemotion
