#include "spikemotion/vision/tracking.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "spikemotion/core/parallel.h"
#include "spikemotion/dataset/figures.h"
#include "spikemotion/vision/opencv_view.h"
#include "spikemotion/vision/resample.h"
#include "spikemotion/vision/segmentation.h"
#include "support/support.h"

namespace spikemotion {
namespace {

using ::testing::ElementsAre;

constexpr Scene kShort{.rate = 12};

cv::Rect get_square_bounds(int frame) { return {3 * frame - 24, 12, 8, 10}; }

// A bright square that enters a noisy ramp in frame 6 and has left it by frame 24.
Volume<uint8_t> make_passing_square() {
  Volume<uint8_t> frames({30, 32, 48, 1});
  cv::RNG noise(1);
  for (int t = 0; t < 30; ++t) {
    cv::Mat frame = wrap_frame(frames, t);
    for (int x = 0; x < 48; ++x) noise.fill(frame.col(x), cv::RNG::NORMAL, 60 + x, 6);
    cv::rectangle(frame, get_square_bounds(t), 200, cv::FILLED);
  }
  return frames;
}

double compute_iou(const cv::Mat& a, const cv::Mat& b) {
  return 1.0 * cv::countNonZero(a & b) / cv::countNonZero(a | b);
}

void expect_square(const Segmentation& found, int frame, int true_frame) {
  cv::Mat truth = cv::Mat::zeros(32, 48, CV_8U);
  truth(get_square_bounds(true_frame)) = 255;
  EXPECT_GT(compute_iou(wrap_frame(found.masks(), frame), truth), 0.9);
  for (int x = 0; x < 48; ++x) EXPECT_NEAR(found.background.at(0, 16, x), 60 + x, 6);
}

TEST(segmentation, background_and_mask) {
  const Volume<uint8_t> frames = make_passing_square();
  expect_square(segment(frames, estimate_segmentation_weights(frames)), 15, 15);
}

TEST(segmentation, energy_decreases) {
  const Volume<uint8_t> frames = slice_frames(make_passing_square(), 10, 8);
  for (const SegmentationWeights weights :
       {estimate_segmentation_weights(frames), SegmentationWeights{50, 5000, 300}}) {
    double energy = INFINITY;
    for (int iterations = 0; iterations <= 10; ++iterations) {
      const double next =
          compute_segmentation_energy(frames, segment(frames, weights, iterations), weights);
      EXPECT_LT(next, std::exchange(energy, next));
    }
  }
}

TEST(stream_segmenter, causal) {
  const Volume<uint8_t> frames = make_passing_square();
  StreamSegmenter stream;
  for (int t = 0; t < 15; ++t) stream.push(slice_frames(frames, t, 1));
  expect_square(stream.push(slice_frames(frames, 15, 1)), 0, 15);
  EXPECT_THAT(capture_error_message([&] { stream.push(Volume<uint8_t>({1, 5, 5, 1})); }),
              ::testing::HasSubstr("48x32, got 5x5"));
}

TEST(stream_segmenter, first_frame_decays) {
  const Volume<uint8_t> frames = make_passing_square();
  StreamSegmenter stream({}, 10);
  stream.push(slice_frames(frames, 15, 1));
  for (int t = 0; t < 100; ++t) stream.push(slice_frames(frames, t % 4, 1));
  expect_square(stream.push(slice_frames(frames, 10, 1)), 0, 10);
}

void expect_joints_inside(const Figure& figure, const Track& track) {
  for (int t = 0; t < figure.joints.shape.frames; ++t) {
    const Box& box = track.boxes[t];
    for (int j = 0; j < figure.joints.shape.height; ++j) {
      ASSERT_TRUE(cv::Rect2d(box.left, box.top, box.width, box.height)
                      .contains({figure.joints.at(t, j, 0, 0), figure.joints.at(t, j, 0, 1)}));
    }
  }
}

TEST(tracking, box_size_invariance) {
  for (const Scene& scene :
       {kShort, Scene{.rate = 12, .noise = 18},
        Scene{.width = 280, .height = 210, .rate = 8, .figure_height = 0.17}}) {
    double walking = 0;
    for (const char* action : {"walk", "wave", "sit-down", "swipe-left"}) {
      SCOPED_TRACE(action);
      const Figure figure = render_figure(action, 2, 1, scene, 1);
      const Track track = track_actor(figure.clip);
      ASSERT_TRUE(track.found);
      expect_joints_inside(figure, track);
      if (walking == 0) walking = track.boxes[0].width;
      EXPECT_NEAR(track.boxes.back().height / walking, 1, 0.12);
    }
    EXPECT_NEAR(walking / (scene.figure_height * scene.height), 1.4, 0.2);
  }
}

TEST(tracking, smooth_box) {
  const std::vector<Box> waving = track_actor(render_figure("wave", 1, 1, kShort, 1).clip).boxes;
  const std::vector<Box> walking = track_actor(render_figure("walk", 1, 1, kShort, 1).clip).boxes;
  for (size_t t = 1; t + 1 < waving.size(); ++t) {
    EXPECT_NEAR(waving[t].left, waving[0].left, 1e-6);
    EXPECT_NEAR(walking[t].left, (walking[t - 1].left + walking[t + 1].left) / 2, 0.2);
  }
  EXPECT_GT(std::abs(walking.back().left - walking[0].left), 40);
}

TEST(tracking, actor_enters_and_leaves) {
  const Figure figure = render_figure("walk", 1, 1, {.width = 320, .rate = 12, .seconds = 6}, 1);
  const std::vector<Box> middle(figure.clip.pixels.shape.frames, {100, 0, 120, 120});
  const Track track = track_actor({resample(figure.clip.pixels, middle, 120, 120), 12});
  ASSERT_TRUE(track.found);
  int in_view = 0;
  for (int t = 0; t < std::ssize(middle); ++t) {
    const double hip = figure.joints.at(t, 0, 0) - 100;
    if (hip < 15 || hip > 105) continue;
    ++in_view;
    EXPECT_NEAR(track.boxes[t].left + track.boxes[t].width / 2, hip, 6);
  }
  EXPECT_THAT(in_view, ::testing::AllOf(::testing::Gt(10), ::testing::Lt(40)));
}

TEST(tracking, full_frame_fallback) {
  const Clip still = render_figure("still", 1, 1, kShort, 1).clip;
  for (const Clip& clip :
       {still, Clip{slice_frames(still.pixels, 0, 1)}, Clip{Volume<uint8_t>({3, 1, 900, 3})},
        render_figure("walk", 1, 1, {.rate = 12, .camera_speed = 0.1}, 1).clip,
        render_figure("jump", 1, 1, {.width = 80, .rate = 12, .figure_height = 0.85}, 1).clip}) {
    const Track track = track_actor(clip);
    const Shape& shape = clip.pixels.shape;
    EXPECT_FALSE(track.found);
    EXPECT_EQ(track.boxes,
              std::vector<Box>(shape.frames, {0, 0, 1.0 * shape.width, 1.0 * shape.height}));
    EXPECT_EQ(crop(clip, track, 0).pixels, clip.pixels);
  }
}

TEST(tracking, thread_count_invariance) {
  const Clip clip = render_figure("run", 3, 1, kShort, 1).clip;
  const Track track = track_actor(clip);
  with_threads(1, [&] { EXPECT_EQ(track_actor(clip).boxes, track.boxes); });
}

TEST(crop, area_average_and_border) {
  Clip clip{Volume<uint8_t>({1, 1, 4, 1})};
  clip.pixels.values = {0, 40, 80, 200};
  const auto cropped = [&](const Box& box) { return crop(clip, {true, {box}}, 2).pixels.values; };
  EXPECT_THAT(cropped({0, -2, 4, 4}), ElementsAre(20, 140, 20, 140));
  EXPECT_THAT(cropped({0.25, 0, 2, 2}), ElementsAre(10, 50, 10, 50));
  EXPECT_THAT(cropped({2, 5, 4, 4}), ElementsAre(140, 200, 140, 200));
  EXPECT_EQ(shrink({Volume<uint8_t>({2, 40, 160, 3})}, 20).pixels.shape, (Shape{2, 10, 40, 3}));
}

// Calls visit(label, clip, silhouettes) for each clip.
template <class Visit>
void for_each_weizmann_clip(const Visit& visit) {
  const Dataset silhouettes = read_dataset(get_real_data_path("weizmann-masks"));
  for (const Sample& sample : read_dataset(get_real_data_path("weizmann")).samples) {
    const auto truth = std::ranges::find(silhouettes.samples, sample.path.stem(),
                                         [](const Sample& s) { return s.path.stem(); });
    visit(sample.label, read_clip(sample.path, {}), read_clip(truth->path, {}).pixels);
  }
}

TEST(tracking, weizmann_silhouettes) {
  SKIP_WITHOUT_REAL_DATA("weizmann-masks");
  std::vector<double> overlaps;
  std::vector<double> contained;
  for_each_weizmann_clip([&](const std::string& label, const Clip& clip,
                             const Volume<uint8_t>& truth) {
    const bool is_translating =
        label == "walk" || label == "run" || label == "side" || label == "skip" || label == "jump";
    const Volume<uint8_t> masks =
        is_translating ? segment(clip.pixels, estimate_segmentation_weights(clip.pixels)).masks()
                       : Volume<uint8_t>();
    const Track track = track_actor(clip);
    int height = 0;
    for (int t = 0; t < truth.shape.frames; ++t) {
      const cv::Mat person = wrap_frame(truth, t) > 127;
      const Box& box = track.boxes[t];
      const cv::Rect inside = cv::Rect(cv::Rect2d(box.left, box.top, box.width, box.height)) &
                              cv::Rect({}, person.size());
      contained.push_back(cv::countNonZero(person(inside)) >= 0.9 * cv::countNonZero(person) ? 1
                                                                                             : 0);
      height = std::max(height, cv::boundingRect(person).height);
      if (is_translating) overlaps.push_back(compute_iou(wrap_frame(masks, t), person));
    }
    EXPECT_LE(track.boxes[0].height, 2 * height);
  });
  RecordProperty("mean_iou", std::to_string(cv::mean(overlaps)[0]));
  RecordProperty("frames_contained", std::to_string(cv::mean(contained)[0]));
  EXPECT_GE(cv::mean(overlaps)[0], 0.86);
  EXPECT_GE(cv::mean(contained)[0], 0.95);
}

}  // namespace
}  // namespace spikemotion
