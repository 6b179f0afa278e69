#include "spikemotion/pose/joints.h"

#include "spikemotion/core/error.h"
#include "spikemotion/core/text.h"

namespace spikemotion {

const std::vector<std::string>& get_joint_names() {
  static const std::vector<std::string> kNames = {
      "left_hip",      "left_knee",  "left_ankle", "right_hip",      "right_knee",  "right_ankle",
      "left_shoulder", "left_elbow", "left_wrist", "right_shoulder", "right_elbow", "right_wrist"};
  return kNames;
}

PoseSequence parse_joints(std::string_view text, const std::string& name, FrameRange range) {
  return parse_pose(text, name, {.frames = range});
}

bool has_joints_extension(const std::filesystem::path& path) {
  return to_lowercase(path.extension().string()) == ".csv";
}

PoseSequence read_joints(const std::filesystem::path& path, FrameRange range) {
  if (!has_joints_extension(path)) {
    fail("{}: this recipe reads joint trajectories from CSV files, not video", path.string());
  }
  return read_pose(path, {.frames = range});
}

std::string joints_csv(const Volume<float>& joints, double rate) {
  PoseSequence pose{.point_names = get_joint_names(), .individual_names = {""}, .joints = joints};
  for (int t = 0; t < joints.shape.frames; ++t) pose.times.push_back(t / rate);
  return format_pose_csv(pose);
}

}  // namespace spikemotion
