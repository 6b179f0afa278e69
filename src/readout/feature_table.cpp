#include "spikemotion/readout/feature_table.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "spikemotion/core/error.h"
#include "spikemotion/core/indices.h"
#include "spikemotion/linalg/linear_algebra.h"

namespace spikemotion {
namespace {

const char* get_temporary_directory() {
  // /tmp is often in memory.
  const char* directory = std::getenv("TMPDIR");
  return directory && *directory != 0 ? directory : "/var/tmp";
}

[[noreturn]] void fail_to_store(size_t bytes, int error) {
  fail(
      "{}: cannot store {} MB of features: {}; set TMPDIR to a writable directory with enough "
      "space",
      get_temporary_directory(), bytes >> 20, std::strerror(error));
}

}  // namespace

FeatureTable::FeatureTable(size_t row_count, size_t column_count, size_t max_memory_bytes)
    : row_count_(row_count), column_count_(column_count) {
  const size_t bytes = row_count * column_count * sizeof(float);
  if (bytes <= max_memory_bytes) {
    values_ = std::make_unique_for_overwrite<float[]>(row_count * column_count);
    advise_huge_pages(values_.get(), bytes);
    return;
  }
  std::string path = std::string(get_temporary_directory()) + "/spikemotion-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) fail_to_store(bytes, errno);
  unlink(path.c_str());
  file_.reset(fdopen(descriptor, "r+"));
  // A full disk is reported now, and not after the features have been computed.
  if (const int error = posix_fallocate(descriptor, 0, static_cast<off_t>(bytes))) {
    fail_to_store(bytes, error);
  }
}

FeatureTable::FeatureTable(const Matrix& values)
    : FeatureTable(values.rows, values.columns, SIZE_MAX) {
  std::ranges::copy(values.values, values_.get());
}

void FeatureTable::write_row(size_t row, std::span<const float> values) {
  const size_t index = row * column_count_;
  if (values_) {
    std::ranges::copy(values, values_.get() + index);
  } else if (pwrite(fileno(file_.get()), values.data(), values.size_bytes(),
                    static_cast<off_t>(index * sizeof(float))) != std::ssize(as_bytes(values))) {
    fail_to_store(row_count_ * values.size_bytes(), errno);
  }
}

void FeatureTable::read_row(size_t row, size_t first_column, std::span<float> values) const {
  const size_t index = row * column_count_ + first_column;
  if (values_) {
    std::copy_n(values_.get() + index, values.size(), values.begin());
  } else if (pread(fileno(file_.get()), values.data(), values.size_bytes(),
                   static_cast<off_t>(index * sizeof(float))) != std::ssize(as_bytes(values))) {
    fail_to_store(row_count_ * column_count_ * sizeof(float), errno);
  }
}

size_t FeatureView::count_columns() const {
  size_t count = 0;
  for (const WeightedColumns& range : columns) count += range.size;
  return count;
}

Matrix FeatureView::read_all() const {
  Matrix result(rows.size(), count_columns());
  float* output = result.values.data();
  for (const size_t row : rows) {
    for (const auto [begin, size, weight] : columns) {
      table->read_row(row, begin, {output, size});
      for (size_t i = 0; i < size && weight != 1; ++i) output[i] *= weight;
      output += size;
    }
  }
  return result;
}

std::vector<FeatureView> FeatureView::split_columns() const {
  constexpr size_t kPanelColumns = 4096;
  std::vector<FeatureView> panels;
  for (const auto [begin, size, weight] : columns) {
    for (size_t offset = 0; offset < size; offset += kPanelColumns) {
      panels.push_back(
          {table, rows, {{begin + offset, std::min(kPanelColumns, size - offset), weight}}});
    }
  }
  return panels;
}

Matrix FeatureView::compute_gram() const {
  Matrix gram(rows.size(), rows.size());
  for (const FeatureView& panel : split_columns()) {
    // A stream can be silent on most samples, whose rows then add nothing.
    Matrix values = panel.read_all();
    std::vector<size_t> active;
    for (size_t i = 0; i < values.rows; ++i) {
      if (std::ranges::all_of(values.row(i), [](float value) { return value == 0; })) continue;
      if (i > active.size()) std::ranges::copy(values.row(i), values.row(active.size()).begin());
      active.push_back(i);
    }
    values.rows = active.size();
    const Matrix part = spikemotion::compute_gram(values);
    for (size_t i = 0; i < active.size(); ++i) {
      for (size_t j = 0; j < active.size(); ++j) gram.at(active[i], active[j]) += part.at(i, j);
    }
  }
  return gram;
}

FeatureView view_table(const FeatureTable& table) {
  return {&table, make_indices(table.count_rows()), {{0, table.count_columns()}}};
}

}  // namespace spikemotion
