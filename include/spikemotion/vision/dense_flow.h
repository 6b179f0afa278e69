#pragma once

#include <cstdint>

#include "spikemotion/core/volume.h"

namespace spikemotion {

/// Dense inverse search flow (x, y) from each grey frame to the next, in pixels. It is searched at
/// 2^-finest_scale of the size.
Volume<float> compute_dense_flow(const Volume<uint8_t>& grey, int finest_scale = 1);

/// `flow` less an affine model of the camera's motion, which is fitted to it.
Volume<float> subtract_camera_motion(const Volume<float>& flow);

/// Each frame's difference from the one before, once the camera's motion in `flow` is undone.
Volume<float> compute_compensated_change(const Volume<uint8_t>& grey, const Volume<float>& flow);

/// The central differences (x, y) of one channel.
Volume<float> compute_gradient(const Volume<float>& values, int channel = 0);
Volume<float> compute_gradient(const Volume<uint8_t>& grey);

/// Each frame smoothed by a Gaussian.
Volume<float> blur_frames(Volume<float> frames, double sigma);

}  // namespace spikemotion
