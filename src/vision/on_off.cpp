#include "spikemotion/vision/on_off.h"

#include <algorithm>
#include <opencv2/imgproc.hpp>

#include "spikemotion/core/error.h"
#include "spikemotion/vision/opencv_view.h"

namespace spikemotion {
namespace {

// The two Gaussians round differently on a flat region, by less than this fraction of its level.
constexpr double kRoundingNoise = 1e-6;

cv::Mat apply_gaussian(const cv::Mat& frame, int size, double sigma) {
  cv::Mat smooth;
  cv::GaussianBlur(frame, smooth, {size, size}, sigma, sigma, cv::BORDER_REPLICATE);
  return smooth;
}

void split_signs(const float* values, size_t count, float floor, float* __restrict pairs) {
  for (size_t i = 0; i < count; ++i) {
    pairs[2 * i] = values[i] > floor ? values[i] : 0;
    pairs[2 * i + 1] = -values[i] > floor ? -values[i] : 0;
  }
}

void squash_responses(Volume<float>& responses) {
  double sum = 0;
  double count = 0;
  for (int t = 0; t < responses.shape.frames; ++t) {
    const cv::Mat frame = wrap_frame(responses, t).reshape(1);
    sum += cv::sum(frame)[0];
    count += cv::countNonZero(frame);
  }
  if (count == 0) return;
  const auto mean = static_cast<float>(sum / count);
  for (float& value : responses.values) value /= value + mean;
}

}  // namespace

Volume<float> on_off(const Volume<float>& frames, const OnOffSettings& settings, bool is_signed) {
  if (settings.size < 1 || settings.size % 2 == 0) {
    fail("the on/off filter's size must be odd and positive, not {}", settings.size);
  }
  Shape shape = frames.shape;
  const bool splits = settings.enabled || is_signed;
  if (splits) shape.channels *= 2;
  Volume<float> responses(shape);
  for (int t = 0; t < shape.frames && shape.size() > 0; ++t) {
    cv::Mat frame = wrap_frame(frames, t);
    if (settings.blur > 0) frame = apply_gaussian(frame, 0, settings.blur);
    const double noise = kRoundingNoise * cv::norm(frame, cv::NORM_INF);
    const auto floor = static_cast<float>(std::max(settings.cutoff, noise));
    if (settings.enabled) {
      cv::Mat center = apply_gaussian(frame, settings.size, settings.center_sigma);
      center -= apply_gaussian(frame, settings.size, settings.surround_sigma);
      frame = center;
    }
    if (splits) {
      split_signs(frame.ptr<float>(), frames.shape.frame_size(), floor, responses.frame(t).data());
    } else {
      cv::threshold(frame, wrap_frame(responses, t), floor, 0, cv::THRESH_TOZERO);
    }
  }
  if (settings.squash) squash_responses(responses);
  return responses;
}

}  // namespace spikemotion
