#pragma once

#include <cstdio>
#include <memory>
#include <span>
#include <vector>

#include "spikemotion/core/matrix.h"

namespace spikemotion {

/// A (sample, feature) matrix. Beyond `max_memory_bytes` it is stored in a file in TMPDIR that has
/// no name, so that no failure or kill leaves it behind. Threads may access different rows at once.
class FeatureTable {
 public:
  static constexpr size_t kDefaultMemoryBytes = size_t{384} << 20;

  FeatureTable(size_t row_count, size_t column_count,
               size_t max_memory_bytes = kDefaultMemoryBytes);
  explicit FeatureTable(const Matrix& values);

  size_t count_rows() const { return row_count_; }
  size_t count_columns() const { return column_count_; }

  void write_row(size_t row, std::span<const float> values);
  /// The row must have been written.
  void read_row(size_t row, size_t first_column, std::span<float> values) const;

 private:
  struct CloseFile {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  size_t row_count_;
  size_t column_count_;
  std::unique_ptr<float[]> values_;
  std::unique_ptr<std::FILE, CloseFile> file_;
};

struct WeightedColumns {
  size_t begin = 0;
  size_t size = 0;
  float weight = 1;
};

/// Selected rows of a table, with ranges of its columns weighted and concatenated.
struct FeatureView {
  const FeatureTable* table;
  std::vector<size_t> rows;
  std::vector<WeightedColumns> columns;

  size_t count_columns() const;
  Matrix read_all() const;
  /// The same values in views of few columns each, to bound the memory of a pass over all rows.
  std::vector<FeatureView> split_columns() const;
  Matrix compute_gram() const;
};

FeatureView view_table(const FeatureTable& table);

}  // namespace spikemotion
