#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spikemotion/core/matrix.h"

/// Plots as SVG, which stands in a page or in a file of its own. All strings are text.
namespace spikemotion::plot {

struct Line {
  /// Left out of the legend if empty.
  std::string name;
  std::vector<double> x;
  std::vector<double> y;
  /// A band around the line; both empty for none.
  std::vector<double> low;
  std::vector<double> high;
  bool dashed = false;
};

struct LinePlot {
  std::string x_label;
  std::string y_label;
  std::vector<Line> lines;
  /// If unset, the axis fits the data.
  std::optional<double> y_min;
  std::optional<double> y_max;
  int width = 520;
  int height = 300;
};

std::string draw_lines(const LinePlot& plot);

struct Bars {
  /// Left out of the legend if empty.
  std::string name;
  /// One for each category, none negative; NaN for no bar.
  std::vector<double> values;
  /// Half the length of each whisker; may be empty.
  std::vector<double> errors;
};

struct BarChart {
  std::string value_label;
  std::vector<std::string> categories;
  std::vector<Bars> series;
  std::optional<double> max;
  /// Of the number beside each bar.
  int decimals = 1;
  int width = 520;
};

/// Horizontal, so that names have space.
std::string draw_bars(const BarChart& chart);

struct HeatMap {
  std::string row_label;
  std::string column_label;
  std::vector<std::string> rows;
  std::vector<std::string> columns;
  /// (row, column), none negative. Cells that are large enough show their number.
  Matrix values;
  /// Shade each cell by its share of its row, in place of its share of the largest value.
  bool shade_by_row = false;
  int decimals = 0;
};

std::string draw_heat_map(const HeatMap& map);

}  // namespace spikemotion::plot
