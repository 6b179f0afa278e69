#include "spikemotion/vision/resample.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "spikemotion/core/error.h"
#include "spikemotion/core/parallel.h"
#include "spikemotion/vision/opencv_view.h"

namespace spikemotion {
namespace {

Volume<uint8_t> allocate_frames(const Shape& shape) {
  constexpr size_t kMaxBytes = size_t{1} << 31;
  if (shape.size() > kMaxBytes) {
    fail("a view of {} frames of {}x{} exceeds the limit of {} bytes; reduce view_size",
         shape.frames, shape.width, shape.height, kMaxBytes);
  }
  return Volume<uint8_t>(shape);
}

// For each output pixel along one axis, `count` source pixels and their weights.
struct Taps {
  int count = 0;
  std::vector<int> sources;
  std::vector<float> weights;

  Taps(double begin, double length, int pixels, int limit) {
    const double step = length / pixels;
    // A window of one pixel interpolates linearly, as upscaling requires.
    const double window = std::max(step, 1.0);
    count = static_cast<int>(std::ceil(window)) + 1;
    for (int i = 0; i < pixels; ++i) {
      const double low = begin + (i + 0.5) * step - window / 2;
      for (int tap = 0; tap < count; ++tap) {
        const double source = std::floor(low) + tap;
        const double covered = std::min(source + 1, low + window) - std::max(source, low);
        sources.push_back(static_cast<int>(std::clamp(source, 0.0, limit - 1.0)));
        weights.push_back(static_cast<float>(std::max(covered, 0.0) / window));
      }
    }
  }
};

// Resamples vertically, so that the sums over full rows vectorise.
template <class T>
cv::Mat blend_rows(const cv::Mat& image, const Taps& taps, int first_row) {
  const int rows = static_cast<int>(taps.sources.size()) / taps.count;
  const int length = image.cols * image.channels();
  cv::Mat result = cv::Mat::zeros(rows, image.cols, CV_32FC(image.channels()));
  for (size_t tap = 0; tap < taps.sources.size(); ++tap) {
    const float weight = taps.weights[tap];
    if (weight == 0) continue;
    const T* source = image.ptr<T>(taps.sources[tap] - first_row);
    float* __restrict sum = result.ptr<float>(static_cast<int>(tap) / taps.count);
    for (int i = 0; i < length; ++i) sum[i] += weight * static_cast<float>(source[i]);
  }
  return result;
}

int get_crop_side(const Track& track, int size) {
  return size > 0 ? size : std::max(1, static_cast<int>(std::lround(track.boxes.front().width)));
}

}  // namespace

Volume<uint8_t> resample(const Volume<uint8_t>& frames, std::span<const Box> boxes, int width,
                         int height) {
  Volume<uint8_t> result =
      allocate_frames({frames.shape.frames, height, width, frames.shape.channels});
  parallel_for(frames.shape.frames, [&](size_t t) {
    const Taps horizontal(boxes[t].left, boxes[t].width, width, frames.shape.width);
    const Taps vertical(boxes[t].top, boxes[t].height, height, frames.shape.height);
    const int left = horizontal.sources.front();
    const cv::Mat strip =
        wrap_frame(frames, static_cast<int>(t)).colRange(left, horizontal.sources.back() + 1);
    cv::Mat transposed;
    cv::transpose(blend_rows<uint8_t>(strip, vertical, 0), transposed);
    blend_rows<float>(transposed, horizontal, left).convertTo(transposed, CV_8U);
    cv::transpose(transposed, wrap_frame(result, static_cast<int>(t)));
  });
  return result;
}

Volume<uint8_t> slice_frames(const Volume<uint8_t>& frames, int first, int count) {
  Volume<uint8_t> result({count, frames.shape.height, frames.shape.width, frames.shape.channels});
  std::copy_n(frames.frame(first).data(), result.values.size(), result.values.begin());
  return result;
}

int get_spread_index(int i, int count, int total) {
  return static_cast<int>(std::lround(i * (total - 1.0) / std::max(count - 1, 1)));
}

Volume<uint8_t> spread_frames(const Volume<uint8_t>& frames, int count) {
  Volume<uint8_t> result =
      allocate_frames({count, frames.shape.height, frames.shape.width, frames.shape.channels});
  for (int t = 0; t < count; ++t) {
    std::ranges::copy(frames.frame(get_spread_index(t, count, frames.shape.frames)),
                      result.frame(t).begin());
  }
  return result;
}

Clip shrink(const Clip& clip, int size) {
  const Shape& shape = clip.pixels.shape;
  const double scale = size / std::sqrt(1.0 * shape.width * shape.height);
  if (size == 0 || scale >= 1) return clip;
  const std::vector<Box> full_frames(shape.frames, {0, 0, 1.0 * shape.width, 1.0 * shape.height});
  const auto scaled = [&](int side) { return std::max(1, static_cast<int>(side * scale + 1e-6)); };
  return {resample(clip.pixels, full_frames, scaled(shape.width), scaled(shape.height)), clip.rate};
}

Clip crop(const Clip& clip, const Track& track, int size) {
  if (!track.found) return shrink(clip, size);
  const int side = get_crop_side(track, size);
  return {resample(clip.pixels, track.boxes, side, side), clip.rate};
}

Volume<uint8_t> crop_masks(const Track& track, int size) {
  if (!track.found) return {};
  const double scale_x = track.masks.shape.width / track.region.width;
  const double scale_y = track.masks.shape.height / track.region.height;
  std::vector<Box> boxes = track.boxes;
  for (Box& box : boxes) {
    box = {(box.left - track.region.left) * scale_x, (box.top - track.region.top) * scale_y,
           box.width * scale_x, box.height * scale_y};
  }
  const int side = get_crop_side(track, size);
  return resample(track.masks, boxes, side, side);
}

}  // namespace spikemotion
