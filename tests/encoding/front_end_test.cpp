#include "spikemotion/encoding/encoder.h"
#include "support/support.h"
#include "support/toy_data.h"

namespace spikemotion {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

Volume<float> run_front_end(const Recording& recording, const FrontEndSettings& settings) {
  TransformInput input(recording);
  return apply_front_end(input, settings);
}

TEST(front_end, early_fusion_and_subtraction) {
  Clip clip{Volume<uint8_t>({3, 2, 1, 1})};
  clip.pixels.values = {1, 2, 10, 20, 5, 50};
  const Volume<float> fused = run_front_end(clip, {"early-fusion"});
  EXPECT_EQ(fused.shape, (Shape{1, 6, 1, 1}));
  EXPECT_THAT(fused.values, ElementsAre(1, 10, 5, 2, 20, 50));
  EXPECT_THAT(run_front_end(clip, {"frame-subtraction"}).values, ElementsAre(9, 18, 5, 30));
}

TEST(front_end, optical_flow_colors) {
  const Volume<float> right = run_front_end(make_sliding_texture(2, 0), {"optical-flow"});
  EXPECT_GT(right.at(0, 24, 24, 0), 10 * (right.at(0, 24, 24, 1) + right.at(0, 24, 24, 2)));
  const Volume<float> left = run_front_end(make_sliding_texture(-2, 0), {"optical-flow"});
  EXPECT_GT(left.at(0, 24, 24, 1), 10 * left.at(0, 24, 24, 0));
  EXPECT_NEAR(left.at(0, 24, 24, 1), left.at(0, 24, 24, 2), 10);
}

TEST(front_end, motion_grid_layout) {
  const Volume<float> grid = run_front_end(
      make_sliding_texture(1, -2, 4), {"motion-grid", {{{"grid_columns", 2}, {"grid_scale", 1}}}});
  ASSERT_EQ(grid.shape, (Shape{1, 2 * 48, 2 * 4 * 48, 1}));
  const auto get_tile = [&](int row, int column) {
    return grid.at(0, row * 48 + 24, column * 48 + 24);
  };
  EXPECT_EQ(get_tile(1, 0), 0);
  EXPECT_NEAR(get_tile(1, 1), 50, 5);
  EXPECT_NEAR(get_tile(1, 2), 100, 10);
  EXPECT_EQ(get_tile(1, 3), 0);
  EXPECT_NEAR(get_tile(0, 5), 50, 5);
  EXPECT_EQ(get_tile(1, 5), 0) << "three flow frames leave the fourth position empty";
}

TEST(front_end, still_scene) {
  for (const char* name :
       {"optical-flow", "frame-subtraction", "motion-grid", "change-gradient", "normal-flow"}) {
    for (const int frames : {1, 3}) {
      const Volume<float> output = run_front_end(make_sliding_texture(0, 0, frames), {name});
      EXPECT_EQ(output.shape.channels, find_transform(name).get_output_spec({}, {}).channels);
      EXPECT_THAT(output.values, ::testing::AllOf(::testing::Not(::testing::IsEmpty()), Each(0)));
    }
  }
}

TEST(front_end, motion_direction) {
  for (const char* name : {"local-flow", "coincidences", "normal-flow"}) {
    for (const auto& [dx, dy] : {std::pair(1, 0), {-2, 0}, {0, 2}, {0, -1}}) {
      const Volume<float> motion = run_front_end(make_moving_square(dx, dy, 1), {name});
      std::array<double, 2> sums{};
      for (size_t i = 0; i < motion.values.size(); ++i) sums[i % 2] += motion.values[i];
      const double along = sums[0] * dx + sums[1] * dy;
      EXPECT_GT(along, 10 * std::abs(sums[0] * dy - sums[1] * dx))
          << name << ": " << dx << ", " << dy;
    }
  }
}

TEST(front_end, mirrored_spikes) {
  const Clip clip = make_moving_square(2, 1, 1);
  for (const char* name : {"change", "local-flow", "coincidences", "gradient", "normal-flow"}) {
    for (const bool is_filtered : {false, true}) {
      SCOPED_TRACE(name);
      const EncoderSettings encoder{{name},
                                    {.enabled = is_filtered, .cutoff = 3.3, .squash = true}};
      const auto encode_spikes = [&](const Clip& input) {
        return std::get<Spikes>(encode(input, {&encoder, 1})[0].data);
      };
      const Spikes actual = mirror_spikes(encode_spikes(clip), get_mirror_channels(encoder, {}));
      const Spikes expected = encode_spikes(flip_grey_clip(clip));
      ASSERT_GT(expected.events.size(), 100U);
      ASSERT_EQ(actual.row_starts, expected.row_starts);
      for (const auto [spike, expected_spike] : std::views::zip(actual.events, expected.events)) {
        ASSERT_EQ(spike.x, expected_spike.x);
        ASSERT_EQ(spike.channel, expected_spike.channel);
        ASSERT_NEAR(spike.time, expected_spike.time, 1e-4);
      }
    }
  }
}

// Mirroring negates motion to the right, and a derivative along x; for both, the signs cancel.
TEST(front_end, mirrored_directions) {
  const auto get_channels = [](const char* name) {
    return get_mirror_channels({.front_end = {name}, .cells = {.direction_cells = true}}, {});
  };
  for (const char* name : {"gradient", "dense-flow", "flow-y-gradient"}) {
    EXPECT_THAT(get_channels(name), ElementsAre(4, 3, 2, 1, 0, 7, 6, 5)) << name;
  }
  EXPECT_THAT(get_channels("flow-x-gradient"), ElementsAre(0, 7, 6, 5, 4, 3, 2, 1));
}

}  // namespace
}  // namespace spikemotion
