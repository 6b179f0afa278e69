#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "spikemotion/core/volume.h"

/// Arrays as pictures in a page.
namespace spikemotion::image {

/// Frames in one (grey) or three (RGB) channels.
using Frames = Volume<uint8_t>;
using Color = std::array<uint8_t, 3>;

/// At most `max_count` of the indices 0 to count - 1, evenly spread, with the first and the last.
std::vector<int> spread_indices(int count, int max_count);

/// At most `max_count` frames, evenly spread, each shrunk by averaging to at most `max_side`
/// pixels.
Frames make_preview(const Frames& frames, int max_count, int max_side);

/// The 99th percentile of the positive values, so that outliers do not darken an image.
float find_display_max(const Volume<float>& volume);

/// Dark blue through green to yellow as `share` goes from 0 to 1.
Color get_ramp_color(float fraction);

/// One channel through get_ramp_color(), where `top` is yellow. Values that are not positive are
/// black.
Frames color_by_ramp(const Volume<float>& values, int channel, float top);

/// All channels in one image, where `top` is full brightness: one is grey, two are orange and
/// blue, three are RGB, and more each get a hue. describe_channel_colors() says so in words.
Frames blend_channels(const Volume<float>& values, float top);
std::string describe_channel_colors(int channels);

/// The frames as one RGB image, in rows of `columns`, with `gap` white pixels between them.
Frames tile_frames(const Frames& frames, int columns, int gap);

/// The first frame as an <img> that holds its PNG, `width` pixels wide or as wide as fits.
std::string render_image(const Frames& frames, std::string_view description, int width);

/// An <img> of at most `max_count` frames side by side, each `frame_width` pixels wide on the page.
std::string render_strip(const Frames& frames, std::string_view description, int max_count = 6,
                         int frame_width = 180);

}  // namespace spikemotion::image
