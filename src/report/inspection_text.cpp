#include <format>

#include "layer_views.h"
#include "spikemotion/core/text.h"
#include "spikemotion/report/experiments.h"
#include "text_table.h"

namespace spikemotion {
namespace {

TextRows make_layer_rows(const Model& model) {
  TextRows rows = {{"stream", "layer", "filters", "kernel", "channels", "footprint (bytes)"}};
  for (size_t s = 0; s < model.network.streams.size(); ++s) {
    const std::string& name = model.network.recipe.streams[s].name;
    const std::vector<LayerView> layers = view_layers(model.network.streams[s]);
    if (layers.empty()) rows.push_back({name, "none"});
    for (size_t depth = 0; depth < layers.size(); ++depth) {
      const Extent kernel = layers[depth].kernel;
      rows.push_back(
          {name, std::to_string(depth + 1), std::to_string(layers[depth].count_filters()),
           std::format("{}x{}x{}", kernel.frames, kernel.height, kernel.width),
           std::to_string(layers[depth].channels), std::to_string(layers[depth].footprint_bytes)});
    }
  }
  return rows;
}

}  // namespace

std::string format_inspection_text(const Model& model, const Inspection* inspection) {
  const Recipe& recipe = model.network.recipe;
  std::string text = std::format(
      "Recipe {}, seed {}\nClasses: {}\n\n{}", escape_unprintable(recipe.name), model.seed,
      escape_unprintable(join(model.classes, ", ")), format_text_table(make_layer_rows(model)));
  if (inspection == nullptr) return text;
  const Prediction& prediction = inspection->prediction;
  return std::format(
      "{}\n{}\n{}: {} ({:.2f})\n", text, format_text_table(make_activity_rows(model, *inspection)),
      escape_unprintable(inspection->path),
      prediction.unknown ? "unknown" : escape_unprintable(model.classes[prediction.label]),
      prediction.scores[prediction.label]);
}

}  // namespace spikemotion
