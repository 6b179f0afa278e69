#include "rank_order_data.h"

#include <algorithm>

#include "spikemotion/core/error.h"
#include "spikemotion/core/parallel.h"
#include "spikemotion/dataset/directory_contents.h"
#include "spikemotion/dataset/figures.h"
#include "spikemotion/experiment/rank_order.h"

namespace spikemotion {
namespace {

constexpr int kTakeCount = 20;
// Long enough for a whole stride at any phase, and wide enough to walk it without turning.
constexpr Scene kScene{.width = 200, .seconds = 2.6};

void flip_to_face_right(Figure& figure) {
  const Shape& shape = figure.clip.pixels.shape;
  if (figure.joints.at(shape.frames - 1, 0, 0) > figure.joints.at(0, 0, 0)) return;
  std::vector<uint8_t>& pixels = figure.clip.pixels.values;
  for (auto row = pixels.begin(); row != pixels.end(); row += shape.width) {
    std::reverse(row, row + shape.width);
  }
  for (size_t x = 0; x < figure.joints.values.size(); x += 2) {
    figure.joints.values[x] = static_cast<float>(shape.width - 1) - figure.joints.values[x];
  }
}

}  // namespace

Gaits generate_gaits(uint64_t seed) {
  constexpr size_t kClipCount = size_t{2} * kTakeCount;
  Gaits gaits{{"generated walks and marches", std::vector<Sample>(kClipCount)},
              std::vector<PoseSequence>(kClipCount)};
  parallel_for(kClipCount, [&](size_t i) {
    const std::string action = i < kTakeCount ? "walk" : "march";
    // The paper has one actor; one for each clip keeps a test clip's actor out of training.
    Figure figure = render_figure(action, static_cast<int>(i) + 1, 1, kScene, seed);
    flip_to_face_right(figure);
    gaits.joints[i] = parse_joints(joints_csv(figure.joints, figure.clip.rate), action);
    gaits.videos.samples[i] = {.path = std::format("{} {}", action, i % kTakeCount + 1),
                               .label = action,
                               .clip = std::make_shared<const Clip>(std::move(figure.clip))};
  });
  return gaits;
}

Dataset read_image_directories(const std::filesystem::path& first,
                               const std::filesystem::path& second, const Monitor& monitor) {
  Dataset dataset{std::format("{} and {}", first.string(), second.string())};
  if (std::error_code ignored_error; std::filesystem::equivalent(first, second, ignored_error)) {
    fail("{}: the two classes are the same directory", dataset.name);
  }
  for (const std::filesystem::path& directory : {first, second}) {
    const DirectoryContents contents = list_directory(directory);
    if (!contents.error.empty()) fail("{}: cannot read: {}", directory.string(), contents.error);
    if (contents.images.empty())
      fail("{}: there is no image in this directory", directory.string());
    if (const size_t skipped_count =
            contents.videos.size() + contents.folders.size() + contents.others.size();
        skipped_count > 0) {
      monitor.warn(std::format("{}: left out what is not an image: {} of its entries",
                               directory.string(), skipped_count));
    }
    for (const std::filesystem::path& image : contents.images) {
      dataset.samples.push_back({image, directory.string()});
    }
  }
  return dataset;
}

}  // namespace spikemotion
