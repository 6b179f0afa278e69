#pragma once

#include <cstdint>
#include <vector>

#include "spikemotion/core/matrix.h"
#include "spikemotion/core/volume.h"

namespace spikemotion {

/// A neuron that fired.
struct SpikePoint {
  /// The first frame of its field, and the pixel at its centre.
  int frame = 0;
  int y = 0;
  int x = 0;
  int scale = 0;
  /// Its temporal profile: a row of make_temporal_profiles().
  int profile = 0;
  /// Its response when it fired; negative for a dark spot.
  float coefficient = 0;
};

/// (profile, frame): orthonormal cosines over `frames`. The first is constant, the second a change.
Matrix make_temporal_profiles(int frames);

struct PursuitSettings {
  int spikes = 30;
  int scales = 6;
  /// The frames in a neuron's field, which is a Mexican hat times a temporal profile.
  int frames = 1;
};

/// Matching pursuit over all grey `frames`: the strongest neuron fires and inhibits each other one
/// by their overlap. Returns the spikes in firing order; fewer than `settings.spikes` if the
/// residual vanishes.
/// If there are `masks`, only neurons on a nonzero pixel of their middle frame may fire.
std::vector<SpikePoint> run_matching_pursuit(const Volume<uint8_t>& frames,
                                             const PursuitSettings& settings,
                                             const Volume<uint8_t>& masks = {});

}  // namespace spikemotion
