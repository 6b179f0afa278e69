#pragma once

#include "spikemotion/video/clip.h"

namespace spikemotion {

/// Removes what a camera or an editor adds to a scene. Crops black bars, drops frames that are
/// blank, flashed or repeated, and gives the others one brightness and the full range of contrast.
/// A clip with almost no contrast becomes one black frame. A motionless one becomes its first
/// frame. The result has the rate of its distinct frames.
Clip condition_clip(const Clip& clip);

/// Interpolates a clip of a much lower rate along its flow, so that movements have their speed.
Clip restore_rate(Clip clip, double rate);

/// Scales a clip to an area of size x size pixels, keeping its aspect ratio, but by no more than
/// `max_zoom`.
Clip zoom_clip(const Clip& clip, int size, double max_zoom);

}  // namespace spikemotion
