#include "spikemotion/vision/motion.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "spikemotion/vision/flow.h"
#include "spikemotion/vision/opencv_view.h"

namespace spikemotion {
namespace {

// The gradients along x and y of the mean of frames t and t + 1.
void compute_mean_gradients(const Volume<uint8_t>& grey, int t, cv::Mat& along_x,
                            cv::Mat& along_y) {
  cv::Mat sum;
  cv::add(wrap_frame(grey, t), wrap_frame(grey, t + 1), sum, cv::noArray(), CV_32F);
  cv::Sobel(sum, along_x, CV_32F, 1, 0, 3, 1.0 / 16, 0, cv::BORDER_REPLICATE);
  cv::Sobel(sum, along_y, CV_32F, 0, 1, 3, 1.0 / 16, 0, cv::BORDER_REPLICATE);
}

// A latency-coded detector fires with the later, and so the weaker, of its two inputs.
float compute_coincidence(float a, float b) {
  return std::max(0.0F, std::min(a, b)) + std::max(0.0F, -std::max(a, b));
}

// Adds the detectors whose inputs lie `before` and `after` pixels from their own.
void add_detectors(const float* earlier, const float* later, int before, int after, int count,
                   float* __restrict sums) {
  for (int i = 0; i < count; ++i) {
    sums[i] += compute_coincidence(earlier[i - before], later[i + after]) -
               compute_coincidence(earlier[i + after], later[i - before]);
  }
}

}  // namespace

Volume<float> compute_frame_change(const Volume<uint8_t>& pixels) {
  Volume<float> change(get_frame_pair_shape(pixels.shape, pixels.shape.channels));
  for (int t = 0; t + 1 < pixels.shape.frames; ++t) {
    cv::subtract(wrap_frame(pixels, t + 1), wrap_frame(pixels, t), wrap_frame(change, t),
                 cv::noArray(), CV_32F);
  }
  return change;
}

Volume<float> compute_local_flow(const Volume<uint8_t>& grey) {
  constexpr float kGain = 50;
  // A squared gradient, in grey levels a pixel, below which noise would pass for motion.
  constexpr float kDamping = 10;
  const Volume<float> change = compute_frame_change(grey);
  Volume<float> flow(get_frame_pair_shape(grey.shape, 2));
  cv::Mat gx;
  cv::Mat gy;
  std::array<cv::Mat, 5> windows;
  for (int t = 0; t + 1 < grey.shape.frames; ++t) {
    compute_mean_gradients(grey, t, gx, gy);
    const cv::Mat gt = wrap_frame(change, t);
    const auto window = [&](size_t i, const cv::Mat& a, const cv::Mat& b) {
      cv::multiply(a, b, windows[i]);
      cv::GaussianBlur(windows[i], windows[i], {5, 5}, 0);
      return windows[i].ptr<float>();
    };
    const float* xx = window(0, gx, gx);
    const float* xy = window(1, gx, gy);
    const float* yy = window(2, gy, gy);
    const float* xt = window(3, gx, gt);
    const float* yt = window(4, gy, gt);
    float* __restrict out = flow.frame(t).data();
    for (size_t i = 0, count = gt.total(); i < count; ++i) {
      const float a = xx[i] + kDamping;
      const float c = yy[i] + kDamping;
      const float scale = kGain / (a * c - xy[i] * xy[i]);
      out[2 * i] = (xy[i] * yt[i] - c * xt[i]) * scale;
      out[2 * i + 1] = (xy[i] * xt[i] - a * yt[i]) * scale;
    }
  }
  return flow;
}

Volume<float> detect_coincidences(const Volume<uint8_t>& grey) {
  // In grey levels.
  constexpr float kSmallestEvent = 3;
  Volume<float> events = compute_frame_change(grey);
  for (float& event : events.values) event = std::abs(event) > kSmallestEvent ? event : 0;
  Volume<float> output(get_frame_pair_shape(events.shape, 2));
  const int width = grey.shape.width;
  for (int t = 0; t + 1 < events.shape.frames; ++t) {
    std::array<cv::Mat, 2> axes = {cv::Mat::zeros(grey.shape.height, width, CV_32F),
                                   cv::Mat::zeros(grey.shape.height, width, CV_32F)};
    for (int y = 1; y + 1 < grey.shape.height && width > 2; ++y) {
      for (int axis = 0; axis < 2; ++axis) {
        const int pitch = axis == 0 ? 1 : width;
        // One and two pixels a frame. Both neighbours count, so that mirroring is exact.
        for (const auto& [before, after] : {std::pair(0, 1), {1, 0}, {1, 1}}) {
          add_detectors(&events.at(t, y, 1), &events.at(t + 1, y, 1), before * pitch, after * pitch,
                        width - 2, axes[axis].ptr<float>(y, 1));
        }
      }
    }
    for (cv::Mat& sums : axes) cv::GaussianBlur(sums, sums, {5, 5}, 1);
    cv::merge(axes.data(), axes.size(), wrap_frame(output, t));
  }
  return output;
}

}  // namespace spikemotion
