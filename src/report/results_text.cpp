#include <format>

#include "choices.h"
#include "layer_views.h"
#include "spikemotion/core/text.h"
#include "spikemotion/report/results.h"
#include "text_table.h"

namespace spikemotion {
namespace {

std::string format_stream_table(const Evaluation& evaluation) {
  TextRows rows = {
      {"stream", "accuracy", "spikes a clip", "neurons that fire", "synaptic operations", "bytes"}};
  for (const StreamScore& stream : evaluation.streams) {
    rows.push_back({stream.name, format_percent(stream.accuracy),
                    std::format("{:.0f}", stream.spikes_per_clip),
                    std::format("{:.2f}%", 100 * stream.spikes_per_neuron),
                    std::format("{:.0f}", stream.synaptic_operations_per_clip),
                    std::to_string(count_footprint_bytes(evaluation.model.network, stream.name))});
  }
  return format_text_table(rows);
}

std::string format_confusion_table(const Evaluation& evaluation) {
  TextRows rows = {{"true \\ predicted"}};
  for (size_t truth = 0; truth < evaluation.classes.size(); ++truth) {
    rows.front().push_back(std::to_string(truth + 1));
    auto& row = rows.emplace_back(1, std::format("{:2} {}", truth + 1, evaluation.classes[truth]));
    for (const size_t count : evaluation.confusion[truth]) {
      row.push_back(count == 0 ? "." : std::to_string(count));
    }
  }
  return format_text_table(rows);
}

std::string format_choices(const Model& model, std::string_view heading) {
  std::string text;
  for (const auto& [what, choice] : describe_choices(model))
    text += std::format("  {}: {}\n", what, choice);
  return text.empty() ? "" : std::format("{}:\n{}", heading, text);
}

}  // namespace

std::string format_evaluation_text(const Evaluation& evaluation) {
  const bool is_single = evaluation.folds * evaluation.options.runs == 1;
  std::string text = std::format(
      "Recipe {}, seed {}: {} by {} ({}, {})\n{}\n{}\n{}\n", evaluation.recipe.name,
      evaluation.options.seed, format_count(evaluation.outcomes.size(), "test clip"),
      get_protocol_name(evaluation.protocol), format_count(evaluation.folds, "fold"),
      format_count(evaluation.options.runs, "run"),
      format_choices(evaluation.model,
                     is_single ? "Chosen by validation" : "Chosen by validation in the first fold"),
      format_stream_table(evaluation), format_confusion_table(evaluation));
  for (const Control& control : evaluation.controls) {
    text += std::format("With {}: {}\n", control.name, format_percent(control.accuracy));
  }
  if (evaluation.unaffected_accuracy) {
    text += std::format("Without test clips that have a neighbouring excerpt in training: {}\n",
                        format_percent(*evaluation.unaffected_accuracy));
  }
  return text + std::format("Accuracy: {}\n", format_percent(evaluation.accuracy));
}

std::string format_prediction_text(const Model& model, const std::string& path,
                                   const Prediction& prediction) {
  return std::format(
      "{}\t{}\t{:.2f}\n", escape_unprintable(path),
      prediction.unknown ? "unknown" : escape_unprintable(model.classes[prediction.label]),
      prediction.scores[prediction.label]);
}

std::string format_training_text(const Model& model, size_t clips, const std::string& path) {
  const auto& validation = model.timeline.validation;
  std::string accuracy;
  if (validation) {
    accuracy = std::format("On held-out parts of the recordings (optimistic):\n  {}\n",
                           format_timeline_accuracy(*validation));
  } else if (model.validation_accuracy > 0) {
    accuracy = std::format("Accuracy on held-out training clips (optimistic): {:.1f}%\n",
                           100 * model.validation_accuracy);
  }
  return std::format("Trained recipe {} on {} {} of {} classes: {}\n{}{}Saved {}\n",
                     model.network.recipe.name, clips, validation ? "annotations" : "clips",
                     model.classes.size(), escape_unprintable(join(model.classes, ", ")),
                     format_choices(model, "Chosen by validation"), accuracy, path);
}

}  // namespace spikemotion
