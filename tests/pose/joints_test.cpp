#include "spikemotion/pose/joints.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "support/support.h"

namespace spikemotion {
namespace {

using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

// A body with a trunk of 10 and y down, whose ankles swing by `amplitude` once in 25 frames.
PoseSequence generate_walk(float amplitude) {
  constexpr std::array<float, 12> kHeights = {20, 25, 30, 20, 25, 30, 10, 15, 20, 10, 15, 20};
  Volume<float> joints({75, 12, 1, 2});
  for (int t = 0; t < joints.shape.frames; ++t) {
    for (int joint = 0; joint < 12; ++joint) {
      joints.at(t, joint, 0, 0) = static_cast<float>(20 + t);
      joints.at(t, joint, 0, 1) = kHeights[joint];
    }
    const float offset = amplitude * std::sin(2 * std::numbers::pi_v<float> * t / 25);
    joints.at(t, 2, 0) += offset;
    joints.at(t, 5, 0) -= offset;
  }
  return parse_joints(joints_csv(joints, 25), "a.csv");
}

TEST(body_poses, invariant_to_position_unit_and_y_axis) {
  const PoseSequence walk = generate_walk(4);
  PoseSequence moved = walk;
  for (size_t i = 0; i < moved.joints.values.size(); ++i) {
    moved.joints.values[i] = 50 + moved.joints.values[i] * (i % 2 == 0 ? 3.0F : -3.0F);
  }
  const Volume<float> poses = normalize_body_poses(walk, 20, true);
  EXPECT_EQ(poses.shape, (Shape{20, 12, 1, 2}));
  EXPECT_THAT(normalize_body_poses(moved, 20, true).values,
              Pointwise(FloatNear(1e-3), poses.values));
  EXPECT_NEAR(poses.at(5, 0, 0, 0) + poses.at(5, 3, 0, 0), 0, 1e-5);
  EXPECT_NEAR(poses.at(5, 6, 0, 1), -1, 1e-5);
}

TEST(body_poses, one_stride) {
  const Volume<float> poses = normalize_body_poses(generate_walk(4), 21, true);
  EXPECT_NEAR(poses.at(0, 2, 0), poses.at(20, 2, 0), 1e-3);
  EXPECT_GT(poses.at(5, 2, 0) - poses.at(15, 2, 0), 0.5);
  EXPECT_EQ(normalize_body_poses(generate_walk(1), 20, true),
            normalize_body_poses(generate_walk(1), 20, false));
}

TEST(body_poses, long_gap_of_zeros) {
  const PoseSequence walk = generate_walk(4);
  Volume<float> joints = walk.joints;
  for (int t = 10; t < 50; ++t) std::fill_n(&joints.at(t, 0, 0), 2, 0);
  EXPECT_THAT(normalize_body_poses(parse_joints(joints_csv(joints, 25), "a.csv"), 20, true).values,
              Pointwise(FloatNear(1e-4), normalize_body_poses(walk, 20, true).values));
}

TEST(body_poses, invalid_bodies) {
  const auto get_error = [](const PoseSequence& pose) {
    return capture_error_message([&] { normalize_body_poses(pose, 20, true); });
  };
  EXPECT_THAT(get_error(parse_joints("track,a_x,a_y\n1,1,1\n2,1,1\n", "a.csv")),
              HasSubstr("1 individual, got 2 tracks"));
  EXPECT_THAT(get_error(parse_joints("left_hip_x,left_hip_y\n1,1\n", "a.csv")),
              HasSubstr("missing points: left_knee, "));
  EXPECT_THAT(get_error(parse_joints(joints_csv(Volume<float>({2, 12, 1, 2}), 25), "a.csv")),
              HasSubstr("left_hip is missing in all 2 frames"));
}

}  // namespace
}  // namespace spikemotion
