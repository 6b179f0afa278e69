#pragma once

#include <optional>
#include <vector>

#include "selection/head_trainer.h"

namespace spikemotion {

/// What a head's settings gave on training clips that were held out in turn.
struct ValidationResult {
  /// The Brier score of each held-out clip, weighted so that all classes count alike.
  std::vector<double> losses;
  std::vector<int> labels;
  /// The mean over the classes.
  double accuracy = 0;
  ScoreCorrection correction;
  double sharpness = 1;
  double novelty_threshold = INFINITY;

  /// The classes that could be validated; one with a single clip cannot.
  int count_classes() const;
  /// The mean over those classes.
  double compute_loss() const;

  /// Whether the loss is significantly lower, overall or in one class.
  bool is_better_than(const ValidationResult& other, std::optional<int> only_class = {}) const;
};

ValidationResult validate_candidate(const HeadTrainer& trainer, const HeadSettings& settings);

}  // namespace spikemotion
