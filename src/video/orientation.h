#pragma once

#include <optional>

#include "source.h"

namespace spikemotion::video {

/// `tag` is the value of the EXIF or TIFF Orientation tag, 1 to 8.
Orientation decode_exif_orientation(long tag);

/// From the eXIf chunk of a PNG file, which FFmpeg ignores before version 8.
std::optional<Orientation> get_png_orientation(const AVPacket& packet);

/// From the display matrix of the container; upright if there is none.
Orientation get_orientation(const AVStream& stream);

/// From the display matrix or the EXIF tag of a frame, if it has one.
std::optional<Orientation> get_orientation(const AVFrame& frame);

}  // namespace spikemotion::video
