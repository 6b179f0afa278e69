#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "spikemotion/core/random.h"
#include "spikemotion/encoding/transform.h"

namespace spikemotion {
namespace {

PoseSequence make_random_pose(int point_count, int individual_count) {
  Random random(1);
  Volume<float> joints({10, point_count, individual_count, 2});
  for (float& value : joints.values) value = 1 + static_cast<float>(random.uniform_index(100));
  return make_pose_sequence(std::move(joints), 10, "pose");
}

Volume<float> apply_to_pose(std::string_view name, const Recording& pose) {
  TransformInput input(pose);
  return apply_front_end(input, {std::string(name)});
}

auto list_pose_transforms() {
  return get_transforms() | std::views::filter([](const Transform& transform) {
           return transform.input_type == InputType::kPose;
         });
}

float find_max_difference(const Volume<float>& a, const Volume<float>& b) {
  return std::ranges::max(std::views::zip_transform(
      [](float x, float y) { return std::abs(x - y); }, a.values, b.values));
}

TEST(pose_front_ends, ignore_units_and_position) {
  const PoseSequence pose = make_random_pose(4, 2);
  PoseSequence moved = pose;
  for (float& value : moved.joints.values) value = 8 * value + 64;
  for (const Transform& transform : list_pose_transforms()) {
    EXPECT_LT(find_max_difference(apply_to_pose(transform.name, pose),
                                  apply_to_pose(transform.name, moved)),
              0.02)
        << transform.name;
  }
}

TEST(pose_front_ends, declare_dependence_on_heading) {
  const PoseSequence pose = make_random_pose(4, 2);
  PoseSequence rotated = pose;
  for (const auto point : std::views::chunk(rotated.joints.values, 2)) {
    point[0] = -std::exchange(point[1], point[0]);
  }
  for (const Transform& transform : list_pose_transforms()) {
    const float difference = find_max_difference(apply_to_pose(transform.name, pose),
                                                 apply_to_pose(transform.name, rotated));
    EXPECT_EQ(difference < 0.02, transform.get_output_spec({}, {}).ignores_heading)
        << transform.name;
  }
}

TEST(pose_front_ends, missing_point_gives_zeros) {
  PoseSequence pose = make_random_pose(4, 1);
  for (int t = 0; t < 10; ++t) std::fill_n(&pose.joints.at(t, 2, 0), 2, NAN);
  for (const Transform& transform : list_pose_transforms()) {
    const Volume<float> output = apply_to_pose(transform.name, pose);
    EXPECT_TRUE(std::ranges::all_of(output.values, [](float v) { return std::isfinite(v); }));
    EXPECT_EQ(output.at(3, 2, 0), 0) << transform.name;
    EXPECT_NE(output.at(3, 1, 0), 0) << transform.name;
  }
}

TEST(pose_front_ends, speed_in_body_sizes) {
  // Two points 2 apart have size sqrt(2), and move by 10 a second.
  Volume<float> joints({10, 2, 1, 2}, 1);
  for (int t = 0; t < 10; ++t) {
    joints.at(t, 0, 0) = joints.at(t, 1, 0) = static_cast<float>(1 + t);
    joints.at(t, 1, 0, 1) = 3;
  }
  const Volume<float> output = apply_to_pose("pose-velocities", make_pose_sequence(joints, 10, ""));
  EXPECT_NEAR(output.at(8, 2, 0), std::sqrt(10 / std::sqrt(2)), 1e-3);
}

TEST(pose_front_ends, select_spread_points) {
  PoseSequence pose = make_random_pose(kMaxPosePoints, 1);
  for (int t = 0; t < 10; ++t) pose.joints.at(t, 777, 0) = 5000;
  const InputSpec input = measure_input(1, [&](size_t) { return pose; });
  EXPECT_EQ(std::ssize(input.point_indices), kMaxSelectedPoints);
  EXPECT_TRUE(std::ranges::contains(input.point_indices, 777));
}

}  // namespace
}  // namespace spikemotion
