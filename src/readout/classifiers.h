#pragma once

#include "spikemotion/readout/readout.h"

namespace spikemotion {

// fit_classifier() and load_classifier() for each kind.

ClassifierPointer fit_svm(const TrainingSet& set, const ReadoutSettings& settings);
ClassifierPointer load_svm(Archive& archive, ReadoutSettings settings, size_t feature_count,
                           int class_count);

ClassifierPointer fit_nearest_neighbor(const TrainingSet& set);
ClassifierPointer load_nearest_neighbor(Archive& archive, size_t feature_count, int class_count);

ClassifierPointer fit_linear(const TrainingSet& set, const ReadoutSettings& settings,
                             uint64_t seed);
ClassifierPointer load_linear(Archive& archive, size_t feature_count, int class_count);

ClassifierPointer fit_spiking(const TrainingSet& set, const ReadoutSettings& settings,
                              uint64_t seed);
ClassifierPointer load_spiking(Archive& archive, const ReadoutSettings& settings,
                               size_t feature_count, int class_count);

/// The tensors "readout.support" and "readout.labels".
void write_support(const Examples& support, Archive& archive);
Examples read_support(Archive& archive, size_t feature_count, int class_count);

Matrix select_matrix_rows(const Matrix& matrix, std::span<const size_t> rows);

/// |a[i] - b[j]|^2, given `products` = a x transpose(b) and the squared norms of b's rows.
Matrix compute_squared_distances(const Matrix& a, std::span<const float> b_norms, Matrix products);
std::vector<float> compute_row_norms(const Matrix& matrix);

/// The sample indices of one epoch. With `balance`, every class appears equally often.
std::vector<size_t> schedule_epoch(std::span<const int> labels, int class_count, bool balance);

}  // namespace spikemotion
