#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "spikemotion/core/error.h"
#include "spikemotion/core/parallel.h"
#include "spikemotion/model/timeline_scores.h"

namespace spikemotion {
namespace {

struct Annotation {
  const Sample* sample;
  bool is_selected;
  bool is_ambiguous;
  TimeRange times;
};

// Each stored frame's start, and then the last frame's end.
std::vector<double> read_frame_times(const Sample& source, const Monitor& monitor) {
  // Only the times matter.
  const Sampling smallest{.size = 8, .fast = true};
  std::vector<double> times;
  double rate = 0;
  if (get_input_type(source) == InputType::kVideo && !source.clip && !source.recording) {
    FrameStream stream(source.path, smallest, source.get_read_options(), monitor);
    while (const std::optional<TimedFrame> frame = stream.read_frame())
      times.push_back(frame->time);
    rate = stream.rate();
  } else {
    std::visit(
        [&](const auto& recording) {
          if constexpr (requires { recording.times; }) times = recording.times;
          if constexpr (requires { recording.rate; }) rate = recording.rate;
          if (rate == 0) fail("{}: events have no frames; use start_time", source.path.string());
          const long count = times.empty() ? std::lround(get_duration(recording) * rate) : 0;
          for (long i = 0; i < count; ++i) times.push_back(static_cast<double>(i) / rate);
        },
        load_recording(source, smallest, monitor));
  }
  times.push_back(times.empty() ? 0 : times.back() + 1 / rate);
  return times;
}

void resolve_times(std::span<Annotation> annotations, const Sample& source,
                   const Monitor& monitor) {
  std::vector<double> frame_times;
  for (auto& [sample, is_selected, is_ambiguous, times] : annotations) {
    times = sample->times;
    if (const auto [first, last] = sample->range; sample->range != FrameRange()) {
      if (frame_times.empty()) frame_times = read_frame_times(source, monitor);
      const int frame_count = static_cast<int>(frame_times.size()) - 1;
      if (first < 1 || first > frame_count) {
        fail("{}: expected a start within {} frames, got {}", source.path.string(), frame_count,
             first);
      }
      times = {frame_times[first - 1],
               frame_times[last == 0 ? frame_count : std::min(last, frame_count)]};
    }
    // Frame numbers and their times in milliseconds must give the same model.
    times = {std::round(times.start * 1e3) / 1e3, std::round(times.end * 1e3) / 1e3};
  }
  std::ranges::stable_sort(annotations, {}, [](const Annotation& a) { return a.times.start; });
}

std::vector<Segment> list_expected_segments(std::span<const Annotation> annotations,
                                            bool is_partly_annotated) {
  std::vector<Segment> segments;
  const auto append = [&](double start, double end, const std::string& label) {
    if (start >= end) return;
    if (!segments.empty() && segments.back().end == start && segments.back().label == label) {
      segments.back().end = end;
    } else {
      segments.push_back({start, end, label, 1});
    }
  };
  double time = 0;
  // Whether the time after the latest annotation is known to have no action.
  std::optional<bool> is_known;
  for (const auto& [sample, is_selected, is_ambiguous, times] : annotations) {
    const bool is_next_known =
        !is_partly_annotated && (is_ambiguous ? is_known.value_or(true) : is_selected);
    const double middle = is_known ? (time + times.start) / 2 : time;
    if (is_known.value_or(false)) append(time, middle, kNoAction);
    if (is_next_known) append(std::max(time, middle), times.start, kNoAction);
    if (is_selected) append(std::max(time, times.start), times.end, sample->label);
    time = std::max(time, times.end);
    is_known = is_next_known;
  }
  if (is_known.value_or(false)) append(time, INFINITY, kNoAction);
  return segments;
}

}  // namespace

std::vector<RecordingTimeline> collect_annotations(const Dataset& dataset,
                                                   std::span<const size_t> samples,
                                                   const Monitor& monitor) {
  const auto get_key = [](const Sample& sample) {
    return std::tuple(sample.path.native(), sample.clip.get(), sample.recording.get());
  };
  std::vector<RecordingTimeline> timelines;
  std::map<decltype(get_key(Sample())), size_t> indices;
  for (const size_t i : samples) {
    if (!indices.emplace(get_key(dataset.samples[i]), timelines.size()).second) continue;
    Sample& source = timelines.emplace_back(dataset.samples[i]).source;
    source.label.clear();
    source.range = {};
    source.times = {};
  }
  std::vector<std::vector<Annotation>> annotations(timelines.size());
  const auto add_annotation = [&](const Sample& sample, bool is_selected, bool is_ambiguous) {
    if (const auto found = indices.find(get_key(sample)); found != indices.end()) {
      annotations[found->second].push_back({&sample, is_selected, is_ambiguous});
    }
  };
  const std::set<size_t> selected(std::from_range, samples);
  for (const auto& [i, sample] : std::views::enumerate(dataset.samples)) {
    add_annotation(sample, selected.contains(i), false);
  }
  for (const Sample& sample : dataset.ambiguous_intervals) add_annotation(sample, false, true);
  parallel_for(timelines.size(), [&](size_t i) {
    resolve_times(annotations[i], timelines[i].source, monitor);
    timelines[i].expected = list_expected_segments(annotations[i], dataset.is_partly_annotated);
  });
  return timelines;
}

}  // namespace spikemotion
