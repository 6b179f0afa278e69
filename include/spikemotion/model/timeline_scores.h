#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "spikemotion/model/timeline.h"

namespace spikemotion {

/// A whole recording with its annotations, its predicted segments, or both.
struct RecordingTimeline {
  Sample source;
  /// In order of time, including kNoAction. Time that no segment covers is not scored.
  std::vector<Segment> expected;
  std::vector<Segment> predicted;
};

/// Groups `samples` by recording, and fills in `source` and `expected`. Unannotated time belongs to
/// the nearest annotation, so it is left out where that is not among `samples`. The last segment
/// may end at infinity.
std::vector<RecordingTimeline> collect_annotations(const Dataset& dataset,
                                                   std::span<const size_t> samples,
                                                   const Monitor& monitor = {});

struct ClassScores {
  double expected_seconds = 0;
  double predicted_seconds = 0;
  double matched_seconds = 0;
  /// All 0 for kNoAction.
  size_t expected_bouts = 0;
  size_t predicted_bouts = 0;
  size_t matched_bouts = 0;

  double compute_frame_f1() const;
};

struct TimelineScores : TimelineAccuracy {
  std::map<std::string, ClassScores> classes;
};

/// Pools all recordings. kUnknownLabel counts as kNoAction. Two bouts match at an intersection over
/// union of 0.5 or more.
TimelineScores score_timelines(std::span<const RecordingTimeline> timelines);

/// One label in one recording.
struct BoutSummary {
  std::string label;
  size_t bout_count = 0;
  double total_seconds = 0;
  /// Unset without a bout.
  std::optional<double> mean_seconds;
  std::optional<double> first_start;
};

/// One for each of `classes`, and then for each other label in `segments`.
std::vector<BoutSummary> summarize_bouts(std::span<const Segment> segments,
                                         std::span<const std::string> classes);

}  // namespace spikemotion
