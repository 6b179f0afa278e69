#include "spikemotion/vision/background.h"

#include <algorithm>

namespace spikemotion {

// Finds each pixel's median one bit at a time by counting, which vectorises; selection does not.
Volume<uint8_t> compute_temporal_median(const Volume<uint8_t>& frames) {
  const size_t size = frames.shape.frame_size();
  const int stride = frames.shape.frames / 255 + 1;
  const int half = (frames.shape.frames + stride - 1) / stride / 2;
  Volume<uint8_t> median({1, frames.shape.height, frames.shape.width, frames.shape.channels});
  std::vector<uint8_t> below(size);
  for (int bit = 128; bit > 0; bit /= 2) {
    uint8_t* __restrict candidate = median.values.data();
    uint8_t* __restrict count = below.data();
    for (size_t i = 0; i < size; ++i) candidate[i] += bit;
    std::fill_n(count, size, 0);
    for (int t = 0; t < frames.shape.frames; t += stride) {
      const uint8_t* pixels = frames.frame(t).data();
      for (size_t i = 0; i < size; ++i) count[i] += pixels[i] < candidate[i] ? 1 : 0;
    }
    for (size_t i = 0; i < size; ++i) candidate[i] -= count[i] > half ? bit : 0;
  }
  return median;
}

Clip subtract_median_background(const Clip& clip) {
  const Volume<uint8_t> median = compute_temporal_median(clip.pixels);
  Clip result = clip;
  for (int t = 0; t < clip.pixels.shape.frames; ++t) {
    const std::span<uint8_t> frame = result.pixels.frame(t);
    std::ranges::transform(frame, median.values, frame.begin(), [](int pixel, int background) {
      return static_cast<uint8_t>(std::clamp(pixel - background + 128, 0, 255));
    });
  }
  return result;
}

}  // namespace spikemotion
