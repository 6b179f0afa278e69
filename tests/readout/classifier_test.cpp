#include <libsvm/svm.h>

#include "readout/clusters.h"
#include "spikemotion/core/indices.h"

namespace spikemotion {
namespace {

std::vector<svm_node> make_svm_nodes(std::span<const float> row) {
  std::vector<svm_node> result;
  for (const float value : row) result.push_back({static_cast<int>(result.size()) + 1, value});
  result.push_back({-1, 0});
  return result;
}

// LIBSVM with its own kernels and its own multi-class vote.
std::vector<int> predict_with_libsvm(const Examples& train, const Matrix& test, int kernel) {
  std::vector<std::vector<svm_node>> rows;
  std::vector<svm_node*> pointers(train.features.rows);
  for (size_t i = 0; i < train.features.rows; ++i) {
    pointers[i] = rows.emplace_back(make_svm_nodes(train.features.row(i))).data();
  }
  std::vector<double> labels(train.labels.begin(), train.labels.end());
  const svm_problem problem{static_cast<int>(rows.size()), labels.data(), pointers.data()};
  const svm_parameter parameter{C_SVC, kernel, 3, 0.1, 0.5, 10, 1e-6, 2};
  svm_model* model = svm_train(&problem, &parameter);
  std::vector<int> result(test.rows);
  for (size_t i = 0; i < test.rows; ++i) {
    result[i] = static_cast<int>(svm_predict(model, make_svm_nodes(test.row(i)).data()));
  }
  svm_free_and_destroy_model(&model);
  return result;
}

TEST(svm, matches_libsvm) {
  const Examples train = make_clusters(60, 4, 1);
  const Matrix test = make_clusters(300, 4, 2).features;
  for (const int kernel : {LINEAR, POLY, RBF, SIGMOID}) {
    const ReadoutSettings settings{.kernel = static_cast<Kernel>(kernel),
                                   .degree = 3,
                                   .gamma = 0.1,
                                   .offset = 0.5,
                                   .c = 2,
                                   .tolerance = 1e-6};
    const std::vector<int> actual = predict_labels(fit_classifier(train, settings, 1), test);
    EXPECT_EQ(actual, predict_with_libsvm(train, test, kernel)) << "kernel " << kernel;
  }
}

TEST(classifier, balance) {
  const Examples all = make_clusters(200, 2, 3);
  const std::vector<size_t> rows = make_indices(106);
  for (const ClassifierKind kind : {ClassifierKind::kSvm, ClassifierKind::kLeastSquares}) {
    const auto count_rare_labels = [&](bool balance) {
      const ReadoutSettings settings{.classifier = kind, .c = 0.02, .balance = balance};
      return std::ranges::count(
          predict_labels(fit_classifier(all.select_rows(rows), settings, 1), all.features), 1);
    };
    EXPECT_LT(count_rare_labels(false), 20);
    EXPECT_GT(count_rare_labels(true), 50);
  }
}

TEST(nearest_neighbor, closest_sample) {
  Examples train{Matrix(3, 1), {0, 2, 0}, 3};
  train.features.values = {0, 10, 20};
  Matrix test(3, 1);
  test.values = {4, 6, 16};
  const ClassifierPointer classifier =
      fit_classifier(train, {.classifier = ClassifierKind::kNearest}, 1);
  EXPECT_THAT(predict_labels(classifier, test), ::testing::ElementsAre(0, 2, 0));
}

TEST(spiking_classifier, noisy_patterns) {
  const auto make_patterns = [](uint64_t seed) {
    Examples examples = make_clusters(45, 3, seed, 300);
    for (size_t i = 0; i < 45; ++i) {
      for (size_t j = examples.labels[i]; j < 300; j += 3) examples.features.at(i, j) += 1;
    }
    examples.classes = 4;
    return examples;
  };
  const ClassifierPointer classifier =
      fit_classifier(make_patterns(1), {.classifier = ClassifierKind::kSpiking}, 1);
  const Examples test = make_patterns(2);
  EXPECT_EQ(predict_labels(classifier, test.features), test.labels);
  EXPECT_EQ(classifier->compute_scores(test.features).at(0, 3), kUnknownClass);
}

TEST(classifier, archive_round_trip) {
  const Examples train = make_clusters(30, 3, 1);
  for (const ClassifierKind kind :
       {ClassifierKind::kSvm, ClassifierKind::kNearest, ClassifierKind::kSpiking,
        ClassifierKind::kLeastSquares, ClassifierKind::kSpikingRamp}) {
    const ClassifierPointer classifier = fit_classifier(train, {.classifier = kind}, 1);
    Archive archive;
    classifier->serialize(archive);
    EXPECT_EQ(load_classifier(archive, {.classifier = kind}, 5, 3)->compute_scores(train.features),
              classifier->compute_scores(train.features));
  }
}

}  // namespace
}  // namespace spikemotion
