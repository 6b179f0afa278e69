#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "spikemotion/core/large.h"

namespace spikemotion {

/// A row-major matrix. Where it holds features, each row is one sample.
struct Matrix {
  size_t rows = 0;
  size_t columns = 0;
  std::vector<float> values;

  Matrix() = default;
  Matrix(size_t row_count, size_t column_count) : rows(row_count), columns(column_count) {
    reserve_large(values, rows * columns);
    values.resize(rows * columns);
  }

  float& at(size_t i, size_t j) { return values[i * columns + j]; }
  float at(size_t i, size_t j) const { return values[i * columns + j]; }
  std::span<float> row(size_t i) { return {values.data() + i * columns, columns}; }
  std::span<const float> row(size_t i) const { return {values.data() + i * columns, columns}; }
  bool operator==(const Matrix&) const = default;
};

}  // namespace spikemotion
