#pragma once

#include <span>
#include <vector>

#include "spikemotion/points/pursuit.h"

namespace spikemotion {

/// How points become a vector.
enum class Ordering {
  /// Each frame's coordinates, from top left to bottom right.
  kSorted,
  /// Each frame's coordinates in input order: by joint, or by firing order.
  kIdentity,
  /// No order: the spikes of each kind are summed in a grid of cells.
  kCounts,
};

/// The defaults are the rank-order paper's.
struct PointSettings {
  int frames = 20;
  /// Take the frames around the widest pose or over one stride, if possible, instead of the full
  /// clip.
  bool align = false;
  int spikes = 30;
  int scales = 6;
  int hat_frames = 1;
  bool remove_background = false;
  Ordering ordering = Ordering::kSorted;
  Extent cells = {1, 8, 4};
};

/// The frames that spikes are taken from, their masks if the background is removed, and the spikes.
struct SpikeSequence {
  Volume<uint8_t> frames;
  Volume<uint8_t> masks;
  std::vector<SpikePoint> spikes;
};

/// `masks` are the actor's silhouettes in `view`, or empty.
SpikeSequence find_spikes(const Volume<uint8_t>& view, const Volume<uint8_t>& masks,
                          const PointSettings& settings);

/// The number of neurons that competed for the spikes.
size_t count_neurons(const SpikeSequence& sequence, const PointSettings& settings);

std::vector<float> compute_spike_features(const SpikeSequence& sequence,
                                          const PointSettings& settings);
size_t count_spike_features(const PointSettings& settings);

/// `joints` is (frame, joint, 1, xy), with y down.
std::vector<float> compute_joint_features(const Volume<float>& joints, Ordering ordering);

}  // namespace spikemotion
