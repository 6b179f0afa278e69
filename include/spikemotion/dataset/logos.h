#pragma once

#include <cstdint>

#include "spikemotion/dataset/dataset.h"

namespace spikemotion {

/// One-frame clips in memory, `count` of each class: "logo", at random sizes and angles with noise,
/// and "altered", which is the same but mirrored or warped.
Dataset generate_logos(int count, uint64_t seed);

}  // namespace spikemotion
