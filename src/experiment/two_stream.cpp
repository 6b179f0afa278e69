#include "spikemotion/experiment/two_stream.h"

#include <algorithm>
#include <map>

#include "spikemotion/core/error.h"
#include "two_stream_figures.h"

namespace spikemotion {
namespace {

// The recipes of tables 2 to 7. Table 8 repeats all but the last.
constexpr std::array<std::string_view, 6> kTableRecipes = {
    "two-stream-early-fusion", "two-stream-optical-flow", "two-stream-frame-subtraction",
    "two-stream-motion-grid",  "two-stream-3d",           "subtraction-3d"};

constexpr const char* kTable8Note =
    "Table 8 uses settings that the paper does not state: center_sigma=0.1, target_time=0.65, "
    "stdp_tau=1, threshold_mean=8 and threshold_deviation=0.1, except where --set gives a value. "
    "They are from the authors' program for it, apps/multi_stream/TwoStream_LOO.cpp in the CSNN "
    "simulator.";

// Applies the settings of kTable8Note to the keys that have their values of `defaults`.
void apply_table_8_settings(StreamSettings& stream, const StreamSettings& defaults) {
  const auto replace_default = [](double& value, double default_value, double table_8_value) {
    if (value == default_value) value = table_8_value;
  };
  replace_default(stream.encoder.on_off.center_sigma, defaults.encoder.on_off.center_sigma, 0.1);
  const LayerSettings& default_layer = defaults.layers.front();
  for (LayerSettings& layer : stream.layers) {
    replace_default(layer.stdp.target_time, default_layer.stdp.target_time, 0.65);
    replace_default(layer.stdp.tau, default_layer.stdp.tau, 1);
    replace_default(layer.threshold_mean, default_layer.threshold_mean, 8);
    replace_default(layer.threshold_deviation, default_layer.threshold_deviation, 0.1);
  }
}

bool has_stream(const Recipe& recipe, const std::string& name) {
  return std::ranges::contains(recipe.streams, name, &StreamSettings::name);
}

struct FusionScores {
  std::map<Fusion, Accuracy> accuracies;
  // The error message of each stream that could not be trained.
  std::map<std::string, std::string> errors;
  size_t sample_count = 0;
};

// Each stream runs once a fold, whichever pairs it is in. One that cannot be trained is dropped.
FusionScores evaluate_pairs(Workspace& workspace, Recipe recipe, std::vector<Fusion> pairs,
                            EvaluationOptions options) {
  FusionScores scores;
  while (!recipe.streams.empty()) {
    std::erase_if(pairs, [&](const Fusion& pair) {
      return !has_stream(recipe, pair[0]) || !has_stream(recipe, pair[1]);
    });
    options.fusions = pairs;
    options.score_streams = true;
    try {
      const Evaluation evaluation = evaluate(workspace, recipe, options);
      scores.accuracies.insert_range(std::views::zip(pairs, evaluation.fusions));
      for (const StreamScore& stream : evaluation.streams) {
        scores.accuracies[{stream.name}] = stream.accuracy;
      }
      scores.sample_count = evaluation.outcomes.size();
      break;
    } catch (const SilentStream& error) {
      scores.errors[error.stream()] = error.what();
      std::erase_if(recipe.streams,
                    [&](const StreamSettings& stream) { return stream.name == error.stream(); });
    }
  }
  return scores;
}

TwoStreamCell make_cell(const FusionScores& scores, const Fusion& streams, int cutoff,
                        std::optional<KnownDataset> dataset) {
  const bool is_fused = streams.size() == 2;
  TwoStreamCell cell{is_fused ? "fused" : streams[0]};
  for (const std::string& name : streams) {
    if (scores.errors.contains(name)) cell.failure = scores.errors.at(name);
  }
  if (cell.failure.empty()) cell.accuracy = scores.accuracies.at(streams);
  if (dataset) {
    cell.paper =
        find_paper_figure(*dataset, cutoff, is_fused ? streams[0] + '+' + streams[1] : streams[0]);
  }
  return cell;
}

}  // namespace

Recipe make_two_stream_recipe(std::optional<KnownDataset> dataset) {
  Recipe recipe = load_recipe("spatial", dataset);
  recipe.name = "two-stream";
  recipe.description = "Two-stream paper: all six streams";
  for (const std::string_view name : kTableRecipes) {
    for (const StreamSettings& stream : load_recipe(std::string(name), dataset).streams) {
      if (!has_stream(recipe, stream.name)) recipe.streams.push_back(stream);
    }
  }
  return recipe;
}

TwoStreamTables reproduce_two_stream(Workspace& workspace, const Recipe& recipe,
                                     std::optional<KnownDataset> dataset,
                                     const EvaluationOptions& options,
                                     const std::function<void(Recipe&)>& apply_overrides) {
  std::vector<Fusion> pairs;
  for (const std::string_view name : kTableRecipes) {
    Fusion& pair = pairs.emplace_back();
    for (const StreamSettings& stream : load_recipe(std::string(name)).streams) {
      if (!has_stream(recipe, stream.name)) {
        fail("recipe {}: the paper's tables need a stream named '{}'", recipe.name, stream.name);
      }
      pair.push_back(stream.name);
    }
  }
  TwoStreamTables tables{recipe, options,
                         options.protocol.value_or(get_default_protocol(workspace.dataset()))};
  tables.table_8_note = kTable8Note;
  Recipe table_8_recipe = recipe;
  const StreamSettings defaults = load_recipe("spatial", dataset).streams.front();
  for (StreamSettings& stream : table_8_recipe.streams) apply_table_8_settings(stream, defaults);
  if (apply_overrides) apply_overrides(table_8_recipe);
  workspace.recordings.enable();
  for (const int cutoff : {0, 10, 20}) {
    Recipe variant = cutoff == 0 ? recipe : table_8_recipe;
    if (cutoff > 0) set_key(variant, "stream.cutoff", std::to_string(cutoff));
    if (cutoff == 10) pairs.pop_back();
    const FusionScores scores = evaluate_pairs(workspace, variant, pairs, options);
    workspace.encodings.clear();
    tables.samples = std::max(tables.samples, scores.sample_count);
    for (const auto& [i, pair] : std::views::enumerate(pairs)) {
      const char* part_of_table_8 = cutoff == 10 ? "8a" : "8b";
      tables.rows.push_back({cutoff == 0 ? std::to_string(i + 2) : part_of_table_8,
                             variant.streams.front().encoder.on_off.cutoff,
                             {make_cell(scores, {pair[0]}, cutoff, dataset),
                              make_cell(scores, {pair[1]}, cutoff, dataset),
                              make_cell(scores, pair, cutoff, dataset)}});
    }
  }
  if (tables.samples == 0) throw InputError(tables.rows.front().cells.front().failure);
  return tables;
}

}  // namespace spikemotion
