#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace spikemotion {

/// Throws InputError if `path` is missing, is a directory or has more than `max_bytes`.
std::string read_file(const std::filesystem::path& path, size_t max_bytes);

/// Replaces a file atomically: a full disk or a kill leaves the old file, or none. Appends to a
/// pipe, a device or an open descriptor such as /dev/stdout. Rejects a read-only file.
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// Throws InputError if write_file would reject `path`. Call it before computing the contents.
void require_writable(const std::filesystem::path& path);

}  // namespace spikemotion
