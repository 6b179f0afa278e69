#pragma once

#include <span>

#include "spikemotion/model/network.h"
#include "spikemotion/readout/feature_table.h"

namespace spikemotion {

bool is_silent(std::span<const float> values);

/// Learns the stream's normalization from its columns of the training features.
void fit_normalization(Stream& stream, const FeatureTable& features);

}  // namespace spikemotion
