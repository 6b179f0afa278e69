#include "box_smoothing.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace spikemotion {
namespace {

// Includes a margin for raised arms and a jump.
constexpr double kBoxPerHeight = 1.4;
constexpr double kMinHeight = 6;
// The box follows a walk, but not the sway of a step or the rise of a jump.
constexpr double kHorizontalSigmaSeconds = 0.25;
constexpr double kVerticalSigmaSeconds = 1;

// Interpolates `values`, given at `detected_frames`, linearly, and holds them at both ends.
std::vector<double> interpolate_gaps(const std::vector<double>& values,
                                     const std::vector<int>& detected_frames, size_t frames) {
  std::vector<double> path(frames, values.back());
  std::fill_n(path.begin(), detected_frames.front(), values.front());
  for (size_t i = 0; i + 1 < detected_frames.size(); ++i) {
    for (int t = detected_frames[i]; t < detected_frames[i + 1]; ++t) {
      path[t] =
          std::lerp(values[i], values[i + 1],
                    1.0 * (t - detected_frames[i]) / (detected_frames[i + 1] - detected_frames[i]));
    }
  }
  return path;
}

// A Gaussian-weighted mean around each frame. With `fit_line` it is a local linear fit, which does
// not lag at the ends of a clip.
std::vector<double> smooth_path(const std::vector<double>& path, double sigma, bool fit_line) {
  sigma = std::clamp(sigma, 0.5, 100.0);
  const int radius = static_cast<int>(std::ceil(3 * sigma));
  std::vector<double> weights;
  for (int d = 0; d <= radius; ++d) weights.push_back(std::exp(-d * d / (2 * sigma * sigma)));
  const auto frames = static_cast<int>(path.size());
  std::vector<double> result;
  for (int t = 0; t < frames; ++t) {
    cv::Matx22d moments;
    cv::Vec2d sums;
    for (int d = -std::min(radius, t); d <= std::min(radius, frames - 1 - t); ++d) {
      const cv::Vec2d terms(1, d);
      moments += weights[std::abs(d)] * (terms * terms.t());
      sums += weights[std::abs(d)] * path[t + d] * terms;
    }
    result.push_back(fit_line && frames > 2 ? (moments.inv() * sums)[0] : sums[0] / moments(0, 0));
  }
  return result;
}

}  // namespace

std::vector<Box> fit_smooth_boxes(const std::vector<Detection>& detections, int width,
                                  double rate) {
  // The scene may be empty for most of a clip, and noise is then the main component.
  std::vector<double> areas(detections.size());
  std::ranges::transform(detections, areas.begin(), &Detection::area);
  const double min_area = std::max(kMinHeight, 0.25 * compute_quantile(areas, 0.95));
  std::vector<int> detected_frames;
  std::vector<double> centres;
  std::vector<double> feet;
  std::vector<double> heights;
  std::vector<double> unclipped_heights;
  for (int t = 0; t < std::ssize(detections); ++t) {
    const Detection& detection = detections[t];
    if (detection.area < min_area) continue;
    detected_frames.push_back(t);
    centres.push_back(detection.centre);
    feet.push_back(detection.feet);
    heights.push_back(detection.height);
    if (detection.bounds.x > 0 && detection.bounds.br().x < width) {
      unclipped_heights.push_back(detection.height);
    }
  }
  // A high quantile gives the standing height of an actor who bends or sits.
  const double height =
      compute_quantile(unclipped_heights.empty() ? heights : unclipped_heights, 0.85);
  if (detected_frames.size() < 2 || height < kMinHeight) return {};

  if (compute_quantile(centres, 0.95) - compute_quantile(centres, 0.05) < 0.3 * height) {
    std::ranges::fill(centres, compute_quantile(centres, 0.5));
    std::ranges::fill(feet, compute_quantile(feet, 0.75));
  }
  centres = smooth_path(interpolate_gaps(centres, detected_frames, detections.size()),
                        kHorizontalSigmaSeconds * rate, true);
  feet = smooth_path(interpolate_gaps(feet, detected_frames, detections.size()),
                     kVerticalSigmaSeconds * rate, false);
  const double side = kBoxPerHeight * height;
  std::vector<Box> boxes;
  boxes.reserve(detections.size());
  for (const auto [centre, bottom] : std::views::zip(centres, feet)) {
    // The upper margin is larger, for raised hands and jumps.
    boxes.push_back({centre - side / 2, bottom - 0.55 * height - side / 2, side, side});
  }
  return boxes;
}

}  // namespace spikemotion
