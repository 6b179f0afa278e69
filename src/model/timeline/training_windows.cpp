#include "timeline/training_windows.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "spikemotion/core/parallel.h"

namespace spikemotion {
namespace {

const std::string* find_label(const std::vector<Segment>& segments, double time) {
  const auto found = std::ranges::upper_bound(segments, time, {}, &Segment::end);
  return found != segments.end() && found->start <= time ? &found->label : nullptr;
}

}  // namespace

TrainingRecordings::TrainingRecordings(Workspace& workspace, const Recipe& recipe,
                                       std::span<const size_t> samples, uint64_t seed)
    : workspace_(workspace),
      recipe_(recipe),
      seed_(seed),
      timelines_(collect_annotations(workspace.dataset(), samples, workspace.monitor())),
      rates_(timelines_.size()) {
  constexpr size_t kMinGroupCount = 3;
  std::map<std::string, int> groups;
  double total_seconds = 0;
  for (const auto& [index, timeline] : std::views::enumerate(timelines_)) {
    const Sample& source = timeline.source;
    const std::string& name = source.subject.empty() ? source.group : source.subject;
    group_indices_.push_back(
        groups.emplace(name.empty() ? std::format("\n{}", index) : name, groups.size())
            .first->second);
    for (const auto& [start, end, label, score] : timeline.expected) {
      if (!std::isfinite(end)) continue;
      total_seconds += end - start;
      if (label != kNoAction) bout_lengths_.push_back(end - start);
    }
  }
  if (bout_lengths_.empty()) {
    fail("{}: expected annotations with start_time and end_time, or start and end; got none",
         workspace.dataset().name);
  }
  std::ranges::sort(bout_lengths_);
  if (groups.size() < kMinGroupCount) {
    stretch_seconds_ =
        std::max(total_seconds / (2 * kTimelineFoldCount), 2 * get_bout_seconds(0.5));
  }
  // Parsing a pose table costs more than a pass over its windows.
  parallel_for(timelines_.size(), [&](size_t i) {
    Sample& source = timelines_[i].source;
    if (source.recording || get_input_type(source) != InputType::kPose) return;
    source.recording =
        std::make_shared<const Recording>(load_recording(source, {}, workspace.monitor()));
  });
}

double TrainingRecordings::get_bout_seconds(double fraction) const {
  return bout_lengths_[std::lround(fraction * static_cast<double>(bout_lengths_.size() - 1))];
}

int TrainingRecordings::find_fold(size_t recording, double time) const {
  const double stretch = stretch_seconds_ ? std::max(0.0, time) / *stretch_seconds_ : 0;
  return static_cast<int>(std::fmod(group_indices_[recording] + stretch, kTimelineFoldCount));
}

void TrainingRecordings::split_all(double window_seconds, const Callback& callback) {
  Progress progress(workspace_.monitor(), "reading recordings", timelines_.size());
  parallel_for(timelines_.size(), [&](size_t recording) {
    const auto& [source, expected, predicted] = timelines_[recording];
    const auto frames = open_frame_source(source, recipe_, window_seconds, workspace_.monitor());
    rates_[recording] = frames->get_rate();
    Random random = Random(seed_).fork("windows").fork(recording);
    size_t index = 0;
    double end = 0;
    split_windows(
        *frames, {window_seconds, TimelineSettings().overlap, frames->get_rate()}, true,
        [&](const Window& window, const std::function<Recording()>& read_window) {
          const double start = window.times.front();
          end = window.times.back();
          const double center = (start + end) / 2;
          callback({window, recording, find_label(expected, center), find_fold(recording, center),
                    find_fold(recording, start - window_seconds / 2),
                    find_fold(recording, end + window_seconds / 2), random.bits()},
                   index++, read_window);
        });
    for (const Segment& segment : expected) {
      if (segment.label == kNoAction || segment.start < end) continue;
      fail("{}: expected annotations within its {:g} s, got '{}' at {:g} s", source.path.string(),
           end, segment.label, segment.start);
    }
    progress.advance();
  });
}

}  // namespace spikemotion
