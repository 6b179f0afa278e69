#include "scenes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <opencv2/core/hal/hal.hpp>
#include <opencv2/imgproc.hpp>

#include "disjoint_sets.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/indices.h"
#include "spikemotion/core/parallel.h"
#include "spikemotion/core/random.h"

namespace spikemotion {
namespace {

constexpr int kThumbnailSide = 48;
constexpr int kColorLevels = 6;
constexpr int kColorBins = kColorLevels * kColorLevels * kColorLevels;
constexpr int kLayoutSide = 8;
constexpr float kLayoutWeight = 0.3F;
constexpr float kMaxSceneDistance = 0.5F;

// The square root of a colour histogram, which survives a pan, then the coarse layout of
// brightness.
using SceneDescriptor = std::array<float, kColorBins + kLayoutSide * kLayoutSide>;

// Spreads one pixel over the eight nearest bins of luma and amplified chroma.
void add_to_histogram(const cv::Vec3f& rgb, SceneDescriptor& descriptor) {
  const float luma = rgb.dot({0.299F, 0.587F, 0.114F});
  cv::Vec3f position(luma, 128 + 1.7F * (rgb[2] - luma), 128 + 2.1F * (rgb[0] - luma));
  for (float& value : position.val)
    value = std::clamp(value / 255, 0.0F, 0.999F) * (kColorLevels - 1);
  for (int corner = 0; corner < 8; ++corner) {
    int bin = 0;
    float weight = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const int level = static_cast<int>(position[axis]) + ((corner >> axis) & 1);
      bin = bin * kColorLevels + level;
      weight *= 1 - std::abs(position[axis] - static_cast<float>(level));
    }
    descriptor[bin] += weight;
  }
}

bool is_uncut_video(const Sample& sample) {
  if (sample.range != FrameRange() || sample.times != TimeRange()) return false;
  if (const Clip* clip =
          sample.clip ? sample.clip.get() : std::get_if<Clip>(sample.recording.get())) {
    return clip->pixels.shape.frames > 1;
  }
  return !sample.recording && !sample.path.empty() && !has_image_extension(sample.path) &&
         (has_video_extension(sample.path) || !has_recording_extension(sample.path));
}

std::optional<SceneDescriptor> compute_scene_descriptor(const Sample& sample) {
  Volume<uint8_t> frame;
  try {
    frame = std::get<Clip>(
                load_recording(
                    sample, {.frames = 1, .size = 2 * kThumbnailSide, .color = true, .fast = true}))
                .pixels;
  } catch (const InputError&) {
    // Training reports it, together with the other unreadable files.
    return std::nullopt;
  }
  cv::Mat image(frame.shape.height, frame.shape.width, CV_8UC(frame.shape.channels),
                frame.values.data());
  cv::resize(image, image, {kThumbnailSide, kThumbnailSide}, 0, 0, cv::INTER_AREA);
  if (image.channels() == 1) cv::cvtColor(image, image, cv::COLOR_GRAY2RGB);
  const cv::Mat_<cv::Vec3f> pixels = image;

  SceneDescriptor descriptor{};
  cv::Mat histogram(1, kColorBins, CV_32F, descriptor.data());
  for (const cv::Vec3f& rgb : pixels) add_to_histogram(rgb, descriptor);
  cv::sqrt(histogram / static_cast<double>(pixels.total()), histogram);

  cv::Mat layout(kLayoutSide, kLayoutSide, CV_32F, &descriptor[kColorBins]);
  cv::Mat brightness;
  cv::transform(pixels, brightness, cv::Matx13f::all(1.0F / 3));
  cv::resize(brightness, layout, layout.size(), 0, 0, cv::INTER_AREA);
  layout -= cv::mean(layout);
  // A blank frame, as at the start of a fade, identifies no scene.
  if (cv::norm(layout) < kLayoutSide) return std::nullopt;
  layout *= kLayoutWeight / cv::norm(layout);
  return descriptor;
}

// Visits the pairs that are likely to be near: all pairs of a small set, or else those that share
// a leaf of one of a few random projection trees, which takes O(n log n).
class NearPairSearch {
 public:
  using Visitor = std::function<void(size_t first, size_t second, float squared_distance)>;

  NearPairSearch(const std::vector<SceneDescriptor>& descriptors, size_t count)
      : descriptors_(descriptors),
        leaf_size_(
            std::max<size_t>(kMinLeafSize, kMaxExhaustivePairs / std::max<size_t>(count, 1))),
        keys_(descriptors.size()) {}

  void visit_pairs(std::vector<size_t> items, const Visitor& visit) {
    const int tree_count = items.size() <= leaf_size_ ? 1 : 3;
    for (int tree = 0; tree < tree_count; ++tree) visit_subtree(items, visit);
  }

 private:
  static constexpr size_t kMinLeafSize = 128;
  static constexpr size_t kMaxExhaustivePairs = 4'000'000;

  float compute_squared_distance(size_t first, size_t second) const {
    return cv::hal::normL2Sqr_(descriptors_[first].data(), descriptors_[second].data(),
                               std::tuple_size_v<SceneDescriptor>);
  }

  void visit_subtree(std::span<size_t> items, const Visitor& visit) {
    if (items.size() <= leaf_size_) {
      for (size_t i = 1; i < items.size(); ++i) {
        for (const size_t other : items.first(i)) {
          visit(other, items[i], compute_squared_distance(other, items[i]));
        }
      }
      return;
    }
    const size_t left = items[random_.uniform_index(items.size())];
    const size_t right = items[random_.uniform_index(items.size())];
    for (const size_t i : items) {
      keys_[i] = compute_squared_distance(i, left) - compute_squared_distance(i, right);
    }
    std::ranges::stable_sort(items, {}, [&](size_t i) { return keys_[i]; });
    visit_subtree(items.first(items.size() / 2), visit);
    visit_subtree(items.subspan(items.size() / 2), visit);
  }

  const std::vector<SceneDescriptor>& descriptors_;
  size_t leaf_size_;
  std::vector<float> keys_;
  Random random_{1};
};

}  // namespace

std::vector<size_t> cluster_scenes(std::span<const Sample* const> samples, const Monitor& monitor) {
  DisjointSets scenes{make_indices(samples.size())};
  std::vector<size_t> videos = scenes.parents;
  std::erase_if(videos, [&](size_t i) { return !is_uncut_video(*samples[i]); });
  if (videos.size() < 2) return scenes.parents;

  // Threads work on whole clips; OpenCV's own pool would ignore the thread limit.
  cv::setNumThreads(0);
  std::vector<SceneDescriptor> descriptors(samples.size());
  std::vector<uint8_t> has_descriptor(samples.size());
  Progress progress(monitor, "comparing scenes", videos.size());
  parallel_for(videos.size(), [&](size_t n) {
    const std::optional<SceneDescriptor> descriptor = compute_scene_descriptor(*samples[videos[n]]);
    has_descriptor[videos[n]] = descriptor.has_value();
    if (descriptor) descriptors[videos[n]] = *descriptor;
    progress.advance();
  });
  std::erase_if(videos, [&](size_t i) { return has_descriptor[i] == 0; });

  NearPairSearch search(descriptors, videos.size());
  std::vector<float> limits(samples.size(), kMaxSceneDistance * kMaxSceneDistance);
  search.visit_pairs(videos, [&](size_t first, size_t second, float squared_distance) {
    if (samples[first]->label == samples[second]->label) return;
    for (const size_t i : {first, second}) limits[i] = std::min(limits[i], squared_distance);
  });
  std::map<std::string_view, std::vector<size_t>> videos_by_label;
  for (const size_t i : videos) videos_by_label[samples[i]->label].push_back(i);
  for (const auto& [label, members] : videos_by_label) {
    search.visit_pairs(members, [&](size_t first, size_t second, float squared_distance) {
      if (squared_distance < std::min(limits[first], limits[second])) scenes.merge(first, second);
    });
  }
  return scenes.find_roots();
}

}  // namespace spikemotion
