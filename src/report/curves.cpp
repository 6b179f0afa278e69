#include "spikemotion/report/curves.h"

#include <algorithm>
#include <format>

#include "html.h"
#include "images.h"
#include "json.h"
#include "plots.h"
#include "points_section.h"
#include "sections.h"

namespace spikemotion {
namespace {

constexpr int kTextColumns = 10;
constexpr int kMaxStills = 6;
constexpr std::string_view kHeading = "error (%) by samples a class";

TextRows make_error_rows(const std::vector<Curve>& curves, int max_sizes) {
  const std::vector<int>& sizes = curves.front().sizes;
  // The first sizes matter most.
  const int first = std::min(static_cast<int>(sizes.size()), max_sizes / 2);
  std::vector<int> shown = image::spread_indices(first, first);
  if (first < std::ssize(sizes)) {
    for (const int i :
         image::spread_indices(static_cast<int>(sizes.size()) - first, max_sizes - first))
      shown.push_back(first + i);
  }
  TextRows rows = {{std::string(kHeading)}};
  for (const int i : shown) rows[0].push_back(std::to_string(sizes[i]));
  rows[0].emplace_back("mean");
  for (const Curve& curve : curves) {
    rows.push_back({curve.name});
    for (const int i : shown) rows.back().push_back(std::format("{:.1f}", 100 * curve.errors[i]));
    rows.back().push_back(std::format("{:.1f}", 100 * curve.mean_error()));
  }
  return rows;
}

void add_csv_rows(const std::vector<Curve>& curves, const std::vector<std::string>& prefix,
                  TextRows& rows) {
  for (const Curve& curve : curves) {
    for (size_t i = 0; i < curve.sizes.size(); ++i) {
      std::vector<std::string>& row = rows.emplace_back(prefix);
      row.insert(row.end(), {curve.name, std::to_string(curve.sizes[i]),
                             std::format("{:.6f}", curve.errors[i]),
                             std::format("{:.6f}", curve.deviations[i])});
    }
  }
}

Json make_curves_json(const std::vector<Curve>& curves) {
  Json list = Json::array();
  for (const Curve& curve : curves) {
    list.push_back({{"name", curve.name},
                    {"samples_per_class", curve.sizes},
                    {"error", curve.errors},
                    {"error_std", curve.deviations},
                    {"mean_error", curve.mean_error()}});
  }
  return list;
}

std::string render_curves(const std::string& title, const std::vector<Curve>& curves) {
  const bool with_bands = curves.size() <= 2;
  plot::LinePlot chart{.x_label = "training samples of each class",
                       .y_label = "error (%)",
                       .y_min = 0,
                       .width = 720};
  for (const Curve& curve : curves) {
    plot::Line& line =
        chart.lines.emplace_back(plot::Line{curve.name, {curve.sizes.begin(), curve.sizes.end()}});
    for (size_t i = 0; i < curve.errors.size(); ++i) {
      line.y.push_back(100 * curve.errors[i]);
      if (!with_bands) continue;
      line.low.push_back(100 * std::max(curve.errors[i] - curve.deviations[i], 0.0));
      line.high.push_back(100 * std::min(curve.errors[i] + curve.deviations[i], 1.0));
    }
  }
  TextRows values = {{"curve", "samples_per_class", "error", "error_std"}};
  add_csv_rows(curves, {}, values);
  return html::figure(title, plot::draw_lines(chart),
                      with_bands ? "A band is one standard deviation over the orders." : "") +
         html::details("Values", html::table(title, make_error_rows(curves, kTextColumns),
                                             format_csv_table(values)));
}

std::string describe_protocol(const CurveOptions& options) {
  return std::format("Means over {}. Training and test samples may share a subject.",
                     format_count(options.orders, "random order"));
}

std::string describe_curves(const LearningCurves& result) {
  return std::format("Recipe {}, seed {}: learning curve on {} of {} classes, tested on {}",
                     result.recipe.name, result.options.seed,
                     format_count(result.samples, "sample"), result.classes.size(),
                     result.options.informative ? "a held-out half" : "those not trained on");
}

std::string format_heading(const CurveFigure& figure) {
  return std::format("Figure {}. {}", figure.number, figure.title);
}

}  // namespace

std::string format_learning_curves_text(const LearningCurves& result) {
  return std::format("{}\n{}\n\n{}", describe_curves(result), describe_protocol(result.options),
                     format_text_table(make_error_rows(result.curves, kTextColumns)));
}

std::string format_learning_curves_json(const LearningCurves& result) {
  // The accuracy is that of the largest training set.
  const Curve& curve = result.curves.back();
  return format_json_line({{"protocol", get_protocol_name(Protocol::kLearningCurve)},
                           {"accuracy", 1 - curve.errors.back()},
                           {"accuracy_std", curve.deviations.back()},
                           {"samples", result.samples},
                           {"classes", result.classes},
                           {"orders", result.options.orders},
                           {"curves", make_curves_json(result.curves)},
                           {"seed", result.options.seed},
                           {"recipe", result.recipe.name},
                           {"recipe_toml", format_recipe(result.recipe)}});
}

std::string format_learning_curves_page(const LearningCurves& result,
                                        const Provenance& provenance) {
  return html::page("Learning curve",
                    describe_curves(result) + ". " + describe_protocol(result.options),
                    render_curves("Error", result.curves) +
                        render_rerun_section(result.recipe, result.options.seed, provenance));
}

std::string format_rank_order_text(const RankOrderFigures& result) {
  std::string text = std::format("The rank-order paper's experiments, seed {}\n{}\n",
                                 result.options.seed, describe_protocol(result.options));
  for (const CurveFigure& figure : result.figures) {
    text +=
        std::format("\n{}: {}\nThe paper: {}\n{}", format_heading(figure), figure.data,
                    figure.claim, format_text_table(make_error_rows(figure.curves, kTextColumns)));
  }
  return text;
}

std::string format_rank_order_json(const RankOrderFigures& result) {
  Json figures = Json::array();
  for (const CurveFigure& figure : result.figures) {
    figures.push_back({{"figure", figure.number},
                       {"title", figure.title},
                       {"data", figure.data},
                       {"paper", figure.claim},
                       {"curves", make_curves_json(figure.curves)}});
  }
  return format_json_line({{"figures", figures},
                           {"orders", result.options.orders},
                           {"seed", result.options.seed},
                           {"recipe", result.recipe.name},
                           {"recipe_toml", format_recipe(result.recipe)}});
}

std::string format_rank_order_csv(const RankOrderFigures& result) {
  TextRows rows = {{"figure", "curve", "samples_per_class", "error", "error_std"}};
  for (const CurveFigure& figure : result.figures)
    add_csv_rows(figure.curves, {std::to_string(figure.number)}, rows);
  return format_csv_table(rows);
}

std::string format_rank_order_page(const RankOrderFigures& result, const Provenance& provenance) {
  std::string markup;
  for (const CurveFigure& figure : result.figures) {
    markup += html::section(format_heading(figure),
                            html::paragraph("The paper: " + figure.claim) +
                                render_curves("Here: " + figure.data, figure.curves));
  }
  std::string stills;
  for (const int i : image::spread_indices(static_cast<int>(result.stills.size()), kMaxStills)) {
    stills += image::render_strip(result.stills[i].pixels, "An image of the data", 1, 128);
  }
  if (!stills.empty()) markup += html::figure("One image of each class", html::columns(stills));
  if (!result.example.clip.pixels.values.empty()) {
    markup += html::section(
        "Figures 11, 14 and 15. The first clip",
        render_tracking_stages(result.example.clip, result.example.track) +
            render_spike_point_stages(result.example, result.recipe.streams.front().encoder));
  }
  return html::page("The rank-order paper's experiments", describe_protocol(result.options),
                    markup + render_rerun_section(result.recipe, result.options.seed, provenance));
}

}  // namespace spikemotion
