#include "selection/validator.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace spikemotion {
namespace {

std::vector<size_t> count_labels(std::span<const int> labels, int class_count) {
  std::vector<size_t> counts(class_count);
  for (const int label : labels) ++counts[label];
  return counts;
}

}  // namespace

int ValidationResult::count_classes() const {
  return static_cast<int>(std::set(labels.begin(), labels.end()).size());
}

double ValidationResult::compute_loss() const {
  return std::ranges::fold_left(losses, 0.0, std::plus()) / std::max(1, count_classes());
}

bool ValidationResult::is_better_than(const ValidationResult& other,
                                      std::optional<int> only_class) const {
  // Many settings are tried on few clips, so most small gains are noise.
  constexpr double kStandardErrors = 1.5;
  constexpr double kMinRelativeGain = 0.05;
  double gain = 0;
  double squares = 0;
  double other_total = 0;
  double count = 0;
  for (const auto [label, loss, other_loss] : std::views::zip(labels, losses, other.losses)) {
    if (only_class && label != *only_class) continue;
    ++count;
    gain += other_loss - loss;
    squares += (other_loss - loss) * (other_loss - loss);
    other_total += other_loss;
  }
  const double variance = squares - gain * gain / std::max(1.0, count);
  return gain > kStandardErrors * std::sqrt(std::max(variance, 0.0)) &&
         gain > kMinRelativeGain * other_total;
}

ValidationResult validate_candidate(const HeadTrainer& trainer, const HeadSettings& settings) {
  ValidationResult result;
  Matrix scores(0, trainer.count_classes());
  for (const auto& [fold, fold_scores] :
       std::views::zip(trainer.get_folds(), trainer.compute_fold_scores(settings))) {
    for (size_t i = 0; i < fold_scores.rows; ++i) {
      const int label = trainer.get_labels()[fold.test[i]];
      // A fold that never saw the clip's class says nothing about the settings.
      if (fold_scores.at(i, label) == kUnknownClass) continue;
      result.labels.push_back(label);
      scores.values.append_range(fold_scores.row(i));
      ++scores.rows;
    }
  }
  if (trainer.get_recipe().readout.rebalance) {
    result.correction = fit_size_correction(
        scores, result.labels, count_labels(trainer.get_labels(), trainer.count_classes()));
    result.correction.apply(scores);
  }
  result.sharpness = fit_sharpness(scores, result.labels);
  result.novelty_threshold = fit_novelty_threshold(scores);
  const std::vector<size_t> sizes = count_labels(result.labels, trainer.count_classes());
  for (const auto [i, label] : std::views::enumerate(result.labels)) {
    std::vector<double> errors = compute_probabilities(scores.row(i), result.sharpness);
    errors[label] -= 1;
    double loss = 0;
    for (const double error : errors) loss += error * error;
    const double weight = 1 / static_cast<double>(sizes[label]);
    result.losses.push_back(weight * loss);
    if (find_best_class(scores.row(i)) == label) result.accuracy += weight;
  }
  result.accuracy /= std::max(1, result.count_classes());
  return result;
}

}  // namespace spikemotion
