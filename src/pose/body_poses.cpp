#include <algorithm>
#include <cmath>
#include <numeric>

#include "spikemotion/core/error.h"
#include "spikemotion/pose/joints.h"

namespace spikemotion {
namespace {

// In trunk lengths: the ankle separation of a step, and a joint's offset from the hips.
constexpr double kMinStepLength = 0.3;
constexpr double kMaxJointOffset = 1000;

// A left joint and the right one.
class JointPair {
 public:
  explicit JointPair(const std::string& name)
      : left_(find_joint("left_" + name)), right_(find_joint("right_" + name)) {}

  double get_midpoint(const Volume<float>& joints, int frame, int axis) const {
    return 0.5 * joints.at(frame, left_, 0, axis) + 0.5 * joints.at(frame, right_, 0, axis);
  }
  double get_x_offset(const Volume<float>& joints, int frame) const {
    return joints.at(frame, left_, 0) - joints.at(frame, right_, 0);
  }

 private:
  static int find_joint(const std::string& name) {
    return static_cast<int>(std::ranges::find(get_joint_names(), name) - get_joint_names().begin());
  }

  int left_;
  int right_;
};

// x and y of the twelve joints of the only individual, with no gaps.
PoseSequence extract_body(const PoseSequence& pose) {
  if (pose.joints.shape.width != 1) {
    fail("the joints recipe expects 1 individual, got {} tracks; the pose recipe takes several",
         pose.joints.shape.width);
  }
  PoseSequence body = select_points(pose, get_joint_names());
  // Integer times keep the result independent of the assumed frame rate.
  if (!body.has_timestamps) std::ranges::iota(body.times, 0);
  fill_gaps(body);
  for (int joint = 0; joint < body.joints.shape.height; ++joint) {
    if (std::isnan(body.joints.at(0, joint, 0))) {
      fail("joint {} is missing in all {} frames", get_joint_names()[joint], body.times.size());
    }
  }
  return body;
}

// The trunk's mean length, negative if y points up.
double compute_trunk_length(const Volume<float>& joints) {
  const JointPair hips("hip");
  const JointPair shoulders("shoulder");
  double length = 0;
  double y_offset_sum = 0;
  for (int t = 0; t < joints.shape.frames; ++t) {
    const auto get_offset = [&](int axis) {
      return hips.get_midpoint(joints, t, axis) - shoulders.get_midpoint(joints, t, axis);
    };
    length += std::hypot(get_offset(0), get_offset(1)) / joints.shape.frames;
    y_offset_sum += get_offset(1);
  }
  if (length < 1e-9) fail("expected a distance above 1e-9 from shoulders to hips, got {}", length);
  return std::copysign(length, y_offset_sum);
}

// The times at which the left ankle leads the right one by `step_length`, having trailed by it.
std::vector<double> find_stride_starts(const PoseSequence& body, double step_length) {
  const JointPair ankles("ankle");
  std::vector<double> starts;
  bool is_trailing = false;
  for (int t = 0; t < body.joints.shape.frames; ++t) {
    const double lead = ankles.get_x_offset(body.joints, t);
    if (is_trailing && lead > step_length) starts.push_back(body.times[t]);
    if (std::abs(lead) > step_length) is_trailing = lead < 0;
  }
  return starts;
}

Volume<float> resample_body(const PoseSequence& body, double start, double end, int frames) {
  const std::vector<double>& times = body.times;
  Volume<float> poses({frames, body.joints.shape.height, 1, 2});
  for (int t = 0; t < frames; ++t) {
    const double time = std::lerp(start, end, t / std::max(frames - 1.0, 1.0));
    const auto after = static_cast<int>(std::ranges::lower_bound(times, time) - times.begin());
    const int before = std::max(after - 1, 0);
    const double weight = after == 0 ? 0 : (time - times[before]) / (times[after] - times[before]);
    for (int joint = 0; joint < poses.shape.height; ++joint) {
      for (int axis = 0; axis < 2; ++axis) {
        poses.at(t, joint, 0, axis) =
            std::lerp(body.joints.at(before, joint, 0, axis), body.joints.at(after, joint, 0, axis),
                      static_cast<float>(weight));
      }
    }
  }
  return poses;
}

}  // namespace

Volume<float> normalize_body_poses(const PoseSequence& pose, int frames, bool one_stride) {
  const PoseSequence body = extract_body(pose);
  const double trunk = compute_trunk_length(body.joints);
  std::vector<double> interval = find_stride_starts(body, kMinStepLength * std::abs(trunk));
  if (!one_stride || interval.size() < 2) interval = {body.times.front(), body.times.back()};
  Volume<float> poses = resample_body(body, interval[0], interval[1], frames);
  const JointPair hips("hip");
  for (int t = 0; t < frames; ++t) {
    for (int axis = 0; axis < 2; ++axis) {
      const double origin = hips.get_midpoint(poses, t, axis);
      for (int j = 0; j < poses.shape.height; ++j) {
        const double offset =
            (poses.at(t, j, 0, axis) - origin) / (axis == 0 ? std::abs(trunk) : trunk);
        if (std::abs(offset) > kMaxJointOffset) {
          fail("expected joint {} within {} trunk lengths of the hips, got {:.0f}",
               get_joint_names()[j], kMaxJointOffset, std::abs(offset));
        }
        poses.at(t, j, 0, axis) = static_cast<float>(offset);
      }
    }
  }
  return poses;
}

}  // namespace spikemotion
