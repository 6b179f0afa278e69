#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "spikemotion/core/monitor.h"
#include "spikemotion/pose/pose_sequence.h"

namespace spikemotion {

inline constexpr size_t kMaxPoseFileBytes = size_t{1} << 30;

/// Reads a CSV or .npy file in a format of docs/guide/pose.md. Throws InputError that names `path`;
/// warns of a truncated file.
PoseSequence read_pose(const std::filesystem::path& path, const ReadOptions& options = {},
                       const Monitor& monitor = {});

/// As read_pose(), from the contents of a file.
PoseSequence parse_pose(std::string_view bytes, const std::string& source_name,
                        const ReadOptions& options = {}, const Monitor& monitor = {});

/// A plain CSV table that parse_pose() reads, with 4 decimals.
std::string format_pose_csv(const PoseSequence& pose);

bool has_pose_extension(const std::filesystem::path& path);

}  // namespace spikemotion
