#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spikemotion/core/csv.h"

namespace spikemotion::pose {

/// A column that holds a coordinate or a likelihood.
struct ValueColumn {
  static constexpr int kLikelihood = 3;

  size_t index = 0;
  int point = 0;
  int individual = 0;
  /// 0 to 2 for x, y and z, or kLikelihood.
  int component = 0;
};

/// What the columns of a pose table mean.
struct TableLayout {
  std::vector<std::string> point_names;
  /// The individuals of one row: a single unnamed one, except in DeepLabCut's tables.
  std::vector<std::string> individual_names;
  int coordinate_count = 2;
  std::vector<ValueColumn> value_columns;
  std::optional<size_t> time_column;
  double time_units_per_second = 1;
  std::optional<size_t> frame_column;
  std::optional<size_t> track_column;
  /// SLEAP omits frames with no instance, and leaves the track of untracked instances empty.
  bool is_sleap = false;
};

/// A CsvTable::HeaderTest.
bool is_pose_header(const std::vector<std::string>& names);

TableLayout parse_table_layout(const CsvTable& table, const std::string& source_name);

}  // namespace spikemotion::pose
