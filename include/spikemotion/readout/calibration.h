#pragma once

#include <span>
#include <vector>

#include "spikemotion/core/matrix.h"

namespace spikemotion {

int find_best_class(std::span<const float> scores);

/// softmax(sharpness x scores).
std::vector<double> compute_probabilities(std::span<const float> scores, double sharpness);

// These take the (sample, class) scores of held-out samples, and their true labels.

/// The sharpness that minimises the log-loss of compute_probabilities().
double fit_sharpness(const Matrix& scores, std::span<const int> labels);

/// An affine map of each class's score; the identity if empty.
struct ScoreCorrection {
  std::vector<float> gains;
  std::vector<float> offsets;

  void apply(Matrix& scores) const;
};

/// Removes the part of the scores that follows a class's number of training samples. A classifier
/// that fits its samples almost exactly scores rare classes low, however their errors are weighted.
ScoreCorrection fit_size_correction(const Matrix& scores, std::span<const int> labels,
                                    std::span<const size_t> class_sizes);

/// Higher for a sample that is less like the training samples.
double compute_novelty(std::span<const float> scores);

/// The novelty above which a sample is unknown; infinity without samples.
double fit_novelty_threshold(const Matrix& scores);

}  // namespace spikemotion
