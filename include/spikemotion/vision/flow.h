#pragma once

#include <cstdint>

#include "spikemotion/vision/resample.h"

namespace spikemotion {

/// The shape of a result that has one frame for each pair of neighbours, and at least one.
Shape get_frame_pair_shape(Shape shape, int channels);

/// Farnebäck's displacement (x, y) from each frame to the next, in pixels.
Volume<float> compute_farneback_flow(const Volume<uint8_t>& pixels);

/// RGB frames whose hue is the flow's angle and whose value is its magnitude, scaled per frame.
Volume<float> render_flow_image(const Volume<float>& flow);

/// One image of the left, right, up and down parts of every flow frame.
Volume<float> render_motion_grid(const Volume<float>& flow, int columns, double scale);

}  // namespace spikemotion
