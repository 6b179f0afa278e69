#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "spikemotion/pose/reader.h"

namespace spikemotion {

/// The twelve human joints that the `joints` recipe uses.
const std::vector<std::string>& get_joint_names();

/// (frame, joint, 1, xy): `frames` poses of the joints in get_joint_names(), evenly spaced in time,
/// relative to the middle of the hips, in trunk lengths and with y down, so that neither a file's
/// unit nor its y axis matters. With `one_stride` they cover only the first complete stride, if
/// there is one. Fills gaps. Throws InputError for an absent joint or several individuals.
Volume<float> normalize_body_poses(const PoseSequence& pose, int frames, bool one_stride);

/// parse_pose() of a frame range.
PoseSequence parse_joints(std::string_view text, const std::string& name, FrameRange range = {});

/// read_pose() of a frame range. Throws InputError if `path` is not a CSV file.
PoseSequence read_joints(const std::filesystem::path& path, FrameRange range = {});

/// format_pose_csv() of (frame, joint, 1, xy), such as Figure::joints.
std::string joints_csv(const Volume<float>& joints, double rate);

bool has_joints_extension(const std::filesystem::path& path);

}  // namespace spikemotion
