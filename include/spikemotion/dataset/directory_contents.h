#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace spikemotion {

using Paths = std::vector<std::filesystem::path>;

/// The direct entries of a directory, sorted by name, without hidden and system files.
struct DirectoryContents {
  Paths folders;
  Paths videos;
  Paths images;
  /// Files with the extension of an event or pose format, which includes .csv.
  Paths data_files;
  Paths others;
  /// Why the listing is incomplete; empty if it is complete.
  std::string error;
};

DirectoryContents list_directory(const std::filesystem::path& directory);

/// The canonical path of a file, with all links resolved. The file need not exist.
std::string get_real_path(const std::filesystem::path& path);

/// Whether the extension is that of a video, an image, an event file or a pose file.
bool has_clip_extension(const std::filesystem::path& path);

}  // namespace spikemotion
