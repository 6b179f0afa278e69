#include <cmath>

#include "classifiers.h"
#include "spikemotion/linalg/linear_algebra.h"

namespace spikemotion {
namespace {

class NearestNeighborClassifier final : public Classifier {
 public:
  explicit NearestNeighborClassifier(Examples support)
      : support_(std::move(support)), norms_(compute_row_norms(support_.features)) {}

  // The negated distance to each class's nearest sample.
  Matrix compute_scores(const Matrix& features) const override {
    const Matrix distances = compute_squared_distances(
        features, norms_, compute_dot_products(features, support_.features));
    Matrix scores(features.rows, support_.classes);
    std::ranges::fill(scores.values, kUnknownClass);
    for (size_t i = 0; i < features.rows; ++i) {
      for (const auto [distance, label] : std::views::zip(distances.row(i), support_.labels)) {
        scores.at(i, label) = std::max(scores.at(i, label), -std::sqrt(distance));
      }
    }
    return scores;
  }

  void serialize(Archive& archive) const override { write_support(support_, archive); }

 private:
  Examples support_;
  std::vector<float> norms_;
};

}  // namespace

ClassifierPointer fit_nearest_neighbor(const TrainingSet& set) {
  return std::make_shared<NearestNeighborClassifier>(
      Examples{set.features.read_all(), set.labels, set.class_count});
}

ClassifierPointer load_nearest_neighbor(Archive& archive, size_t feature_count, int class_count) {
  return std::make_shared<NearestNeighborClassifier>(
      read_support(archive, feature_count, class_count));
}

}  // namespace spikemotion
