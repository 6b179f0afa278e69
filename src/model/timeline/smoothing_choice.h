#pragma once

#include "timeline/training_windows.h"

namespace spikemotion {

struct ScoredWindow {
  const TrainingWindow* window;
  /// From a head that was not trained on the window's fold; empty if it is idle.
  std::vector<float> scores;
};

/// Consecutive windows of one recording.
using ScoredStretch = std::vector<ScoredWindow>;

/// Sets the smoothing, the shortest bout and the validation figures of model.timeline. Returns the
/// offsets of the `score_count` scores that go with them.
ScoreCorrection choose_smoothing(Model& model, const TrainingRecordings& recordings,
                                 std::span<const ScoredStretch> stretches, size_t score_count);

}  // namespace spikemotion
