#include "workload.h"

#include "snn/cpu/targets.h"

// After the choice of targets.
#include <hwy/targets.h>

#include <algorithm>
#include <opencv2/imgproc.hpp>

namespace spikemotion {
namespace {

/// Detail at every scale, with more contrast at the larger ones, as in a photograph.
cv::Mat make_texture(cv::Size size, cv::RNG& random) {
  cv::Mat sum(size, CV_32F, cv::Scalar(128));
  for (int scale = 2; scale <= 32; scale *= 2) {
    cv::Mat coarse(size / scale + cv::Size(2, 2), CV_32F);
    random.fill(coarse, cv::RNG::NORMAL, 0, 4 * std::sqrt(scale));
    cv::Mat fine;
    cv::resize(coarse, fine, size, 0, 0, cv::INTER_CUBIC);
    sum += fine;
  }
  return sum;
}

cv::Mat blur_image(const cv::Mat& image, double sigma) {
  cv::Mat result;
  cv::GaussianBlur(image, result, {7, 7}, sigma, sigma, cv::BORDER_REPLICATE);
  return result;
}

Layer train_layer(const Matrix& patches, Layer layer, int filters, const StdpSettings& settings) {
  Random random(2);
  randomize(layer, filters, 5, 1, random);
  train_stdp(layer, patches, 100, settings);
  round_weights(layer);
  return layer;
}

}  // namespace

Volume<float> make_textured_scene(Shape shape, double active_fraction) {
  cv::RNG random(1);
  Volume<float> responses(shape);
  for (int channel = 0; channel < shape.channels; channel += 2) {
    const cv::Mat scene = make_texture({shape.width + shape.frames, shape.height}, random);
    for (int frame = 0; frame < shape.frames; ++frame) {
      cv::Mat image(shape.height, shape.width, CV_32F);
      random.fill(image, cv::RNG::NORMAL, 0, 3);
      image += scene.colRange(frame, frame + shape.width);
      const cv::Mat contrast = blur_image(image, 1) - blur_image(image, 4);
      for (int y = 0; y < shape.height; ++y) {
        for (int x = 0; x < shape.width; ++x) {
          const float value = contrast.at<float>(y, x);
          responses.at(frame, y, x, channel + (value < 0 ? 1 : 0)) = std::abs(value);
        }
      }
    }
  }
  if (active_fraction < 1) {
    std::vector<float> ranked = responses.values;
    const auto cutoff = ranked.begin() + std::lround(ranked.size() * active_fraction / 2);
    std::ranges::nth_element(ranked, cutoff, std::greater());
    std::ranges::replace_if(responses.values, [&](float value) { return value <= *cutoff; }, 0);
  }
  return responses;
}

Matrix draw_patches(const Spikes& input, Extent kernel, PatchChoice choice, size_t count) {
  Random random(1);
  Matrix patches(count, kernel.count() * input.shape.channels);
  for (size_t i = 0; i < count; ++i) draw_patch(input, kernel, choice, random, patches.row(i));
  return patches;
}

Layer train_paper_layer(const Spikes& input, Extent kernel, int filters) {
  return train_layer(draw_patches(input, kernel, PatchChoice::kUniform, 9000),
                     {.kernel = kernel, .channels = input.shape.channels}, filters, {});
}

Layer train_inhibited_layer(const Spikes& input, Extent kernel, int filters) {
  return train_layer(draw_patches(input, kernel, PatchChoice::kByActivity, 40000),
                     {.kernel = kernel, .channels = input.shape.channels, .inhibition = true},
                     filters, {.threshold_rate = 0.3});
}

Volume<float> make_first_layer_output(Shape shape) {
  const Spikes input = latency_code(
      make_textured_scene({shape.frames, 2 * shape.height + 4, 2 * shape.width + 4, 2}));
  Activity ignored;
  const Spikes spikes =
      fire(train_paper_layer(input, {1, 5, 5}, shape.channels), input, {1, 2, 2}, ignored);
  Volume<float> responses = to_spike_times(spikes);
  for (float& value : responses.values) value = std::max(0.0F, 1 - value);
  return responses;
}

const char* select_target(bool avx2) {
  // Not DisableTargets(), which the next call of SupportedTargets() undoes in Highway 1.0.
  hwy::SetSupportedTargetsForTest(0);
  int64_t targets = hwy::SupportedTargets() & HWY_TARGETS;
  // Better targets have lower bits.
  if (avx2) targets &= ~(HWY_AVX2 - 1);
  hwy::SetSupportedTargetsForTest(targets);
  return hwy::TargetName(targets & -targets);
}

}  // namespace spikemotion
