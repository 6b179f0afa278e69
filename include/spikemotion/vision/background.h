#pragma once

#include "spikemotion/video/clip.h"

namespace spikemotion {

/// One frame with each pixel's median over time.
Volume<uint8_t> compute_temporal_median(const Volume<uint8_t>& frames);

/// Each frame's difference from the median, around mid-grey. This removes the apparent motion of
/// the background in a crop that tracks an actor.
Clip subtract_median_background(const Clip& clip);

}  // namespace spikemotion
