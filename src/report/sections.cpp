#include "sections.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "html.h"
#include "images.h"
#include "layer_views.h"
#include "plots.h"

namespace spikemotion {
namespace {

// The median filter of each epoch, in a band from the lowest to the highest.
std::string draw_history(const Matrix& history, const std::string& label) {
  plot::Line line;
  for (const int epoch : image::spread_indices(static_cast<int>(history.rows), 100)) {
    std::vector<float> row(history.row(epoch).begin(), history.row(epoch).end());
    std::ranges::sort(row);
    line.x.push_back(epoch + 1);
    line.y.push_back((row[row.size() / 2] + row[(row.size() - 1) / 2]) / 2);
    line.low.push_back(row.front());
    line.high.push_back(row.back());
  }
  return plot::draw_lines(
      {.x_label = "epoch", .y_label = label, .lines = {line}, .width = 340, .height = 230});
}

Matrix accumulate_rows(Matrix counts) {
  for (size_t i = counts.columns; i < counts.values.size(); ++i) {
    counts.values[i] += counts.values[i - counts.columns];
  }
  return counts;
}

std::string render_history_figures(const std::string& name, const TrainingHistory& history) {
  if (history.wins.rows == 0) {
    return html::figure(name + ": training", "", "None: the filters are random.");
  }
  const Matrix wins = accumulate_rows(history.wins);
  const auto idle = std::ranges::count(wins.row(wins.rows - 1), 0.0F);
  return html::figure(name + ": thresholds", draw_history(history.thresholds, "threshold"),
                      "The median filter, and the range of all.") +
         html::figure(name + ": wins", draw_history(wins, "patches won so far"),
                      std::format("The median filter, and the range of all. {} of {} won a patch.",
                                  wins.columns - idle, wins.columns));
}

}  // namespace

std::string render_learning_section(const Network& network, const std::string& introduction) {
  std::string markup;
  // Ramp streams are many, so their filters share a grid and their histories are collapsed.
  std::string ramp_filters;
  std::string ramp_histories;
  for (const Stream& stream : network.streams) {
    for (const auto& [depth, layer] : std::views::enumerate(view_layers(stream))) {
      std::string name = stream.settings.name;
      if (stream.layers.size() > 1) name += std::format(", layer {}", depth + 1);
      const auto [sheet, caption] = draw_filters(layer);
      const std::string filters = html::figure(
          name + ": filters", image::render_image(sheet, "Learnt filters", 340), caption);
      const std::string history = render_history_figures(name, stream.histories[depth]);
      if (layer.is_ramp) {
        ramp_filters += filters;
        ramp_histories += history;
      } else {
        markup += html::columns(filters + history);
      }
    }
  }
  if (!ramp_filters.empty()) {
    markup += html::columns(ramp_filters) +
              html::details("Thresholds and wins during training", html::columns(ramp_histories));
  }
  if (markup.empty()) return "";
  return html::section("What the network learnt", html::paragraph(introduction) + markup);
}

std::string render_rerun_section(const Recipe& recipe, uint64_t seed,
                                 const Provenance& provenance) {
  return html::section("Run it again",
                       (provenance.command.empty() ? "" : html::code(provenance.command)) +
                           html::details(std::format("Recipe {}, seed {}", recipe.name, seed),
                                         html::code(format_recipe(recipe))));
}

}  // namespace spikemotion
