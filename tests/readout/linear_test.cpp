#include <cmath>

#include "readout/clusters.h"
#include "spikemotion/core/indices.h"
#include "spikemotion/linalg/linear_algebra.h"

namespace spikemotion {
namespace {

using ::testing::FloatNear;
using ::testing::Pointwise;

TEST(least_squares, worked_example) {
  // With x = -1, 1 and a constant feature: weight = sum(x y) / (2 + 1/c), bias = sum(y) / (2 +
  // 1/c).
  Examples train{Matrix(2, 1), {0, 2}, 3};
  train.features.values = {-1, 1};
  Matrix test(1, 1);
  test.values = {3};
  const ClassifierPointer classifier =
      fit_classifier(train, {.classifier = ClassifierKind::kLeastSquares, .c = 0.5}, 1);
  EXPECT_THAT(classifier->compute_scores(test).values,
              ::testing::Pointwise(::testing::FloatEq(), {-0.5F, kUnknownClass, 1.0F}));
}

TEST(least_squares, dual_matches_primal) {
  const Examples train = make_clusters(40, 3, 1);
  const Matrix test = make_clusters(9, 3, 2).features;
  const ReadoutSettings settings{.classifier = ClassifierKind::kLeastSquares};
  EXPECT_THAT(
      fit_dual(compute_gram(train.features), train.labels, 3, settings, 1)
          ->compute_scores(compute_dot_products(test, train.features))
          .values,
      Pointwise(FloatNear(1e-4), fit_classifier(train, settings, 1)->compute_scores(test).values));
}

TEST(least_squares, blocks_match_gram) {
  for (const size_t column_count : {5, 600}) {
    // Three blocks, of classes with 600, 600 and 100 samples. The fourth class has none.
    Examples train = make_clusters(1800, 3, 1, column_count).select_rows(make_indices(1300));
    train.classes = 4;
    const Matrix test = make_clusters(30, 3, 2, column_count).features;
    const auto compute_scores = [&](Solver solver) {
      const ReadoutSettings settings{
          .classifier = ClassifierKind::kLeastSquares, .balance = true, .solver = solver};
      return fit_classifier(train, settings, 1)->compute_scores(test).values;
    };
    EXPECT_THAT(compute_scores(Solver::kBlocks),
                Pointwise(FloatNear(1e-3), compute_scores(Solver::kGram)));
  }
}

TEST(least_squares, blocks_approximate_gram_on_wide_features) {
  // Rows of about unit length, as in the built-in recipes.
  constexpr size_t kColumnCount = 4200;
  const auto make_examples = [](size_t count, uint64_t seed) {
    Examples examples = make_clusters(count, 3, seed, kColumnCount);
    for (size_t i = 0; i < count; ++i) examples.features.at(i, examples.labels[i]) += 4;
    for (float& value : examples.features.values) value /= std::sqrt(float{kColumnCount});
    return examples;
  };
  const Examples train = make_examples(1100, 1);
  const Matrix test = make_examples(30, 2).features;
  const auto compute_scores = [&](Solver solver) {
    const ReadoutSettings settings{
        .classifier = ClassifierKind::kLeastSquares, .c = 30, .solver = solver};
    return fit_classifier(train, settings, 1)->compute_scores(test).values;
  };
  EXPECT_THAT(compute_scores(Solver::kBlocks),
              Pointwise(FloatNear(0.05), compute_scores(Solver::kGram)));
}

// From zero weights, the delta rule converges to the interpolant of least norm.
TEST(delta_rule, converges_to_least_squares) {
  Examples train = make_clusters(30, 3, 1, 400);
  train.classes = 4;
  const Matrix test = make_clusters(12, 3, 2, 400).features;
  const ReadoutSettings delta_rule{.classifier = ClassifierKind::kSpikingRamp,
                                   .spiking = {.rate = 1}};
  const ReadoutSettings exact{.classifier = ClassifierKind::kLeastSquares, .c = 1e6};
  EXPECT_THAT(
      fit_classifier(train, delta_rule, 1)->compute_scores(test).values,
      Pointwise(FloatNear(1e-3), fit_classifier(train, exact, 1)->compute_scores(test).values));
}

TEST(delta_rule, overlapping_classes) {
  const Examples train = make_clusters(200, 4, 1);
  const Examples test = make_clusters(1000, 4, 2);
  const auto measure_kind = [&](ClassifierKind kind) {
    return measure_accuracy(fit_classifier(train, {.classifier = kind}, 1), test);
  };
  EXPECT_GT(measure_kind(ClassifierKind::kSpikingRamp),
            measure_kind(ClassifierKind::kLeastSquares) - 0.02);
}

}  // namespace
}  // namespace spikemotion
