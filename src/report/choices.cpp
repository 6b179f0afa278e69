#include "choices.h"

#include <format>
#include <set>

#include "spikemotion/core/text.h"

namespace spikemotion {
namespace {

std::string describe_mirroring(const Model& model) {
  std::vector<std::string> without;
  for (size_t c = 0; c < model.classes.size(); ++c) {
    if (!model.head.mirrored[c]) without.push_back(escape_unprintable(model.classes[c]));
  }
  if (without.size() == model.classes.size()) return "off";
  return without.empty() ? "on" : "on, except for " + join(without, ", ");
}

}  // namespace

std::vector<std::pair<std::string, std::string>> describe_choices(const Model& model) {
  const Recipe& recipe = model.network.recipe;
  std::vector<std::pair<std::string, std::string>> choices;
  if (recipe.readout.mirror == Mirror::kChoose) {
    choices.emplace_back("mirroring", describe_mirroring(model));
  }
  if (model.timeline.validation) {
    choices.emplace_back("window", std::format("{:.2g} s", model.clip_seconds));
    choices.emplace_back("smoothing", std::format("{:.2g} s", model.timeline.smoothing_seconds));
    choices.emplace_back("shortest bout", std::format("{:.2g} s", model.timeline.min_bout_seconds));
  }
  if (!recipe.readout.choose) return choices;

  const std::vector<Block> blocks = get_feature_blocks(recipe);
  std::set<bool> views;
  std::set<std::string> grids;
  std::vector<double> fractions(recipe.streams.size());
  for (size_t b = 0; b < blocks.size(); ++b) {
    if (model.head.weights[b] <= 0) continue;
    const StreamSettings& stream = recipe.streams[blocks[b].stream];
    const Extent grid = stream.pool[blocks[b].grid];
    views.insert(stream.encoder.track);
    grids.insert(std::format("{}x{}x{}", grid.frames, grid.height, grid.width));
    fractions[blocks[b].stream] += model.head.variance_fractions[b];
  }
  std::vector<std::string> weights;
  weights.reserve(fractions.size());
  for (size_t s = 0; s < fractions.size(); ++s) {
    weights.push_back(std::format("{} {:.0f}%", recipe.streams[s].name, 100 * fractions[s]));
  }
  choices.emplace_back("tracking", views.size() == 2      ? "on, beside the whole frame"
                                   : views.contains(true) ? "on"
                                                          : "off");
  choices.emplace_back("pooling", join({grids.begin(), grids.end()}, ", "));
  choices.emplace_back("streams", join(weights, ", "));
  if (uses_c(recipe.readout.classifier)) {
    choices.emplace_back("c", std::format("{:g}", model.head.c));
  }
  return choices;
}

}  // namespace spikemotion
