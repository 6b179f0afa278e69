#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace spikemotion::plot {

inline constexpr std::string_view kInk = "#1c2430";
inline constexpr std::string_view kGridColor = "#e4e8ee";

/// Okabe and Ito's colours, which colour-blind readers can tell apart; they repeat after eight.
std::string_view get_series_color(size_t index);

/// Maps values to pixels, between round ends.
class Axis {
 public:
  Axis(double low, double high, double from, double to, bool is_integer = false);

  double operator()(double value) const;
  std::vector<double> list_ticks() const;

 private:
  double step_;
  double low_;
  double high_;
  double from_;
  double to_;
};

/// "0.25", "40", "12k", "3.5M".
std::string format_brief_number(double value);

/// A name as a plot shows it, and about how many pixels the longest of several takes.
std::string shorten_label(const std::string& name);
double estimate_label_width(const std::vector<std::string>& names);

class Svg {
 public:
  /// `anchor` is "start", "middle" or "end"; y is the middle of the characters.
  void text(double x, double y, std::string_view words, std::string_view anchor = "start",
            std::string_view color = kInk, int degrees = 0);
  void line(double x1, double y1, double x2, double y2, std::string_view color = kInk);
  void box(double x, double y, double width, double height, std::string_view color);
  void add(std::string_view markup) { body_ += markup; }
  /// Draws at the top, in series colours, and gives the height taken.
  double legend(const std::vector<std::string>& names, double left, double right);

  std::string finish(double width, double height) const;

 private:
  std::string body_;
};

}  // namespace spikemotion::plot
