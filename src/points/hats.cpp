#include "spikemotion/points/hats.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <opencv2/core.hpp>

namespace spikemotion {
namespace {

std::vector<float> make_gaussian_profile(double sigma, int radius) {
  std::vector<float> profile;
  double sum = 0;
  for (int x = -radius; x <= radius; ++x) {
    const double value = std::abs(x) > 4 * sigma ? 0 : std::exp(-x * x / (2 * sigma * sigma));
    sum += profile.emplace_back(value);
  }
  for (float& value : profile) value = static_cast<float>(value / sum);
  return profile;
}

// Filters vertically at the hat's neurons, and transposes the result for the other axis.
cv::Mat filter_and_transpose(const cv::Mat& image, const Hat& hat,
                             const std::vector<float>& profile) {
  cv::Mat sums = cv::Mat::zeros(hat.count_neurons(image.rows), image.cols, CV_32F);
  const int length = image.cols;
  for (int neuron = 0; neuron < sums.rows; ++neuron) {
    float* __restrict sum = sums.ptr<float>(neuron);
    float weight = 0;
    for (int offset = -hat.radius; offset <= hat.radius; ++offset) {
      // Rows beyond a border replicate it, so their weights are summed onto the border row.
      const int y = hat.pixel(neuron) + offset;
      weight += profile[offset + hat.radius];
      if (weight == 0 || (offset < hat.radius && (y < 0 || y >= image.rows - 1))) continue;
      const auto* row = image.ptr<float>(std::min(y, image.rows - 1));
      for (int x = 0; x < length; ++x) sum[x] += weight * row[x];
      weight = 0;
    }
  }
  return sums.t();
}

}  // namespace

Hat::Hat(int scale)
    : stride(1 << scale),
      radius(4 * stride),
      profiles{make_gaussian_profile(0.5 * stride, radius),
               make_gaussian_profile(1.5 * stride, radius)} {
  const auto overlap = [&](int a, int b) {
    return std::pow(
        std::inner_product(profiles[a].begin(), profiles[a].end(), profiles[b].begin(), 0.0), 2);
  };
  gain = static_cast<float>(1 / std::sqrt(overlap(0, 0) - 2 * overlap(0, 1) + overlap(1, 1)));
}

float Hat::at(int dy, int dx) const {
  if (std::abs(dy) > radius || std::abs(dx) > radius) return 0;
  return gain * (profiles[0][dy + radius] * profiles[0][dx + radius] -
                 profiles[1][dy + radius] * profiles[1][dx + radius]);
}

Retina::Retina(int height, int width, int scales) : height_(height), width_(width) {
  for (int scale = 0; scale < std::min(scales, kMaxScales); ++scale) {
    const Hat hat(scale);
    const Level level{hat, hat.count_neurons(height), hat.count_neurons(width), size_};
    if (level.rows == 0 || level.columns == 0) break;
    size_ += static_cast<size_t>(level.rows) * level.columns;
    levels_.push_back(level);
  }
}

std::vector<float> Retina::respond(std::span<const float> image) const {
  const cv::Mat input(height_, width_, CV_32F, const_cast<float*>(image.data()));
  std::vector<float> responses(size_);
  for (const Level& level : levels_) {
    const auto blurred = [&](const std::vector<float>& profile) {
      return filter_and_transpose(filter_and_transpose(input, level.hat, profile), level.hat,
                                  profile);
    };
    const cv::Mat centre = blurred(level.hat.profiles[0]);
    const cv::Mat surround = blurred(level.hat.profiles[1]);
    std::transform(centre.ptr<float>(), centre.ptr<float>() + centre.total(), surround.ptr<float>(),
                   &responses[level.begin],
                   [gain = level.hat.gain](float a, float b) { return gain * (a - b); });
  }
  return responses;
}

}  // namespace spikemotion
