#include "annotations.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>

#include "spikemotion/core/error.h"
#include "spikemotion/core/text.h"

namespace spikemotion {
namespace {

// A shorter remainder beside shared time is the annotator's imprecision, and may contain no frame.
constexpr double kMinRemainderSeconds = 0.1;

// Extends the earliest of overlapping `samples` over the others, which become empty.
void merge_same_class_overlaps(std::vector<Sample*> samples) {
  const auto get_key = [](const Sample* sample) {
    return std::tie(sample->label, sample->subject, sample->split);
  };
  std::ranges::stable_sort(samples, {}, [&](const Sample* sample) {
    return std::pair(get_key(sample), sample->times.start);
  });
  Sample* current = nullptr;
  for (Sample* sample : samples) {
    if (current && get_key(current) == get_key(sample) &&
        sample->times.start < current->times.end) {
      current->times.end = std::max(current->times.end, sample->times.end);
      sample->times.end = sample->times.start;
    } else {
      current = sample;
    }
  }
}

// Sorted and disjoint.
std::vector<TimeRange> find_shared_intervals(const std::vector<Sample*>& samples) {
  std::map<double, std::vector<std::pair<std::string_view, int>>> changes;
  for (const Sample* sample : samples) {
    changes[sample->times.start].emplace_back(sample->label, 1);
    changes[sample->times.end].emplace_back(sample->label, -1);
  }
  std::vector<TimeRange> shared;
  std::map<std::string_view, int> active_counts;
  for (const auto& [time, deltas] : changes) {
    const bool was_shared = active_counts.size() > 1;
    for (const auto& [label, delta] : deltas) {
      active_counts[label] += delta;
      if (active_counts[label] == 0) active_counts.erase(label);
    }
    if (was_shared) {
      shared.back().end = time;
    } else if (active_counts.size() > 1) {
      shared.push_back({.start = time});
    }
  }
  return shared;
}

// Appends the parts of `sample` outside `shared` to `dataset`.
void append_remainders(const Sample& sample, const std::vector<TimeRange>& shared,
                       Dataset& dataset) {
  const auto append = [&](TimeRange times) {
    if (times.end <= times.start) return;
    if (times == sample.times || times.end - times.start >= kMinRemainderSeconds) {
      dataset.samples.emplace_back(sample).times = times;
    } else {
      dataset.ambiguous_intervals.push_back({.path = sample.path, .times = times});
    }
  };
  double start = sample.times.start;
  for (auto next = std::ranges::upper_bound(shared, start, {}, &TimeRange::end);
       next != shared.end() && next->start < sample.times.end; ++next) {
    append({start, next->start});
    start = next->end;
  }
  append({start, sample.times.end});
}

bool has_frame_at(const std::filesystem::path& path, double seconds) {
  try {
    read_recording(path, {.frames = 1, .size = 8}, {.times = {seconds, seconds + 1}});
    return true;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

void resolve_annotations(Dataset& dataset, const Monitor& monitor) {
  std::vector<Sample> annotations = std::exchange(dataset.samples, {});
  const size_t point_count = std::erase_if(
      annotations, [](const Sample& sample) { return sample.times.start == sample.times.end; });
  dataset.is_annotated = std::ranges::any_of(
      annotations, [](const Sample& sample) { return sample.times != TimeRange(); });

  std::map<std::string_view, std::vector<Sample*>> samples_by_file;
  for (Sample& sample : annotations) samples_by_file[sample.path.native()].push_back(&sample);
  std::map<std::string_view, std::vector<TimeRange>> shared_by_file;
  for (const auto& [path, samples] : samples_by_file) {
    merge_same_class_overlaps(samples);
    for (const TimeRange& times : shared_by_file[path] = find_shared_intervals(samples)) {
      dataset.ambiguous_intervals.push_back({.path = path, .times = times});
    }
  }
  for (const Sample& sample : annotations) {
    append_remainders(sample, shared_by_file.at(sample.path.native()), dataset);
  }

  std::vector<std::string> removed;
  if (point_count > 0) {
    removed.push_back(std::format("{} point events, which have no duration", point_count));
  }
  if (!dataset.ambiguous_intervals.empty()) {
    double seconds = 0;
    for (const Sample& shared : dataset.ambiguous_intervals) {
      seconds += shared.times.end - shared.times.start;
    }
    const Sample& first = dataset.ambiguous_intervals.front();
    removed.push_back(std::format("{:.6g} s that two classes share, first in {} at {:.6g} s",
                                  seconds, first.path.string(), first.times.start));
  }
  if (removed.empty()) return;
  const std::string message =
      escape_unprintable(std::format("{}: left out {}", dataset.name, join(removed, ", and ")));
  if (dataset.samples.empty()) fail("{}; no annotation remains", message);
  monitor.warn(message);
}

void reject_seconds_as_frames(const Dataset& dataset) {
  constexpr size_t kMaxProbedFiles = 5;
  std::vector<int> lengths;
  std::map<std::filesystem::path, double> last_ends;
  for (const Sample& sample : dataset.samples) {
    if (sample.range.last == 0) continue;
    lengths.push_back(sample.range.last - sample.range.first + 1);
    last_ends[sample.path] = std::max<double>(last_ends[sample.path], sample.range.last);
  }
  if (lengths.empty()) return;
  const auto median = lengths.begin() + std::ssize(lengths) / 2;
  std::ranges::nth_element(lengths, median);
  // Single frames are still images. A dataset of trimmed clips may take only the first frames.
  const bool is_short = *median > 1 && *median < (dataset.is_annotated ? 25 : 8);
  if (!is_short && (!dataset.is_annotated || *median == 1)) return;

  // Read as frames, seconds cover only the first few percent of a file. Ranges of a plausible
  // length are rejected only if, read as seconds, they also reach the second half of each file.
  const auto fits_as_seconds = [&](const auto& entry) {
    const auto& [path, last_end] = entry;
    return has_frame_at(path, std::max(last_end - 2, last_end / 2)) &&
           (is_short || !has_frame_at(path, 2 * last_end));
  };
  if (std::ranges::all_of(last_ends | std::views::take(kMaxProbedFiles), fits_as_seconds)) {
    fail(
        "{}: start and end are frame numbers, but these look like seconds: the median range has "
        "{} frames, and all ranges lie at the very beginning of their files. Rename the columns to "
        "start_time and end_time for seconds, or to start_frame and end_frame for frames",
        dataset.name, *median);
  }
}

}  // namespace spikemotion
