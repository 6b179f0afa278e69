#pragma once

#include "spikemotion/snn/stdp.h"

namespace spikemotion {

inline constexpr float kTargetTime = 0.65F;

/// The on and off responses to a drifting, noisy texture, one texture for each pair of channels.
/// Only the strongest `active_fraction` of them is kept, so at 1 nearly every pixel spikes.
Volume<float> make_textured_scene(Shape shape, double active_fraction = 1);

Matrix draw_patches(const Spikes& input, Extent kernel, PatchChoice choice, size_t count);

/// Trained as in the paper: 100 epochs of 90 patches from anywhere.
Layer train_paper_layer(const Spikes& input, Extent kernel, int filters);

/// With inhibition, trained on 40,000 patches drawn by activity.
Layer train_inhibited_layer(const Spikes& input, Extent kernel, int filters);

/// A second layer's input: a trained first layer's spikes on a textured scene, pooled 2x2, as
/// responses. It has as many filters as `shape` has channels.
Volume<float> make_first_layer_output(Shape shape);

/// Limits the kernels to AVX2 if asked, or else lifts that limit. Returns the target in use.
const char* select_target(bool avx2);

}  // namespace spikemotion
