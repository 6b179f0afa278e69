#pragma once

#include <span>

#include "spikemotion/vision/tracking.h"

namespace spikemotion {

/// Resamples each frame's box to width x height. An output pixel is the mean of the area that it
/// covers, with the frame's borders replicated.
Volume<uint8_t> resample(const Volume<uint8_t>& frames, std::span<const Box> boxes, int width,
                         int height);

/// Converts RGB frames to grey, and copies grey ones.
Volume<uint8_t> to_grey(const Volume<uint8_t>& pixels);

Volume<uint8_t> slice_frames(const Volume<uint8_t>& frames, int first, int count);

/// The source index of frame `i` when `count` frames are evenly spaced over `total`.
int get_spread_index(int i, int count, int total);

/// `count` frames, evenly spaced from the first to the last.
Volume<uint8_t> spread_frames(const Volume<uint8_t>& frames, int count);

}  // namespace spikemotion
