#pragma once

#include <string>

#include "spikemotion/model/recipe.h"

// Markup for figures 11, 14 and 15 of the rank-order paper.
namespace spikemotion {

/// The restored background, the masks and the box; or a line that says that no actor was found.
std::string render_tracking_stages(const Clip& clip, const Track& track);

/// The spikes over the frames, with and without the background's. Empty for other encoders.
std::string render_spike_point_stages(const EncoderTrace& trace, const EncoderSettings& encoder);

}  // namespace spikemotion
