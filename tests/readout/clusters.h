#pragma once

#include "spikemotion/core/random.h"
#include "spikemotion/readout/calibration.h"
#include "spikemotion/readout/readout.h"
#include "support/support.h"

namespace spikemotion {

/// Overlapping clusters, so that some samples are hard and some one-vs-one votes form a cycle.
inline Examples make_clusters(size_t count, int classes, uint64_t seed, size_t columns = 5) {
  Random random(seed);
  Examples examples{Matrix(count, columns), {}, classes};
  for (size_t i = 0; i < count; ++i) {
    const int label = examples.labels.emplace_back(static_cast<int>(i * classes / count));
    for (size_t j = 0; j < columns; ++j) {
      examples.features.at(i, j) = static_cast<float>(random.normal(j == size_t(label) ? 1.5 : 0));
    }
  }
  return examples;
}

inline std::vector<int> predict_labels(const ClassifierPointer& classifier,
                                       const Matrix& features) {
  const Matrix scores = classifier->compute_scores(features);
  std::vector<int> labels(scores.rows);
  for (size_t i = 0; i < scores.rows; ++i) labels[i] = find_best_class(scores.row(i));
  return labels;
}

inline double measure_accuracy(const ClassifierPointer& classifier, const Examples& test) {
  double correct = 0;
  for (const auto [actual, expected] :
       std::views::zip(predict_labels(classifier, test.features), test.labels)) {
    correct += actual == expected ? 1 : 0;
  }
  return correct / static_cast<double>(test.labels.size());
}

}  // namespace spikemotion
