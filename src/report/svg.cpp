#include "svg.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>

#include "html.h"
#include "spikemotion/core/text.h"

namespace spikemotion::plot {
namespace {

// 1, 2 or 5 times a power of ten, for about five intervals.
double choose_tick_step(double span) {
  if (span <= 0) return 1;
  const double power = std::pow(10, std::floor(std::log10(span / 6)));
  for (const double factor : {1, 2, 5}) {
    if (span / (factor * power) <= 6) return factor * power;
  }
  return 10 * power;
}

}  // namespace

std::string_view get_series_color(size_t index) {
  constexpr std::array<std::string_view, 8> kColors = {"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                                                       "#56b4e9", "#d55e00", "#555555", "#c7b800"};
  return kColors[index % kColors.size()];
}

Axis::Axis(double low, double high, double from, double to, bool is_integer)
    : step_(std::max(choose_tick_step(high - low), is_integer ? 1.0 : 0.0)),
      low_(std::floor(low / step_ + 1e-6) * step_),
      high_(std::max(std::ceil(high / step_ - 1e-6) * step_, low_ + step_)),
      from_(from),
      to_(to) {}

double Axis::operator()(double value) const {
  return from_ + (to_ - from_) * std::clamp((value - low_) / (high_ - low_), 0.0, 1.0);
}

std::vector<double> Axis::list_ticks() const {
  std::vector<double> values;
  for (int i = 0; i <= std::lround((high_ - low_) / step_); ++i) {
    values.push_back((std::round(low_ / step_) + i) * step_);
  }
  return values;
}

std::string format_brief_number(double value) {
  if (std::abs(value) >= 999.5e6) return std::format("{:.3g}G", value / 1e9);
  if (std::abs(value) >= 999.5e3) return std::format("{:.3g}M", value / 1e6);
  if (std::abs(value) >= 1e4) return std::format("{:.3g}k", value / 1e3);
  return std::format("{:.4g}", value);
}

std::string shorten_label(const std::string& name) {
  return shorten_text(escape_unprintable(name), 32);
}

double estimate_label_width(const std::vector<std::string>& names) {
  size_t max_count = 0;
  for (const std::string& name : names)
    max_count = std::max(max_count, count_characters(shorten_label(name)));
  return 7.4 * static_cast<double>(max_count) + 4;
}

void Svg::text(double x, double y, std::string_view words, std::string_view anchor,
               std::string_view color, int degrees) {
  body_ += std::format(
      R"svg(<text transform="translate({:.1f} {:.1f}) rotate({})" y="4.5" text-anchor="{}" fill="{}">{}</text>)svg",
      x, y, degrees, anchor, color, html::escape(words));
}

void Svg::line(double x1, double y1, double x2, double y2, std::string_view color) {
  body_ +=
      std::format(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" stroke="{}"/>)", x1, y1, x2, y2, color);
}

void Svg::box(double x, double y, double width, double height, std::string_view color) {
  body_ += std::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"/>)",
                       x, y, width, height, color);
}

double Svg::legend(const std::vector<std::string>& names, double left, double right) {
  constexpr double kRow = 20;
  double x = left;
  double height = 0;
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty()) continue;
    const double width = estimate_label_width({names[i]}) + 24;
    if (height == 0 || x + width > right) {
      x = left;
      height += kRow;
    }
    box(x, height - 15, 11, 11, get_series_color(i));
    text(x + 16, height - 10, shorten_label(names[i]));
    x += width;
  }
  return height;
}

std::string Svg::finish(double width, double height) const {
  return std::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" viewBox="0 0 {0:.0f} {1:.0f}" )"
      R"(font-family="Helvetica,Arial,sans-serif" font-size="13">{2}</svg>)",
      width, height, body_);
}

}  // namespace spikemotion::plot
