#pragma once

#include <vector>

#include "spikemotion/pose/joints.h"

namespace spikemotion {

/// A stand-in for the rank-order paper's data: 20 walks and 20 marches, all to the right.
struct Gaits {
  /// In memory.
  Dataset videos;
  /// The true joints of each video.
  std::vector<PoseSequence> joints;
};

Gaits generate_gaits(uint64_t seed);

}  // namespace spikemotion
