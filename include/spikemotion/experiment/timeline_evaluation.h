#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "spikemotion/experiment/evaluation.h"
#include "spikemotion/model/timeline_scores.h"

namespace spikemotion {

struct TimelineEvaluation {
  /// Unset if a given model was scored.
  std::optional<Protocol> protocol;
  size_t fold_count = 0;
  Recipe recipe;
  uint64_t seed = 1;
  /// The accuracies are means over the runs; `classes` is from the first run.
  TimelineScores scores;
  /// The tested recordings of the first run.
  std::vector<RecordingTimeline> timelines;
};

/// Scores whole held-out recordings against their annotations. A single recording is divided into
/// stretches. Reads `protocol`, `folds`, `runs`, `seed` and `only_fold` of the options.
TimelineEvaluation evaluate_timeline(Workspace& workspace, const Recipe& recipe,
                                     const EvaluationOptions& options);

/// Scores a trained model on the dataset's test split or, if it has none, on all recordings.
TimelineEvaluation evaluate_timeline(Workspace& workspace, const Model& model);

// The same with trainings that the caller runs, in any process that has the dataset.

struct TimelineJob {
  Fold fold;
  uint64_t seed = 1;
};

/// For each recording of the fold's test samples, in the order of collect_annotations().
struct TimelineJobResult {
  std::vector<std::vector<Segment>> expected;
  std::vector<std::vector<Segment>> predicted;
};

std::vector<TimelineJobResult> run_timeline_jobs(Workspace& workspace, const Recipe& recipe,
                                                 std::span<const TimelineJob> jobs);

/// Gives what run_timeline_jobs() gives.
using TimelineRunner =
    std::function<std::vector<TimelineJobResult>(const Recipe&, std::span<const TimelineJob>)>;

/// Calls `runner` once.
TimelineEvaluation evaluate_timeline_with(const TimelineRunner& runner, const Dataset& dataset,
                                          const Recipe& recipe, const EvaluationOptions& options,
                                          const Monitor& monitor = {});

}  // namespace spikemotion
