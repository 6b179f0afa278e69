#include "plots.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <numeric>

#include "svg.h"

namespace spikemotion::plot {
namespace {

constexpr std::string_view kMuted = "#5a6575";

struct Bounds {
  double low = std::numeric_limits<double>::max();
  double high = std::numeric_limits<double>::lowest();
  bool is_integer = true;

  void take(const std::vector<double>& values) {
    for (const double value : values) {
      if (!std::isfinite(value)) continue;
      low = std::min(low, value);
      high = std::max(high, value);
      is_integer = is_integer && value == std::floor(value);
    }
  }
  Bounds or_zero() const { return low > high ? Bounds{0, 0} : *this; }
};

template <class Series>
std::vector<std::string> list_names(const std::vector<Series>& all) {
  std::vector<std::string> names;
  names.reserve(all.size());
  for (const Series& series : all) names.push_back(series.name);
  return names;
}

void draw_line(Svg& svg, const Line& line, std::string_view color, const Axis& x, const Axis& y) {
  const auto point = [&](size_t i, const std::vector<double>& values) {
    return std::isfinite(values[i]) ? std::format("{:.1f},{:.1f} ", x(line.x[i]), y(values[i]))
                                    : "";
  };
  std::string band;
  for (size_t i = 0; i < line.low.size(); ++i) band += point(i, line.low);
  for (size_t i = line.high.size(); i-- > 0;) band += point(i, line.high);
  if (!band.empty()) {
    svg.add(std::format(R"(<polygon points="{}" fill="{}" opacity="0.18"/>)", band, color));
  }
  std::string points;
  for (size_t i = 0; i < line.x.size(); ++i) {
    points += point(i, line.y);
    if (line.x.size() > 20 || !std::isfinite(line.y[i])) continue;
    svg.add(std::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3" fill="{}"/>)", x(line.x[i]),
                        y(line.y[i]), color));
  }
  svg.add(std::format(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="2"{}/>)",
                      points, color, line.dashed ? R"( stroke-dasharray="6 4")" : ""));
}

void draw_x_axis(Svg& svg, const Axis& x, double top, double bottom, const std::string& label) {
  const std::vector<double> ticks = x.list_ticks();
  for (const double tick : ticks) {
    svg.line(x(tick), top, x(tick), bottom, kGridColor);
    svg.text(x(tick), bottom + 12, format_brief_number(tick), "middle", kMuted);
  }
  svg.text((x(ticks.front()) + x(ticks.back())) / 2, bottom + 32, label, "middle", kMuted);
}

std::string get_shade(double fraction) {
  const auto mix = [&](double pale, double deep) {
    return std::lround(pale + (deep - pale) * fraction);
  };
  return std::format("#{:02x}{:02x}{:02x}", mix(222, 8), mix(235, 81), mix(247, 156));
}

}  // namespace

std::string draw_lines(const LinePlot& plot) {
  constexpr double kLeft = 62;
  const double right = plot.width - 18;
  const double bottom = plot.height - 44;
  Bounds xs;
  Bounds ys;
  for (const Line& line : plot.lines) {
    xs.take(line.x);
    for (const auto* values : {&line.y, &line.low, &line.high}) ys.take(*values);
  }
  xs = xs.or_zero();
  ys = ys.or_zero();
  Svg svg;
  const double top = svg.legend(list_names(plot.lines), kLeft, right) + 10;
  const Axis x(xs.low, xs.high, kLeft, right, xs.is_integer);
  const Axis y(plot.y_min.value_or(ys.low), plot.y_max.value_or(ys.high), bottom, top);
  draw_x_axis(svg, x, top, bottom, plot.x_label);
  for (const double tick : y.list_ticks()) {
    svg.line(kLeft, y(tick), right, y(tick), kGridColor);
    svg.text(kLeft - 7, y(tick), format_brief_number(tick), "end", kMuted);
  }
  svg.text(10, (top + bottom) / 2, plot.y_label, "middle", kMuted, -90);
  for (size_t i = 0; i < plot.lines.size(); ++i) {
    draw_line(svg, plot.lines[i], get_series_color(i), x, y);
  }
  return svg.finish(plot.width, plot.height);
}

std::string draw_bars(const BarChart& chart) {
  constexpr double kGap = 10;
  const double thickness = chart.series.size() == 1 ? 20 : 15;
  const double pitch = thickness * static_cast<double>(chart.series.size()) + kGap;
  const double left = estimate_label_width(chart.categories) + 8;
  Bounds values;
  for (const Bars& series : chart.series) values.take(series.values);
  Svg svg;
  const double top = svg.legend(list_names(chart.series), left, chart.width) + 4;
  const double bottom = top + pitch * static_cast<double>(chart.categories.size());
  const Axis x(0, chart.max.value_or(values.or_zero().high), left, chart.width - 52);
  draw_x_axis(svg, x, top, bottom, chart.value_label);
  for (size_t c = 0; c < chart.categories.size(); ++c) {
    const double row = top + pitch * static_cast<double>(c);
    svg.text(left - 8, row + pitch / 2, shorten_label(chart.categories[c]), "end");
    for (size_t s = 0; s < chart.series.size(); ++s) {
      const double value = chart.series[s].values[c];
      if (!std::isfinite(value)) continue;
      const double error = chart.series[s].errors.empty() ? 0 : chart.series[s].errors[c];
      const double y = row + kGap / 2 + thickness * (static_cast<double>(s) + 0.5);
      svg.box(left, y - thickness / 2, x(value) - left, thickness - 1, get_series_color(s));
      if (error > 0) svg.line(x(value - error), y, x(value + error), y);
      svg.text(x(value + error) + 5, y,
               value >= 1e4 ? format_brief_number(value)
                            : std::format("{:.{}f}", value, chart.decimals));
    }
  }
  return svg.finish(chart.width, bottom + 44);
}

std::string draw_heat_map(const HeatMap& map) {
  const Matrix& values = map.values;
  const auto side = static_cast<double>(std::max({values.rows, values.columns, size_t{1}}));
  const double cell = std::clamp(std::floor(340 / side), 14.0, 52.0);
  const bool slanted = estimate_label_width(map.columns) > cell;
  const double slant = slanted ? 0.72 * estimate_label_width(map.columns) : 0;
  const double left = std::max(estimate_label_width(map.rows) + 30, slant);
  const double width = cell * static_cast<double>(values.columns);
  const double bottom = cell * static_cast<double>(values.rows);
  const double largest = values.values.empty() ? 0 : std::ranges::max(values.values);
  Svg svg;
  svg.box(left, 0, width, bottom, "#f6f8fb");
  for (size_t i = 0; i < values.rows; ++i) {
    const double y = cell * static_cast<double>(i);
    svg.text(left - 7, y + cell / 2, shorten_label(map.rows[i]), "end");
    const auto row = values.row(i);
    const double whole = map.shade_by_row ? std::accumulate(row.begin(), row.end(), 0.0) : largest;
    for (size_t j = 0; j < values.columns; ++j) {
      if (!(row[j] > 0)) continue;
      const double x = left + cell * static_cast<double>(j);
      svg.box(x + 0.5, y + 0.5, cell - 1, cell - 1, get_shade(row[j] / whole));
      const std::string number = std::format("{:.{}f}", row[j], map.decimals);
      if (estimate_label_width({number}) > cell) continue;
      svg.text(x + cell / 2, y + cell / 2, number, "middle", row[j] > whole / 2 ? "#fff" : kInk);
    }
  }
  for (size_t j = 0; j < values.columns; ++j) {
    svg.text(left + cell * (static_cast<double>(j) + 0.5), bottom + 11,
             shorten_label(map.columns[j]), slanted ? "end" : "middle", kInk, slanted ? -45 : 0);
  }
  const double height = bottom + std::max(slant, 10.0) + 34;
  svg.text(9, bottom / 2, map.row_label, "middle", kMuted, -90);
  svg.text(left + width / 2, height - 10, map.column_label, "middle", kMuted);
  return svg.finish(left + width + 8, height);
}

}  // namespace spikemotion::plot
