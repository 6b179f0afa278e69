#include "spikemotion/model/timeline.h"

#include <algorithm>

#include "timeline/segment_builder.h"

namespace spikemotion {
namespace {

bool is_mostly_still(const Sample& clip, const Model& model) {
  const Monitor monitor;
  ptrdiff_t balance = 0;
  open_frame_source(clip, model.network.recipe, model.clip_seconds, monitor)
      ->read_marked_frames([&](const TimelineFrame& frame) {
        if (!frame.is_gap) balance += frame.is_still ? 1 : -1;
      });
  return balance > 0;
}

}  // namespace

void label_timeline(const Model& model, const Sample& source, const SegmentCallback& on_segment,
                    const Monitor& monitor) {
  const auto frames = open_frame_source(source, model.network.recipe, model.clip_seconds, monitor);
  const WindowClassifier classifier(model, source.path);
  SegmentBuilder builder(model.classes, model.timeline, frames->get_rate(), on_segment);
  split_windows(*frames, {model.clip_seconds, model.timeline.overlap, frames->get_rate()},
                !model.timeline.still_classes.empty(),
                [&](const Window& window, const std::function<Recording()>& read_window) {
                  builder.add_window(window, window.is_idle ? std::vector<double>()
                                                            : classifier.compute_votes(
                                                                  read_window(), window.is_still));
                });
  builder.finish();
}

void label_timeline(const Model& model, const std::filesystem::path& path,
                    const SegmentCallback& on_segment, const Monitor& monitor) {
  label_timeline(model, Sample{path}, on_segment, monitor);
}

std::vector<int> find_still_classes(const Model& model, const Dataset& dataset,
                                    std::span<const size_t> samples) {
  constexpr size_t kClipsPerClass = 3;
  std::vector<int> classes;
  if (get_input_type(dataset.samples[samples.front()]) != InputType::kVideo) return classes;
  for (const auto& [index, name] : std::views::enumerate(model.classes)) {
    auto clips = samples |
                 std::views::filter([&](size_t i) { return dataset.samples[i].label == name; }) |
                 std::views::take(kClipsPerClass);
    if (std::ranges::all_of(clips,
                            [&](size_t i) { return is_mostly_still(dataset.samples[i], model); })) {
      classes.push_back(static_cast<int>(index));
    }
  }
  return classes;
}

}  // namespace spikemotion
