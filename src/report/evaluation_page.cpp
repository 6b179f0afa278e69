#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>
#include <utility>

#include "choices.h"
#include "html.h"
#include "images.h"
#include "plots.h"
#include "recording_images.h"
#include "sections.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/parallel.h"
#include "svg.h"

namespace spikemotion {
namespace {

constexpr int kMaxThumbnails = 18;
constexpr size_t kMaxTabledClasses = 50;

// The last part of the path that says something.
std::string get_short_name(const Dataset& dataset) {
  std::filesystem::path path = dataset.name;
  if (!path.has_filename() || path.filename() == "manifest.csv") path = path.parent_path();
  return path.has_filename() ? path.filename().string() : dataset.name;
}

std::string render_headline(const Evaluation& evaluation) {
  std::vector<html::Fact> facts = {
      {format_percent(evaluation.accuracy), "accuracy"},
      {std::to_string(evaluation.outcomes.size()),
       std::format("test clips in {} classes", evaluation.classes.size())}};
  double spikes = 0;
  double operations = 0;
  for (const StreamScore& stream : evaluation.streams) {
    spikes += stream.spikes_per_clip;
    operations += stream.synaptic_operations_per_clip;
  }
  if (operations > 0) {
    facts.push_back({plot::format_brief_number(spikes), "spikes a clip"});
    facts.push_back({plot::format_brief_number(operations), "synaptic operations a clip"});
  }
  return html::facts(facts);
}

std::string render_accuracy_figure(const Evaluation& evaluation) {
  plot::BarChart chart{"accuracy (%)", {}, {{}}, 100};
  const auto add = [&](const std::string& name, const Accuracy& accuracy) {
    chart.categories.push_back(name);
    chart.series[0].values.push_back(100 * accuracy.mean());
    chart.series[0].errors.push_back(100 * accuracy.deviation());
  };
  for (const StreamScore& stream : evaluation.streams) add(stream.name, stream.accuracy);
  if (evaluation.streams.size() != 1) add("all streams", evaluation.accuracy);
  for (const Control& control : evaluation.controls)
    add("control: " + control.name, control.accuracy);
  return html::figure("Accuracy by stream", plot::draw_bars(chart),
                      evaluation.options.runs > 1 ? "Mean and deviation over the runs." : "");
}

// Only where the streams leave space beside the confusion matrix, which says the same.
std::string render_class_figure(const Evaluation& evaluation) {
  if (evaluation.streams.size() > 3 || evaluation.classes.size() > 10) return "";
  plot::BarChart chart{"accuracy (%)", evaluation.classes, {{}}, 100};
  for (size_t i = 0; i < evaluation.classes.size(); ++i) {
    const std::vector<size_t>& counts = evaluation.confusion[i];
    const double tested = std::accumulate(counts.begin(), counts.end(), 0.0);
    chart.series[0].values.push_back(tested > 0 ? 100 * static_cast<double>(counts[i]) / tested
                                                : NAN);
  }
  return html::figure("Accuracy by class", plot::draw_bars(chart));
}

std::string render_confusion_figure(const Evaluation& evaluation) {
  const std::vector<std::string>& classes = evaluation.classes;
  plot::HeatMap map{"true", "predicted", classes, classes, {classes.size(), classes.size()}, true};
  for (size_t i = 0; i < classes.size(); ++i) {
    std::ranges::copy(evaluation.confusion[i], map.values.row(i).begin());
  }
  return html::figure("Confusion matrix", plot::draw_heat_map(map),
                      evaluation.options.runs > 1 ? "Test clips, summed over the runs." : "");
}

// The CSV file has the whole confusion matrix, unless that is too large to open.
std::string render_class_table(const Evaluation& evaluation) {
  const std::vector<std::string>& classes = evaluation.classes;
  TextRows rows = {{"class", "tested", "right", "most often taken for"}};
  TextRows matrix = {{"true \\ predicted"}};
  for (size_t i = 0; i < classes.size(); ++i) {
    std::vector<size_t> counts = evaluation.confusion[i];
    if (classes.size() <= kMaxTabledClasses) {
      matrix.front().push_back(classes[i]);
      auto& row = matrix.emplace_back(1, classes[i]);
      for (const size_t count : counts) row.push_back(std::to_string(count));
    }
    const size_t tested = std::accumulate(counts.begin(), counts.end(), size_t{0});
    const size_t right = std::exchange(counts[i], 0);
    const auto most_confused = std::ranges::max_element(counts);
    rows.push_back({classes[i], std::to_string(tested), std::to_string(right),
                    *most_confused > 0 ? classes[most_confused - counts.begin()] : ""});
  }
  return html::table("By class", rows) +
         (matrix.size() > 1 ? html::table("Confusion counts", matrix) : "");
}

std::string render_thumbnail(const Sample& sample, const Sampling& video) {
  try {
    return image::render_strip(draw_recording(load_recording(sample, video), 3),
                               sample.path.string(), 3, 114);
  } catch (const InputError&) {
    // A long evaluation must not be lost because a thumbnail is.
    return html::paragraph("No image.");
  }
}

std::string render_choices_table(const Model& model) {
  TextRows rows = {{"setting", "choice"}};
  for (const auto& [what, choice] : describe_choices(model)) rows.push_back({what, choice});
  if (rows.size() == 1) return "";
  return html::details("What validation chose", html::table("In the first training", rows));
}

std::string render_errors_section(const Evaluation& evaluation, const Dataset& dataset) {
  std::vector<Outcome> wrong = evaluation.outcomes;
  std::erase_if(wrong, [](const Outcome& outcome) { return outcome.truth == outcome.predicted; });
  if (wrong.empty()) {
    return html::section("Misclassified clips", html::paragraph("None in the first run."));
  }
  const std::vector<std::string>& classes = evaluation.classes;
  const std::vector<int> shown =
      image::spread_indices(static_cast<int>(wrong.size()), kMaxThumbnails);
  std::vector<std::string> cards(shown.size());
  parallel_for(shown.size(), [&](size_t i) {
    const Outcome& outcome = wrong[shown[i]];
    cards[i] =
        html::figure(classes[outcome.truth] + ", taken for " + classes[outcome.predicted],
                     render_thumbnail(dataset.samples.at(outcome.sample), evaluation.recipe.video),
                     outcome.path.filename().string());
  });
  TextRows rows = {{"path", "true", "predicted"}};
  for (const Outcome& outcome : wrong) {
    rows.push_back({outcome.path.string(), classes[outcome.truth], classes[outcome.predicted]});
  }
  return html::section(
      "Misclassified clips",
      html::paragraph(
          std::format("{} of {} in the first run{}.", wrong.size(), evaluation.outcomes.size(),
                      shown.size() < wrong.size() ? ", of which a sample is shown" : "")) +
          html::columns(std::accumulate(cards.begin(), cards.end(), std::string())) +
          html::details("List them all", html::table("Misclassified clips", rows)));
}

std::string render_cost_section(const Evaluation& evaluation) {
  if (evaluation.streams.empty()) return "";
  plot::BarChart spikes{.value_label = "spikes", .series = {{}}, .decimals = 0};
  plot::BarChart operations{.value_label = "synaptic operations", .series = {{}}, .decimals = 0};
  TextRows rows = {{"stream", "accuracy (%)", "deviation", "spikes a clip", "neurons that fire (%)",
                    "synaptic operations a clip"}};
  for (const StreamScore& stream : evaluation.streams) {
    spikes.categories.push_back(stream.name);
    spikes.series[0].values.push_back(stream.spikes_per_clip);
    operations.series[0].values.push_back(stream.synaptic_operations_per_clip);
    rows.push_back({stream.name, std::format("{:.1f}", 100 * stream.accuracy.mean()),
                    std::format("{:.1f}", 100 * stream.accuracy.deviation()),
                    std::format("{:.0f}", stream.spikes_per_clip),
                    std::format("{:.2f}", 100 * stream.spikes_per_neuron),
                    std::format("{:.0f}", stream.synaptic_operations_per_clip)});
  }
  operations.categories = spikes.categories;
  return html::section(
      "Cost",
      html::columns(html::figure("Spikes a clip", plot::draw_bars(spikes),
                                 "Fired by the stream's layers, on average over the test clips.") +
                    html::figure("Synaptic operations a clip", plot::draw_bars(operations),
                                 "One is the delivery of one spike to one neuron.")) +
          html::table("Streams", rows));
}

}  // namespace

std::string format_evaluation_page(const Evaluation& evaluation, const Dataset& dataset,
                                   const Provenance& provenance) {
  const std::string markup =
      render_headline(evaluation) +
      html::columns(
          html::stack(render_accuracy_figure(evaluation) + render_class_figure(evaluation)) +
          render_confusion_figure(evaluation)) +
      html::details("As tables", render_class_table(evaluation)) +
      render_choices_table(evaluation.model) +
      render_learning_section(
          evaluation.model.network,
          evaluation.folds * evaluation.options.runs > 1
              ? "In the first fold of the first run, by STDP and without labels."
              : "By STDP, without labels.") +
      render_errors_section(evaluation, dataset) + render_cost_section(evaluation) +
      render_rerun_section(evaluation.recipe, evaluation.options.seed, provenance);
  return html::page(
      std::format("Recipe {} on {}", evaluation.recipe.name, get_short_name(dataset)),
      std::format("Tested by {} ({}, {}), seed {}. {}", get_protocol_name(evaluation.protocol),
                  format_count(evaluation.folds, "fold"),
                  format_count(evaluation.options.runs, "run"), evaluation.options.seed,
                  provenance.coverage),
      markup);
}

}  // namespace spikemotion
