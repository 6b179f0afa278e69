#include "spikemotion/dataset/figures.h"

#include <cmath>

#include "spikemotion/core/parallel.h"
#include "support/support.h"

namespace spikemotion {
namespace {

using ::testing::HasSubstr;

constexpr int kLeftHip = 0;
constexpr int kLeftKnee = 1;
constexpr int kLeftAnkle = 2;
constexpr int kRightHip = 3;
constexpr int kLeftWrist = 8;
constexpr int kRightWrist = 11;
constexpr Scene kSmall{.width = 64, .height = 48};

float get_x(const Figure& figure, int frame, int joint) {
  return figure.joints.at(frame, joint, 0, 0);
}
float get_y(const Figure& figure, int frame, int joint) {
  return figure.joints.at(frame, joint, 0, 1);
}

TEST(figures, size_and_rate_invariance) {
  const Figure small = render_figure("run", 1, 1, {.camera_speed = 0.1, .noise = 0}, 1);
  const Figure large = render_figure(
      "run", 1, 1, {.width = 480, .height = 360, .rate = 5, .camera_speed = 0.1, .noise = 0}, 1);
  ASSERT_EQ(large.clip.pixels.shape, (Shape{10, 360, 480, 1}));
  for (int frame = 0; frame < 10; ++frame) {
    for (int joint = 0; joint < 12; ++joint) {
      EXPECT_NEAR(get_x(large, frame, joint), 3 * get_x(small, 5 * frame, joint) + 1, 0.01);
      EXPECT_NEAR(get_y(large, frame, joint), 3 * get_y(small, 5 * frame, joint) + 1, 0.01);
    }
  }
  double difference = 0;
  for (int y = 0; y < 120; ++y) {
    for (int x = 0; x < 160; ++x) {
      difference +=
          std::abs(small.clip.pixels.at(25, y, x) - large.clip.pixels.at(5, 3 * y + 1, 3 * x + 1));
    }
  }
  EXPECT_LT(difference / (120 * 160), 1);
}

TEST(figures, smooth_and_in_frame) {
  for (const std::string& action : get_figure_actions()) {
    for (const int take : {1, 2, 3}) {
      const Scene portrait{
          .width = 27, .height = 48, .rate = 120, .camera_speed = 0.05 * (take - 1)};
      const Figure figure = render_figure(action, take, take, portrait, 1);
      for (int frame = 1; frame < 240; ++frame) {
        ASSERT_NEAR(get_x(figure, frame, kLeftHip), 13, 13) << action;
        for (int joint = 0; joint < 12; ++joint) {
          ASSERT_NEAR(get_y(figure, frame, joint), 23.5, 24) << action;
          ASSERT_LT(std::hypot(get_x(figure, frame, joint) - get_x(figure, frame - 1, joint),
                               get_y(figure, frame, joint) - get_y(figure, frame - 1, joint)),
                    2)
              << action << " joint " << joint << " frame " << frame;
        }
      }
    }
  }
}

TEST(figures, no_foot_sliding) {
  for (const char* action : {"walk", "march", "run"}) {
    const Figure figure = render_figure(action, 2, 1, {.width = 160, .height = 48, .rate = 100}, 1);
    int planted = 0;
    for (int frame = 1; frame < 200; ++frame) {
      planted +=
          std::abs(get_x(figure, frame, kLeftAnkle) - get_x(figure, frame - 1, kLeftAnkle)) < 0.01;
    }
    EXPECT_GT(planted, 50) << action;
    EXPECT_GT(std::abs(get_x(figure, 199, kLeftHip) - get_x(figure, 0, kLeftHip)), 15) << action;
  }
}

TEST(figures, stand_up_reverses_sit_down) {
  const Figure down = render_figure("sit-down", 1, 1, kSmall, 1);
  const Figure up = render_figure("stand-up", 1, 1, kSmall, 1);
  EXPECT_GT(get_y(down, 49, kLeftHip), get_y(down, 0, kLeftHip) + 5);
  for (int frame = 1; frame < 50; ++frame) {
    EXPECT_THAT(up.joints.frame(frame),
                ::testing::Pointwise(::testing::FloatNear(1e-3), down.joints.frame(50 - frame)));
  }
}

TEST(figures, swipes_are_mirrored) {
  for (int take = 1; take <= 4; ++take) {
    const Figure left = render_figure("swipe-left", 1, take, kSmall, 1);
    const Figure right = render_figure("swipe-right", 1, take, kSmall, 1);
    const float axis = (get_x(left, 0, kLeftHip) + get_x(left, 0, kRightHip)) / 2;
    for (int frame = 0; frame < 50; ++frame) {
      EXPECT_NEAR(get_x(left, frame, kLeftWrist) - axis, axis - get_x(right, frame, kRightWrist),
                  1e-3);
      EXPECT_NEAR(get_y(left, frame, kRightWrist), get_y(right, frame, kLeftWrist), 1e-3);
    }
    const auto hands = [&](int i) {
      return get_x(right, i, kLeftWrist) + get_x(right, i, kRightWrist);
    };
    EXPECT_GT(hands(32), hands(18) + 5);
  }
}

TEST(figures, background_independent_of_action) {
  const Figure walk = render_figure("walk", 1, 1, {}, 1);
  const Figure wave = render_figure("wave", 1, 1, {}, 1);
  const auto top_rows = [](const Figure& figure) {
    return std::vector(figure.clip.pixels.values.begin(), figure.clip.pixels.values.begin() + 480);
  };
  EXPECT_EQ(top_rows(walk), top_rows(wave));
  EXPECT_NE(top_rows(walk), top_rows(render_figure("walk", 1, 2, {}, 1)));
  const int x = std::lround(get_x(walk, 0, kLeftKnee));
  const int y = std::lround(get_y(walk, 0, kLeftKnee));
  EXPECT_GT(std::abs(walk.clip.pixels.at(0, y, x) - walk.clip.pixels.at(40, y, x)), 25);
}

TEST(figures, noise_level) {
  for (const double noise : {0.0, 8.0}) {
    const Volume<uint8_t> pixels = render_figure("still", 1, 1, {.noise = noise}, 1).clip.pixels;
    double squares = 0;
    for (int i = 0; i < 120 * 160; ++i)
      squares += std::pow(pixels.frame(0)[i] - pixels.frame(49)[i], 2);
    EXPECT_NEAR(std::sqrt(squares / (2 * 120 * 160)), noise, 0.03 * noise);
  }
}

TEST(figures, invalid_settings) {
  EXPECT_THAT(capture_error_message([] { render_figure("wlak", 1, 1, {}, 1); }),
              HasSubstr("mean \"walk\""));
  EXPECT_THAT(capture_error_message([] { render_figure("walk", 1, 1, {.rate = NAN}, 1); }),
              HasSubstr("rate must"));
  EXPECT_THAT(capture_error_message(
                  [] { render_figure("walk", 1, 1, {.width = 8000, .seconds = 999}, 1); }),
              HasSubstr("pixels in a clip"));
  const TemporaryDirectory directory;
  EXPECT_THAT(capture_error_message([&] { write_figures(directory.path(), {.subjects = 3}); }),
              HasSubstr("test_subjects must be from 0 to 2"));
}

FigureSet make_tiny_set() {
  return {.actions = {"walk", "wave"},
          .subjects = 2,
          .test_subjects = 1,
          .takes = 1,
          .scene = {.width = 64, .height = 48, .seconds = 0.2}};
}

TEST(write_figures, thread_count_invariance) {
  const TemporaryDirectory directory;
  with_threads(1, [&] { write_figures(directory / "one", make_tiny_set()); });
  const Dataset written = write_figures(directory / "all", make_tiny_set());
  const Dataset read = read_dataset(directory / "one");
  ASSERT_EQ(read.samples.size(), 4);
  for (size_t i = 0; i < 4; ++i) {
    EXPECT_EQ(read_file(read.samples[i].path, 1 << 20),
              read_file(written.samples[i].path, 1 << 20));
    EXPECT_EQ(read.samples[i].label, i < 2 ? "walk" : "wave");
    EXPECT_EQ(read.samples[i].subject, i % 2 ? "figure02" : "figure01");
    EXPECT_EQ(read.samples[i].split, i % 2 ? Split::kTest : Split::kTrain);
  }
  EXPECT_EQ(read_clip(read.samples[0].path, {}).pixels.shape, (Shape{5, 48, 64, 1}));
}

TEST(write_figures, pose_and_event_files) {
  const TemporaryDirectory directory;
  FigureSet set = make_tiny_set();
  const Figure figure = render_figure("walk", 1, 1, set.scene, set.seed);
  const auto write_first = [&](InputType type) {
    set.input_type = type;
    write_figures(directory.path(), set);
    return load_recording(read_dataset(directory.path()).samples.at(0));
  };
  const auto pose = std::get<PoseSequence>(write_first(InputType::kPose));
  EXPECT_THAT(pose.joints.values,
              ::testing::Pointwise(::testing::FloatNear(1e-3), figure.joints.values));
  EXPECT_NEAR(pose.rate, 25, 1e-6);
  const auto stream = std::get<EventStream>(write_first(InputType::kEvents));
  EXPECT_EQ(stream.width, 64);
  EXPECT_EQ(stream.events, simulate_events(figure.clip.pixels, 25).events);
}

TEST(write_figures, preserves_edited_manifest) {
  const TemporaryDirectory directory;
  write_figures(directory.path(), make_tiny_set());
  FigureSet other = make_tiny_set();
  other.actions = {"run"};
  other.test_subjects = 0;
  EXPECT_EQ(write_figures(directory.path(), other).samples.size(), 2);
  const std::string edited = read_file(directory / "manifest.csv", 1000) + "mine.avi,run,ada\n";
  directory.write("manifest.csv", edited);
  EXPECT_THAT(capture_error_message([&] { write_figures(directory.path(), other); }),
              HasSubstr("not overwritten"));
  EXPECT_EQ(read_file(directory / "manifest.csv", 1000), edited);
}

}  // namespace
}  // namespace spikemotion
