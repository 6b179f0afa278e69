#include "spikemotion/dataset/logos.h"

#include <cmath>
#include <format>
#include <numbers>
#include <opencv2/imgproc.hpp>
#if CV_VERSION_MAJOR >= 5
#include <opencv2/geometry.hpp>
#endif

#include "spikemotion/core/random.h"

namespace spikemotion {
namespace {

constexpr int kSide = 64;

enum class Distortion { kNone, kMirror, kWarp };

// A flag on a pole with a dot beside it, which no rotation maps to its mirror image.
cv::Mat draw_logo() {
  cv::Mat logo(kSide, kSide, CV_8U, 190);
  const std::vector<cv::Point> flag = {{20, 52}, {20, 12}, {46, 20}, {20, 30}};
  cv::polylines(logo, flag, false, 50, 3, cv::LINE_AA);
  cv::circle(logo, {39, 44}, 5, 50, cv::FILLED, cv::LINE_AA);
  return logo;
}

Clip render_logo(const cv::Mat& logo, Distortion distortion, Random random) {
  constexpr double kMiddle = (kSide - 1) / 2.0;
  const cv::Matx23d rotation = cv::getRotationMatrix2D_({}, random.uniform(-20, 20), 1);
  const double zoom = random.uniform(0.85, 1.15);
  const double phase = random.uniform(0, 2 * std::numbers::pi);
  cv::Mat_<cv::Vec2f> sources(kSide, kSide);
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x) {
      cv::Vec2d source = rotation * cv::Vec3d(x - kMiddle, y - kMiddle, 0) / zoom;
      if (distortion == Distortion::kMirror) source[0] = -source[0];
      if (distortion == Distortion::kWarp) {
        source += 6 * cv::Vec2d(std::sin(source[1] / 7 + phase), std::cos(source[0] / 7 + phase));
      }
      sources(y, x) = source + cv::Vec2d(kMiddle, kMiddle);
    }
  }
  Clip clip{Volume<uint8_t>({1, kSide, kSide, 1})};
  cv::remap(logo, cv::Mat(kSide, kSide, CV_8U, clip.pixels.values.data()), sources, {},
            cv::INTER_LINEAR, cv::BORDER_REPLICATE);
  for (uint8_t& pixel : clip.pixels.values) {
    pixel = cv::saturate_cast<uint8_t>(random.normal(pixel, 8));
  }
  return clip;
}

}  // namespace

Dataset generate_logos(int count, uint64_t seed) {
  const cv::Mat logo = draw_logo();
  Dataset dataset{"generated logos"};
  for (int i = 0; i < 2 * count; ++i) {
    const Distortion distortion =
        i < count ? Distortion::kNone : (i % 2 == 0 ? Distortion::kMirror : Distortion::kWarp);
    const std::string label = i < count ? "logo" : "altered";
    dataset.samples.push_back({.path = std::format("{} {}", label, i % count + 1),
                               .label = label,
                               .clip = std::make_shared<const Clip>(render_logo(
                                   logo, distortion, Random(seed).fork("logos").fork(i)))});
  }
  return dataset;
}

}  // namespace spikemotion
