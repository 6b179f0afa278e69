#pragma once

#include "spikemotion/core/volume.h"

namespace spikemotion {

/// The defaults are the two-stream paper's.
struct OnOffSettings {
  /// Without the filter only the blur and the cutoff apply.
  bool enabled = true;
  /// Side of both Gaussians; odd.
  int size = 7;
  double center_sigma = 1;
  double surround_sigma = 4;
  /// Responses at or below this, on the 0-255 scale, become 0.
  double cutoff = 0;
  /// Sigma of a Gaussian blur before the filter; 0 for none.
  double blur = 0;
  /// Turn each response x into x / (x + m), m being the mean of those above the cutoff, so that one
  /// strong edge does not delay all other spikes.
  bool squash = false;
};

/// Difference of Gaussians with replicated borders. Channel c gives channels 2c (on) and 2c + 1
/// (off). Without the filter, frames keep their channels unless `is_signed`, when each is split by
/// sign.
Volume<float> on_off(const Volume<float>& frames, const OnOffSettings& settings,
                     bool is_signed = false);

}  // namespace spikemotion
