#include "choices.h"
#include "json.h"
#include "layer_views.h"
#include "spikemotion/report/results.h"
#include "spikemotion/report/segments.h"

namespace spikemotion {
namespace {

Json make_accuracy_json(const Accuracy& accuracy) {
  return {{"accuracy", accuracy.mean()},
          {"accuracy_std", accuracy.deviation()},
          {"accuracy_runs", accuracy.runs}};
}

Json make_choices_json(const Model& model) {
  Json result = Json::object();
  for (const auto& [what, choice] : describe_choices(model)) result[what] = choice;
  return result;
}

}  // namespace

std::string format_evaluation_json(const Evaluation& evaluation) {
  Json result = make_accuracy_json(evaluation.accuracy);
  result["samples"] = evaluation.outcomes.size();
  result["protocol"] = get_protocol_name(evaluation.protocol);
  result["folds"] = evaluation.folds;
  result["runs"] = evaluation.options.runs;
  result["classes"] = evaluation.classes;
  result["confusion"] = evaluation.confusion;
  for (const StreamScore& stream : evaluation.streams) {
    Json& entry = result["streams"][stream.name] = make_accuracy_json(stream.accuracy);
    entry["spikes_per_clip"] = stream.spikes_per_clip;
    entry["spikes_per_neuron"] = stream.spikes_per_neuron;
    entry["synaptic_operations_per_clip"] = stream.synaptic_operations_per_clip;
    entry["activation_sparsity"] = 1 - stream.spikes_per_neuron;
    entry["footprint_bytes"] = count_footprint_bytes(evaluation.model.network, stream.name);
  }
  for (const Control& control : evaluation.controls) {
    result["controls"][control.name] = make_accuracy_json(control.accuracy);
  }
  if (evaluation.calibration_error) result["calibration_error"] = *evaluation.calibration_error;
  if (evaluation.unaffected_accuracy) {
    result["unaffected_accuracy"] = evaluation.unaffected_accuracy->mean();
  }
  result["choices"] = make_choices_json(evaluation.model);
  for (const Outcome& outcome : evaluation.outcomes) {
    result["predictions"].push_back({{"path", outcome.path.string()},
                                     {"truth", evaluation.classes[outcome.truth]},
                                     {"label", evaluation.classes[outcome.predicted]}});
  }
  result["recipe"] = evaluation.recipe.name;
  result["recipe_toml"] = format_recipe(evaluation.recipe);
  result["seed"] = evaluation.options.seed;
  return format_json_line(result);
}

std::string format_prediction_json(const Model& model, const std::string& path,
                                   const Prediction& prediction) {
  Json result = {{"path", path}, {"label", model.classes[prediction.label]}};
  for (size_t c = 0; c < model.classes.size(); ++c) {
    result["scores"][model.classes[c]] = prediction.scores[c];
  }
  result["novelty"] = prediction.novelty;
  result["unknown"] = prediction.unknown;
  return format_json_line(result);
}

std::string format_training_json(const Model& model, size_t clips, const std::string& path) {
  Json result = {{"model", path},
                 {"samples", clips},
                 {"classes", model.classes},
                 {"recipe", model.network.recipe.name},
                 {"choices", make_choices_json(model)},
                 {"validation_accuracy", model.validation_accuracy},
                 {"seed", model.seed}};
  if (const auto& validation = model.timeline.validation) {
    result.update(make_timeline_accuracy_json(*validation));
  }
  return format_json_line(result);
}

std::string format_segment_json(const std::string& path, const Segment& segment) {
  return format_json_line({{"path", path},
                           {"start", segment.start},
                           {"end", segment.end},
                           {"label", segment.label},
                           {"score", segment.score}});
}

}  // namespace spikemotion
