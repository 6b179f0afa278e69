#include "spikemotion/vision/flow.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>
#include <opencv2/video/tracking.hpp>

#include "spikemotion/core/parallel.h"
#include "spikemotion/vision/opencv_view.h"

namespace spikemotion {

Volume<uint8_t> to_grey(const Volume<uint8_t>& pixels) {
  if (pixels.shape.channels == 1) return pixels;
  Volume<uint8_t> grey({pixels.shape.frames, pixels.shape.height, pixels.shape.width, 1});
  for (int t = 0; t < grey.shape.frames; ++t) {
    cv::cvtColor(wrap_frame(pixels, t), wrap_frame(grey, t), cv::COLOR_RGB2GRAY);
  }
  return grey;
}

Shape get_frame_pair_shape(Shape shape, int channels) {
  return {std::max(1, shape.frames - 1), shape.height, shape.width, channels};
}

Volume<float> compute_farneback_flow(const Volume<uint8_t>& pixels) {
  const Volume<uint8_t> grey = to_grey(pixels);
  Volume<float> flow(get_frame_pair_shape(grey.shape, 2));
  parallel_for(grey.shape.frames - 1, [&](size_t pair) {
    const int t = static_cast<int>(pair);
    // The method finds a faint flow at the borders of equal frames, which the image would scale
    // to full brightness. A short clip's repeated last frame gives such pairs.
    if (std::ranges::equal(grey.frame(t), grey.frame(t + 1))) return;
    cv::calcOpticalFlowFarneback(wrap_frame(grey, t), wrap_frame(grey, t + 1), wrap_frame(flow, t),
                                 /*pyr_scale=*/0.5, /*levels=*/3, /*winsize=*/15, /*iterations=*/3,
                                 /*poly_n=*/5, /*poly_sigma=*/1.2, /*flags=*/0);
  });
  return flow;
}

Volume<float> render_flow_image(const Volume<float>& flow) {
  Volume<float> image({flow.shape.frames, flow.shape.height, flow.shape.width, 3});
  for (int t = 0; t < flow.shape.frames; ++t) {
    std::vector<cv::Mat> xy;
    cv::split(wrap_frame(flow, t), xy);
    cv::Mat value;
    cv::Mat hue;
    cv::cartToPolar(xy[0], xy[1], value, hue, /*angleInDegrees=*/true);
    cv::normalize(value, value, 0, 255, cv::NORM_MINMAX);
    cv::Mat hsv;
    cv::merge(std::vector<cv::Mat>{hue, cv::Mat::ones(hue.size(), CV_32F), value}, hsv);
    cv::cvtColor(hsv, wrap_frame(image, t), cv::COLOR_HSV2RGB);
  }
  return image;
}

Volume<float> render_motion_grid(const Volume<float>& flow, int columns, double scale) {
  constexpr float kGain = 50;
  constexpr float kSmallestDisplacement = 0.5;
  const auto [frames, height, width, components] = flow.shape;
  columns = std::min(columns, frames);
  Volume<float> grid({1, (frames + columns - 1) / columns * height, columns * 4 * width, 1});
  for (int t = 0; t < frames; ++t) {
    for (int y = 0; y < height; ++y) {
      float* row = &grid.at(0, t / columns * height + y, t % columns * 4 * width);
      for (int x = 0; x < width; ++x) {
        for (int axis = 0; axis < components; ++axis) {
          const float displacement = flow.at(t, y, x, axis);
          if (std::abs(displacement) < kSmallestDisplacement) continue;
          const int direction = 2 * axis + (displacement > 0 ? 1 : 0);
          row[direction * width + x] = std::min(255.0F, kGain * std::abs(displacement));
        }
      }
    }
  }
  const auto scaled = [scale](int side) { return std::max(1, cvRound(side * scale)); };
  Volume<float> image({1, scaled(grid.shape.height), scaled(grid.shape.width), 1});
  const cv::Mat target = wrap_frame(image, 0);
  cv::resize(wrap_frame(grid, 0), target, target.size(), 0, 0, cv::INTER_AREA);
  return image;
}

}  // namespace spikemotion
