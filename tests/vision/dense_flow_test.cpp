#include <opencv2/imgproc.hpp>

#include "spikemotion/vision/dense_flow.h"
#include "spikemotion/vision/opencv_view.h"
#include "support/support.h"

namespace spikemotion {
namespace {

cv::Mat make_noise_texture(int side, uint64_t seed) {
  cv::Mat coarse(side / 4, side / 4, CV_8U);
  cv::RNG(seed).fill(coarse, cv::RNG::UNIFORM, 0, 256);
  cv::Mat texture;
  cv::resize(coarse, texture, {side, side}, 0, 0, cv::INTER_CUBIC);
  return texture;
}

TEST(dense_flow, removes_camera_motion) {
  const cv::Mat scene = make_noise_texture(160, 1);
  const cv::Mat actor = make_noise_texture(32, 2);
  for (const auto& [pan, zoom] : {std::pair(0, 1.0), {3, 1.0}, {-2, 1.02}}) {
    SCOPED_TRACE(std::format("pan {}, zoom {}", pan, zoom));
    Volume<uint8_t> frames({2, 112, 112, 1});
    for (const int t : {0, 1}) {
      // The actor moves 2 pixels down in the scene.
      cv::Mat image = scene.clone();
      actor.copyTo(image(cv::Rect(64, 63 + 2 * t, 32, 32)));
      const double scale = t == 0 ? 1 : zoom;
      const cv::Matx23d camera(scale, 0, 56 - 80 * scale + pan * t, 0, scale, 56 - 80 * scale);
      cv::warpAffine(image, wrap_frame(frames, t), camera, {112, 112});
    }
    const Volume<float> flow = subtract_camera_motion(compute_dense_flow(frames));
    ASSERT_EQ(flow.shape, (Shape{1, 112, 112, 2}));
    const cv::Mat field = wrap_frame(flow, 0);
    const cv::Scalar actor_flow = cv::mean(field(cv::Rect(48, 48, 16, 16)));
    EXPECT_NEAR(actor_flow[0], 0, 0.3);
    EXPECT_NEAR(actor_flow[1], 2, 0.4);
    for (const cv::Rect band : {cv::Rect(8, 8, 96, 16), cv::Rect(8, 8, 16, 96)}) {
      EXPECT_LT(cv::norm(field(band), cv::NORM_L1) / band.area(), 0.3);
    }
  }
}

TEST(dense_flow, small_frames) {
  for (const Shape shape : {Shape{1, 20, 20, 1}, {3, 1, 1, 1}, {2, 8, 500, 1}, {2, 500, 8, 1}}) {
    const Volume<float> flow =
        subtract_camera_motion(compute_dense_flow(Volume<uint8_t>(shape, 100)));
    EXPECT_EQ(flow.shape, (Shape{std::max(1, shape.frames - 1), shape.height, shape.width, 2}));
    EXPECT_THAT(flow.values, ::testing::Each(::testing::FloatNear(0, 1e-3)));
  }
}

TEST(dense_flow, gradient_of_plane) {
  Volume<float> planes({1, 3, 4, 2});
  Volume<uint8_t> grey({1, 3, 4, 1});
  for (int i = 0; i < 12; ++i) {
    planes.values[2 * i + 1] = grey.values[i] =
        static_cast<uint8_t>(50 + 2 * (i % 4) - 6 * (i / 4));
  }
  const Volume<float> gradient = compute_gradient(grey);
  EXPECT_EQ(gradient.at(0, 1, 1, 0), 2);
  EXPECT_EQ(gradient.at(0, 1, 1, 1), -6);
  EXPECT_EQ(gradient.at(0, 2, 3, 0), 1) << "borders are replicated";
  EXPECT_EQ(compute_gradient(planes, 1), gradient);
  EXPECT_THAT(compute_gradient(planes, 0).values, ::testing::Each(0));
}

}  // namespace
}  // namespace spikemotion
