#include "spikemotion/vision/conditioning.h"
#include "spikemotion/vision/opencv_view.h"
#include "support/support.h"
#include "support/toy_data.h"

namespace spikemotion {
namespace {

Clip select_clip_frames(const Clip& clip, const std::vector<int>& frames) {
  Clip result{Volume<uint8_t>({0, clip.pixels.shape.height, clip.pixels.shape.width, 1})};
  for (const int t : frames) result.pixels.values.append_range(clip.pixels.frame(t));
  result.pixels.shape.frames = static_cast<int>(frames.size());
  return result;
}

void expect_same_conditioning(const Clip& distorted, const Clip& clean) {
  const Volume<uint8_t> actual = condition_clip(distorted).pixels;
  const Volume<uint8_t> expected = condition_clip(clean).pixels;
  ASSERT_EQ(expected.shape, clean.pixels.shape);
  ASSERT_EQ(actual.shape, expected.shape);
  EXPECT_LE(cv::norm(actual.values, expected.values, cv::NORM_INF), 5);
}

TEST(conditioning, equalizes_fade) {
  const Clip clean = make_sliding_texture(1, 0, 12);
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): a view modifies it.
  Clip faded = clean;
  for (int t = 0; t < 12; ++t) wrap_frame(faded.pixels, t) *= 0.45 + 0.05 * t;
  expect_same_conditioning(faded, clean);
}

TEST(conditioning, drops_repeated_frames) {
  const Clip clean = make_sliding_texture(1, 0, 6);
  expect_same_conditioning(select_clip_frames(clean, {0, 0, 1, 1, 2, 2, 2, 3, 4, 4, 5, 5}), clean);
}

TEST(conditioning, drops_blank_and_flashed_frames) {
  const Clip clean = make_sliding_texture(1, 0, 12);
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): a view modifies it.
  Clip distorted = clean;
  wrap_frame(distorted.pixels, 0) = 0;
  wrap_frame(distorted.pixels, 6) += 120;
  expect_same_conditioning(distorted, select_clip_frames(clean, {1, 2, 3, 4, 5, 7, 8, 9, 10, 11}));
}

TEST(conditioning, flat_clip) {
  EXPECT_EQ(condition_clip({Volume<uint8_t>({5, 6, 7, 3}, 90)}).pixels,
            Volume<uint8_t>({1, 6, 7, 3}));
}

TEST(zoom, area_and_aspect_ratio) {
  const auto zoom_flat_clip = [](int height, int width) {
    const Clip result = zoom_clip({Volume<uint8_t>({2, height, width, 1}, 77)}, 20, 2);
    EXPECT_THAT(result.pixels.values, ::testing::Each(77));
    return result.pixels.shape;
  };
  EXPECT_EQ(zoom_flat_clip(101, 404), (Shape{2, 10, 40, 1}));
  EXPECT_EQ(zoom_flat_clip(16, 16), (Shape{2, 20, 20, 1}));
  EXPECT_EQ(zoom_flat_clip(3, 5), (Shape{2, 6, 10, 1}));
  EXPECT_EQ(zoom_flat_clip(1, 10000), (Shape{2, 1, 2000, 1}));
  EXPECT_EQ(zoom_flat_clip(10000, 1), (Shape{2, 2000, 1, 1}));
}

TEST(zoom, no_aliasing) {
  Clip stripes{Volume<uint8_t>({1, 110, 110, 1})};
  for (size_t i = 0; i < stripes.pixels.values.size(); i += 2) stripes.pixels.values[i] = 200;
  EXPECT_THAT(zoom_clip(stripes, 20, 2).pixels.values, ::testing::Each(100));
}

}  // namespace
}  // namespace spikemotion
