#pragma once

#include "source.h"

namespace spikemotion::video {

/// Whether `path` is a regular file that starts with the signature of TIFF or BigTIFF.
bool is_tiff_file(const std::filesystem::path& path);

/// One frame for each full-resolution page.
std::unique_ptr<Source> open_tiff(const std::filesystem::path& path, double rate);

}  // namespace spikemotion::video
