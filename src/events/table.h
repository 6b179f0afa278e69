#pragma once

#include <array>

#include "decoder.h"

namespace spikemotion::events {

/// A row of a CSV file or an array.
struct TableRow {
  /// t, x, y and p.
  std::array<double, 4> values{};
  /// From 1; the line in a CSV file.
  size_t number = 0;
};

using TableRows = std::generator<const TableRow&>;

struct TableColumns {
  /// Of t, x, y and p.
  std::array<size_t, 4> indices = {0, 1, 2, 3};
  /// Microseconds in one unit of t; 0 if the column's name does not state its unit.
  double time_scale = 0;
};

/// None unless `names` include t, x, y and p, or their synonyms. Throws InputError for duplicates.
std::optional<TableColumns> find_table_columns(std::span<const std::string> names);

/// Validates and converts rows. Calls `read_rows` twice if it has to infer the unit of time.
Decoder open_table(const std::function<TableRows()>& read_rows, double time_scale);

}  // namespace spikemotion::events
