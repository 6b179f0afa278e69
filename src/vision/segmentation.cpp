#include "spikemotion/vision/segmentation.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "spikemotion/core/error.h"
#include "spikemotion/core/parallel.h"
#include "spikemotion/vision/background.h"

namespace spikemotion {
namespace {

constexpr float kBackgroundEpsilon = 1;
constexpr float kMaskEpsilon = 0.1F;
constexpr float kMinContrast = 20;

// Minimises sum (weight u^2 - 2 linear_term u) + penalty x sum sqrt(epsilon^2 + |grad u|^2) over an
// image u. Each step is a Jacobi iteration on a quadratic majorant, so the objective never rises.
class TotalVariationSolver {
 public:
  explicit TotalVariationSolver(const Shape& shape)
      : width_(shape.width),
        height_(shape.height),
        stride_(width_ + 2),
        padded_(stride_ * (height_ + 2)),
        diffusivity_(padded_.size()) {}

  void step(std::span<float> image, const float* weight, const float* linear_term, float penalty,
            float epsilon) {
    pad(image);
    for (size_t y = 1; y <= height_; ++y) {
      const float* u = &padded_[y * stride_ + 1];
      float* __restrict diffusivity = &diffusivity_[y * stride_ + 1];
      for (size_t x = 0; x < width_; ++x) {
        const float dx = u[x + 1] - u[x];
        const float dy = u[x + stride_] - u[x];
        diffusivity[x] = penalty / (2 * std::sqrt(epsilon * epsilon + dx * dx + dy * dy));
      }
    }
    for (size_t y = 0; y < height_; ++y) {
      const size_t first = (y + 1) * stride_ + 1;
      relax_row(&padded_[first], &diffusivity_[first], weight + y * width_,
                linear_term + y * width_, &image[y * width_]);
    }
  }

 private:
  // Replicates the right and bottom borders, which only damps the step of the pixels there.
  void pad(std::span<const float> image) {
    for (size_t y = 0; y <= height_; ++y) {
      float* row = &padded_[(y + 1) * stride_ + 1];
      std::copy_n(&image[std::min(y, height_ - 1) * width_], width_, row);
      row[width_] = row[width_ - 1];
    }
  }

  void relax_row(const float* u, const float* diffusivity, const float* weight,
                 const float* linear_term, float* __restrict out) const {
    const float* above = u - stride_;
    const float* diffusivity_above = diffusivity - stride_;
    const float* left = u - 1;
    const float* diffusivity_left = diffusivity - 1;
    for (size_t x = 0; x < width_; ++x) {
      out[x] = (linear_term[x] + diffusivity[x] * (u[x + 1] + u[x + stride_]) +
                diffusivity_left[x] * left[x] + diffusivity_above[x] * above[x]) /
               (weight[x] + 2 * diffusivity[x] + diffusivity_left[x] + diffusivity_above[x]);
    }
  }

  size_t width_;
  size_t height_;
  size_t stride_;
  std::vector<float> padded_;
  std::vector<float> diffusivity_;
};

// `reinitialize` replaces `stillness` by the optimal mask without the outline penalty.
void update_mask(Segmentation& result, const Volume<uint8_t>& frames, int t,
                 const SegmentationWeights& weights, bool reinitialize, int steps) {
  const uint8_t* pixels = frames.frame(t).data();
  const float* background = result.background.values.data();
  const std::span<float> stillness = result.stillness.frame(t);
  const std::vector<float> linear_term(stillness.size(), weights.foreground);
  std::vector<float> weight(stillness.size());
  for (size_t i = 0; i < weight.size(); ++i) {
    const float error = background[i] - static_cast<float>(pixels[i]);
    weight[i] = linear_term[i] + error * error;
  }
  if (reinitialize) std::ranges::transform(linear_term, weight, stillness.begin(), std::divides());
  if (steps == 0) return;
  TotalVariationSolver solver(frames.shape);
  for (int step = 0; step < steps; ++step) {
    solver.step(stillness, weight.data(), linear_term.data(), weights.outline, kMaskEpsilon);
  }
}

void accumulate_background(std::span<const uint8_t> pixels, std::span<const float> stillness,
                           float* __restrict weight_sums, float* __restrict weighted_pixel_sums) {
  for (size_t i = 0; i < pixels.size(); ++i) {
    const float weight = stillness[i] * stillness[i];
    weight_sums[i] += weight;
    weighted_pixel_sums[i] += weight * static_cast<float>(pixels[i]);
  }
}

Volume<float> compute_median_image(const Volume<uint8_t>& frames) {
  Volume<float> image({1, frames.shape.height, frames.shape.width, 1});
  std::ranges::copy(compute_temporal_median(frames).values, image.values.begin());
  return image;
}

double compute_total_variation(const Volume<float>& images, double epsilon) {
  const Shape& shape = images.shape;
  double sum = 0;
  for (int t = 0; t < shape.frames; ++t) {
    for (int y = 0; y < shape.height; ++y) {
      for (int x = 0; x < shape.width; ++x) {
        const double value = images.at(t, y, x);
        sum += std::hypot(epsilon, images.at(t, y, std::min(x + 1, shape.width - 1)) - value,
                          images.at(t, std::min(y + 1, shape.height - 1), x) - value);
      }
    }
  }
  return sum;
}

void require_grey(const Shape& shape) {
  if (shape.channels != 1 || shape.size() == 0) {
    fail("segmentation: expected non-empty frames with 1 channel, got {} frames of {}x{} with {}",
         shape.frames, shape.width, shape.height, shape.channels);
  }
}

}  // namespace

SegmentationWeights estimate_segmentation_weights(const Volume<uint8_t>& frames) {
  // The median change from frame to frame is 0.95 sigma, regardless of motion in part of the image.
  const size_t next = frames.shape.frame_size();
  const size_t pairs = frames.values.size() - next;
  std::array<size_t, 256> changes{};
  size_t total = 0;
  for (size_t i = 0; i < pairs; i += 2 * (pairs / 20000) + 1, ++total) {
    ++changes[std::abs(frames.values[i] - frames.values[i + next])];
  }
  size_t median = 0;
  for (size_t cumulative_count = changes[0]; 2 * cumulative_count < total;)
    cumulative_count += changes[++median];
  const float sigma = std::max(static_cast<float>(median) / 0.95F, 1.0F);
  const float contrast = std::max(kMinContrast, 3 * sigma);
  return {contrast * contrast, contrast * contrast,
          2 * sigma * std::sqrt(static_cast<float>(frames.shape.frames))};
}

Volume<uint8_t> Segmentation::masks() const {
  Volume<uint8_t> result(stillness.shape);
  std::ranges::transform(stillness.values, result.values.begin(),
                         [](float still) -> uint8_t { return still < 0.5F ? 255 : 0; });
  return result;
}

Segmentation segment_against(const Volume<float>& background, const Volume<uint8_t>& frames,
                             const SegmentationWeights& weights, int iterations) {
  require_grey(frames.shape);
  if (background.shape != Shape{1, frames.shape.height, frames.shape.width, 1}) {
    fail("segmentation: expected frames of the background's size, {}x{}, got {}x{}",
         background.shape.width, background.shape.height, frames.shape.width, frames.shape.height);
  }
  Segmentation result{background, Volume<float>(frames.shape)};
  parallel_for(frames.shape.frames, [&](size_t t) {
    update_mask(result, frames, static_cast<int>(t), weights, true, iterations);
  });
  return result;
}

Segmentation segment(const Volume<uint8_t>& frames, const SegmentationWeights& weights,
                     int iterations) {
  require_grey(frames.shape);
  Segmentation result = segment_against(compute_median_image(frames), frames, weights, 0);
  TotalVariationSolver solver(frames.shape);
  for (int iteration = 0; iteration < iterations; ++iteration) {
    parallel_for(frames.shape.frames, [&](size_t t) {
      update_mask(result, frames, static_cast<int>(t), weights, false, 1);
    });
    std::vector<float> weight_sums(frames.shape.frame_size());
    std::vector<float> weighted_pixel_sums(weight_sums.size());
    for (int t = 0; t < frames.shape.frames; ++t) {
      accumulate_background(frames.frame(t), result.stillness.frame(t), weight_sums.data(),
                            weighted_pixel_sums.data());
    }
    solver.step(result.background.values, weight_sums.data(), weighted_pixel_sums.data(),
                weights.smoothness, kBackgroundEpsilon);
  }
  return result;
}

double compute_segmentation_energy(const Volume<uint8_t>& frames, const Segmentation& segmentation,
                                   const SegmentationWeights& weights) {
  const std::vector<float>& background = segmentation.background.values;
  double energy =
      weights.outline * compute_total_variation(segmentation.stillness, kMaskEpsilon) +
      weights.smoothness * compute_total_variation(segmentation.background, kBackgroundEpsilon);
  for (size_t i = 0; i < frames.values.size(); ++i) {
    const double still = segmentation.stillness.values[i];
    const double error = still * (background[i % background.size()] - 1.0 * frames.values[i]);
    energy += error * error + weights.foreground * (still - 1) * (still - 1);
  }
  return energy;
}

StreamSegmenter::StreamSegmenter(const SegmentationWeights& weights, double memory)
    : weights_(weights), decay_(static_cast<float>(1 - 1 / std::max(memory, 1.0))) {}

const Segmentation& StreamSegmenter::push(const Volume<uint8_t>& frame) {
  constexpr int kIterations = 4;
  require_grey(frame.shape);
  if (frame.shape.frames != 1)
    fail("StreamSegmenter::push: expected 1 frame, got {}", frame.shape.frames);
  if (weight_sums_.empty()) {
    current_.background = compute_median_image(frame);
    weight_sums_.resize(frame.values.size());
    weighted_pixel_sums_.resize(frame.values.size());
  }
  current_ = segment_against(current_.background, frame, weights_, kIterations);
  for (float& weight : weight_sums_) weight *= decay_;
  for (float& sum : weighted_pixel_sums_) sum *= decay_;
  accumulate_background(frame.values, current_.stillness.values, weight_sums_.data(),
                        weighted_pixel_sums_.data());
  TotalVariationSolver(frame.shape)
      .step(current_.background.values, weight_sums_.data(), weighted_pixel_sums_.data(),
            weights_.smoothness, kBackgroundEpsilon);
  return current_;
}

}  // namespace spikemotion
