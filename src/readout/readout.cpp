#include "spikemotion/readout/readout.h"

#include <algorithm>

#include "classifiers.h"
#include "spikemotion/core/error.h"
#include "spikemotion/linalg/linear_algebra.h"

namespace spikemotion {

ClassifierPointer fit_classifier(const TrainingSet& set, const ReadoutSettings& settings,
                                 uint64_t seed) {
  switch (settings.classifier) {
    case ClassifierKind::kSvm:
      return fit_svm(set, settings);
    case ClassifierKind::kNearest:
      return fit_nearest_neighbor(set);
    case ClassifierKind::kSpiking:
      return fit_spiking(set, settings, seed);
    default:
      return fit_linear(set, settings, seed);
  }
}

ClassifierPointer load_classifier(Archive& archive, const ReadoutSettings& settings,
                                  size_t feature_count, int class_count) {
  switch (settings.classifier) {
    case ClassifierKind::kSvm:
      return load_svm(archive, settings, feature_count, class_count);
    case ClassifierKind::kNearest:
      return load_nearest_neighbor(archive, feature_count, class_count);
    case ClassifierKind::kSpiking:
      return load_spiking(archive, settings, feature_count, class_count);
    default:
      return load_linear(archive, feature_count, class_count);
  }
}

ClassifierPointer fit_classifier(const Examples& examples, const ReadoutSettings& settings,
                                 uint64_t seed) {
  const FeatureTable table(examples.features);
  return fit_classifier(TrainingSet{view_table(table), examples.labels, examples.classes}, settings,
                        seed);
}

Examples Examples::select_rows(std::span<const size_t> rows) const {
  Examples selection{select_matrix_rows(features, rows), {}, classes};
  for (const size_t row : rows) selection.labels.push_back(labels[row]);
  return selection;
}

void write_support(const Examples& support, Archive& archive) {
  archive.put_tensor("readout.support", support.features);
  archive.put_row("readout.labels", support.labels);
}

Examples read_support(Archive& archive, size_t feature_count, int class_count) {
  Examples support{
      archive.take_tensor("readout.support", Archive::kAnySize, feature_count), {}, class_count};
  for (const float label : archive.take_row("readout.labels", support.features.rows)) {
    if (label < 0 || label >= static_cast<float>(class_count)) {
      fail("tensor 'readout.labels': expected labels from 0 to {}, got {}", class_count - 1, label);
    }
    support.labels.push_back(static_cast<int>(label));
  }
  return support;
}

Matrix select_matrix_rows(const Matrix& matrix, std::span<const size_t> rows) {
  Matrix selection(rows.size(), matrix.columns);
  for (const auto [i, row] : std::views::enumerate(rows)) {
    std::ranges::copy(matrix.row(row), selection.row(i).begin());
  }
  return selection;
}

std::vector<float> compute_row_norms(const Matrix& matrix) {
  std::vector<float> norms(matrix.rows);
  for (size_t i = 0; i < matrix.rows; ++i) norms[i] = compute_squared_norm(matrix.row(i));
  return norms;
}

Matrix compute_squared_distances(const Matrix& a, std::span<const float> b_norms, Matrix products) {
  for (const auto [i, a_norm] : std::views::enumerate(compute_row_norms(a))) {
    for (auto [product, b_norm] : std::views::zip(products.row(i), b_norms)) {
      product = static_cast<float>(std::max(0.0, a_norm - 2.0 * product + b_norm));
    }
  }
  return products;
}

std::vector<size_t> schedule_epoch(std::span<const int> labels, int class_count, bool balance) {
  std::vector<std::vector<size_t>> by_class(class_count);
  for (const auto [i, label] : std::views::enumerate(labels)) by_class[label].push_back(i);
  const size_t max_size = std::ranges::max(by_class, {}, &std::vector<size_t>::size).size();
  std::vector<size_t> order;
  for (const auto& members : by_class) {
    const size_t count = balance && !members.empty() ? max_size : members.size();
    for (size_t i = 0; i < count; ++i) order.push_back(members[i % members.size()]);
  }
  return order;
}

}  // namespace spikemotion
