#include "spikemotion/pose/pose_sequence.h"

#include <cmath>

#include "support/support.h"

namespace spikemotion {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsNan;

PoseSequence make_pose(int point_count, std::vector<float> values) {
  Volume<float> joints({static_cast<int>(values.size()) / (2 * point_count), point_count, 1, 2});
  joints.values = std::move(values);
  return make_pose_sequence(std::move(joints), 0, "array");
}

TEST(pose_sequence, missing_points) {
  EXPECT_THAT(make_pose(4, {0, 0, 0, 5, NAN, 1, 1, INFINITY}).joints.values,
              ElementsAre(IsNan(), IsNan(), 0, 5, IsNan(), IsNan(), IsNan(), IsNan()));
}

TEST(pose_sequence, root_at_origin) {
  EXPECT_THAT(make_pose(2, {0, 0, -1, 2, 0, 0, 0, 0}).joints.values,
              ElementsAre(0, 0, -1, 2, IsNan(), IsNan(), IsNan(), IsNan()));
}

TEST(pose_sequence, gaps_interpolated_in_time) {
  PoseSequence pose = make_pose(1, {0, 0, 10, 1, 0, 0, 90, 1, 0, 0});
  pose.times = {0, 1, 4, 9, 16};
  fill_gaps(pose);
  EXPECT_THAT(pose.joints.values, ElementsAre(10, 1, 10, 1, 40, 1, 90, 1, 90, 1));
}

TEST(pose_sequence, slices) {
  const PoseSequence pose = make_pose(1, {1, 1, 2, 2, 3, 3, 4, 4});
  EXPECT_THAT(slice_pose(pose, {.frames = {2, 3}}).joints.values, ElementsAre(2, 2, 3, 3));
  EXPECT_THAT(slice_pose(pose, {.times = {0.067, 0.1}}).times, ElementsAre(2 / 30.0));
  EXPECT_THAT(slice_pose(pose, {.times = {0.04, 0.05}}).times, ElementsAre(1 / 30.0));
  EXPECT_THAT(capture_error_message([&] { slice_pose(pose, {.times = {1, 2}}); }),
              HasSubstr("got 1 to 2 s"));
  EXPECT_THAT(capture_error_message([&] { slice_pose(pose, {.frames = {5}}); }),
              HasSubstr("within 1 to 4"));
}

TEST(pose_sequence, points_selected_by_name) {
  using Names = std::vector<std::string>;
  PoseSequence pose = make_pose(3, {1, 2, 3, 4, 5, 6});
  EXPECT_THAT(capture_error_message([&] { select_points(pose, Names{"a"}); }),
              HasSubstr("got 3 unnamed points"));
  pose.point_names = {"Left Ear", "nose", "tail"};
  EXPECT_THAT(select_points(pose, Names{"tail", "left_ear"}).joints.values,
              ElementsAre(5, 6, 1, 2));
  EXPECT_THAT(capture_error_message([&] { select_points(pose, Names{"paw", "nose", "eye"}); }),
              HasSubstr("missing points: paw, eye;"));
}

}  // namespace
}  // namespace spikemotion
