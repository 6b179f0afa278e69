#include <cmath>

#include "readout/clusters.h"

namespace spikemotion {
namespace {

TEST(calibration, recovers_sharpness) {
  Random random(4);
  Matrix scores(3000, 2);
  std::vector<int> labels;
  for (size_t i = 0; i < scores.rows; ++i) {
    scores.at(i, 1) = static_cast<float>(random.normal());
    labels.push_back(random.uniform() < 1 / (1 + std::exp(-2.5 * scores.at(i, 1))) ? 1 : 0);
  }
  EXPECT_NEAR(fit_sharpness(scores, labels), 2.5, 0.25);
}

TEST(calibration, size_correction_helps_rare_class) {
  // More features than samples, so that the fit is exact and `balance` has no effect.
  const auto make_examples = [](std::span<const size_t> sizes, uint64_t seed) {
    Examples all = make_clusters(300, 3, seed, 400);
    std::vector<size_t> rows;
    for (const auto [label, size] : std::views::enumerate(sizes)) {
      rows.append_range(std::views::iota(100UZ * label, 100UZ * label + size));
    }
    for (const size_t row : rows) all.features.at(row, all.labels[row]) += 3;
    return all.select_rows(rows);
  };
  constexpr std::array<size_t, 3> kSizes = {100, 30, 4};
  const ClassifierPointer classifier = fit_classifier(
      make_examples(kSizes, 1), {.classifier = ClassifierKind::kLeastSquares, .balance = true}, 1);
  const Examples validation = make_examples(kSizes, 2);
  const ScoreCorrection correction = fit_size_correction(
      classifier->compute_scores(validation.features), validation.labels, kSizes);

  const Examples test = make_examples(std::array<size_t, 3>{100, 100, 100}, 3);
  Matrix scores = classifier->compute_scores(test.features);
  const auto count_correct = [&](int label) {
    return std::ranges::count_if(std::views::iota(100 * label, 100 * label + 100), [&](int row) {
      return find_best_class(scores.row(row)) == label;
    });
  };
  const auto uncorrected_count = count_correct(2);
  correction.apply(scores);
  EXPECT_GT(count_correct(2), uncorrected_count + 15);
  for (const int label : {0, 1}) EXPECT_GT(count_correct(label), 85) << label;
}

TEST(calibration, size_correction_keeps_balanced_scores) {
  const Examples examples = make_clusters(60, 3, 1, 3);
  const ScoreCorrection correction =
      fit_size_correction(examples.features, examples.labels, std::array<size_t, 3>{20, 20, 20});
  Matrix scores = examples.features;
  correction.apply(scores);
  EXPECT_THAT(scores.values,
              ::testing::Pointwise(::testing::FloatNear(1e-5), examples.features.values));
}

TEST(calibration, novelty_threshold) {
  EXPECT_EQ(fit_novelty_threshold(Matrix(0, 2)), INFINITY);
  const Matrix scores = make_clusters(1000, 3, 1, 3).features;
  const double threshold = fit_novelty_threshold(scores);
  const auto rejected_count = std::ranges::count_if(std::views::iota(0, 1000), [&](int row) {
    return compute_novelty(scores.row(row)) > threshold;
  });
  EXPECT_GT(rejected_count, 0);
  EXPECT_LE(rejected_count, 100);

  // Identical held-out scores must not make a slightly lower score unknown.
  Matrix constant(50, 2);
  for (size_t i = 0; i < constant.rows; ++i) constant.at(i, i % 2) = 1;
  EXPECT_LT(compute_novelty(std::array{0.8F, 0.2F}), fit_novelty_threshold(constant));
  EXPECT_GT(compute_novelty(std::array{0.2F, 0.2F}), fit_novelty_threshold(constant));
}

}  // namespace
}  // namespace spikemotion
