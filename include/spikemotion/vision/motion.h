#pragma once

#include <cstdint>

#include "spikemotion/core/volume.h"

namespace spikemotion {

// Signed measures of motion in grey frames. The two channels of a direction are rightwards and
// downwards.

/// Each frame minus the one before, in any number of channels.
Volume<float> compute_frame_change(const Volume<uint8_t>& pixels);

/// Lucas-Kanade flow, as 50 x pixels a frame. It fades where the image has no texture.
Volume<float> compute_local_flow(const Volume<uint8_t>& grey);

/// Reichardt detectors on change events. Each fires when an event follows one of the same sign at a
/// neighbouring pixel a frame later, and is inhibited by its twin for the opposite direction.
Volume<float> detect_coincidences(const Volume<uint8_t>& grey);

}  // namespace spikemotion
