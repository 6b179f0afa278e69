#pragma once

#include <filesystem>
#include <string>

#include "spikemotion/video/clip.h"

namespace spikemotion {

/// Writes MPEG-4 video in AVI. The same clip always gives the same bytes.
void write_video(const std::filesystem::path& path, const Clip& clip);

/// One frame of grey or RGB pixels as the bytes of a PNG file.
std::string encode_png(const Volume<uint8_t>& pixels, int frame = 0);

}  // namespace spikemotion
