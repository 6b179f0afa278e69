#include "json.h"
#include "layer_views.h"
#include "spikemotion/report/experiments.h"

namespace spikemotion {
namespace {

Json make_outcome_json(const Accuracy& accuracy, const std::string& failure) {
  if (!failure.empty()) return {{"accuracy", nullptr}, {"failure", failure}};
  return {{"accuracy", accuracy.mean()},
          {"accuracy_std", accuracy.deviation()},
          {"accuracy_runs", accuracy.runs}};
}

Json make_values_json(const SweepPlan& plan, size_t setting) {
  Json values;
  for (size_t i = 0; i < plan.options.variations.size(); ++i) {
    values[plan.options.variations[i].key] = plan.settings[setting].values[i];
  }
  return values;
}

std::string format_with_method(Json result, Protocol protocol, const EvaluationOptions& options,
                               const Recipe& recipe) {
  result.update({{"protocol", get_protocol_name(protocol)},
                 {"runs", options.runs},
                 {"seed", options.seed},
                 {"recipe", recipe.name},
                 {"recipe_toml", format_recipe(recipe)}});
  return format_json_line(result);
}

}  // namespace

std::string format_two_stream_json(const TwoStreamTables& tables, const std::string& coverage) {
  Json result = {{"samples", tables.samples}};
  if (!coverage.empty()) result["coverage"] = coverage;
  for (const TwoStreamRow& row : tables.rows) {
    Json entry = {{"table", row.table}, {"cutoff", row.cutoff}};
    for (const TwoStreamCell& cell : row.cells) {
      Json& score = entry["streams"][cell.name] = make_outcome_json(cell.accuracy, cell.failure);
      if (!cell.paper) continue;
      score["paper_accuracy"] = cell.paper->mean / 100;
      score["paper_accuracy_std"] = cell.paper->deviation / 100;
    }
    result["rows"].push_back(entry);
  }
  return format_with_method(result, tables.protocol, tables.options, tables.recipe);
}

std::string format_sweep_json(const Sweep& sweep) {
  const SweepPlan& plan = sweep.plan;
  Json result = {{"chosen", make_values_json(plan, sweep.chosen)},
                 {"test", make_outcome_json(sweep.test, "")},
                 {"chosen_on", plan.uses_validation_split ? "validation-split" : "training-folds"}};
  for (size_t s = 0; s < sweep.scores.size(); ++s) {
    const SettingScore& score = sweep.scores[s];
    result["settings"].push_back(
        {{"values", make_values_json(plan, s)},
         {"validation", make_outcome_json(score.validation, score.failure)},
         {"times_chosen", score.times_chosen}});
  }
  for (const SweepResult& test : sweep.tests) {
    result["folds"].push_back({{"name", plan.fold(test.job).name},
                               {"seed", plan.seed(test.job)},
                               {"chosen", make_values_json(plan, test.job.setting)},
                               {"tested", test.tested},
                               {"correct", test.correct}});
  }
  return format_with_method(result, plan.protocol, plan.options.evaluation,
                            plan.settings[sweep.chosen].recipe);
}

std::string format_inspection_json(const Model& model, const Inspection* inspection) {
  const Recipe& recipe = model.network.recipe;
  Json result = {{"recipe", recipe.name}, {"seed", model.seed}, {"classes", model.classes}};
  for (size_t s = 0; s < recipe.streams.size(); ++s) {
    Json stream = {{"layers", Json::array()}};
    if (inspection) stream["input_spikes"] = inspection->streams[s].input.spikes;
    const std::vector<LayerView> layers = view_layers(model.network.streams[s]);
    for (size_t depth = 0; depth < layers.size(); ++depth) {
      const Extent kernel = layers[depth].kernel;
      Json layer = {{"filters", layers[depth].count_filters()},
                    {"kernel", {kernel.frames, kernel.height, kernel.width}},
                    {"channels", layers[depth].channels},
                    {"footprint_bytes", layers[depth].footprint_bytes}};
      if (inspection) {
        const Activity& activity = inspection->streams[s].layers[depth].activity;
        layer.update({{"neurons", activity.neurons},
                      {"input_spikes", get_input_spike_count(inspection->streams[s], depth)},
                      {"spikes", activity.spikes},
                      {"activation_sparsity", get_activation_sparsity(activity)},
                      {"synaptic_operations", activity.synaptic_operations}});
      }
      stream["layers"].push_back(layer);
    }
    result["streams"][recipe.streams[s].name] = stream;
  }
  if (inspection) {
    result["path"] = inspection->path;
    result["label"] = model.classes[inspection->prediction.label];
    result["unknown"] = inspection->prediction.unknown;
  }
  result["recipe_toml"] = format_recipe(recipe);
  return format_json_line(result);
}

}  // namespace spikemotion
