#pragma once

#include <cstdint>
#include <vector>

#include "spikemotion/core/volume.h"

namespace spikemotion {

/// The weights of the energy that segmentation minimises; see docs/papers/rank-order.md.
struct SegmentationWeights {
  /// The penalty for a foreground pixel: the square of the contrast above which it is foreground.
  float foreground = 400;
  /// The penalty on a mask's total variation.
  float outline = 400;
  /// The penalty on the background's total variation.
  float smoothness = 10;
};

/// Scales the weights to the noise level of the grey `frames`.
SegmentationWeights estimate_segmentation_weights(const Volume<uint8_t>& frames);

struct Segmentation {
  /// One frame: the scene without moving objects.
  Volume<float> background;
  /// For each pixel of each frame, from 0 (moving) to 1 (background).
  Volume<float> stillness;

  /// 255 on the foreground and 0 elsewhere.
  Volume<uint8_t> masks() const;
};

/// Estimates the background and the masks of grey `frames` by alternating minimisation. No
/// iteration raises compute_segmentation_energy().
Segmentation segment(const Volume<uint8_t>& frames, const SegmentationWeights& weights,
                     int iterations = 10);

/// Segments grey frames against a background that is already known.
Segmentation segment_against(const Volume<float>& background, const Volume<uint8_t>& frames,
                             const SegmentationWeights& weights, int iterations);

double compute_segmentation_energy(const Volume<uint8_t>& frames, const Segmentation& segmentation,
                                   const SegmentationWeights& weights);

/// The causal form, for streams: constant memory, and no access to later frames.
class StreamSegmenter {
 public:
  /// A frame's weight in the background decays over about `memory` frames.
  explicit StreamSegmenter(const SegmentationWeights& weights = {}, double memory = 50);

  /// Takes one grey frame, always of the same size, and returns its segmentation.
  const Segmentation& push(const Volume<uint8_t>& frame);

 private:
  SegmentationWeights weights_;
  float decay_;
  Segmentation current_;
  std::vector<float> weighted_pixel_sums_;
  std::vector<float> weight_sums_;
};

}  // namespace spikemotion
