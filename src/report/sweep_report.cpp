#include <algorithm>
#include <format>

#include "html.h"
#include "plots.h"
#include "sections.h"
#include "spikemotion/core/text.h"
#include "spikemotion/report/experiments.h"

namespace spikemotion {
namespace {

constexpr size_t kMaxBars = 30;

std::string describe_method(const SweepPlan& plan) {
  const EvaluationOptions& options = plan.options.evaluation;
  return std::format(
      "{} by {} ({}, {}), seed {}, chosen on {}.", format_count(plan.settings.size(), "setting"),
      get_protocol_name(plan.protocol), format_count(plan.trials.size() / options.runs, "fold"),
      format_count(options.runs, "run"), options.seed,
      plan.uses_validation_split ? "the validation split" : "folds inside the training clips");
}

std::string describe_test(const Sweep& sweep) {
  return sweep.scores[sweep.chosen].times_chosen == sweep.tests.size()
             ? "Test accuracy of the chosen setting"
             : "Test accuracy, each fold with its own choice";
}

TextRows make_setting_rows(const Sweep& sweep) {
  TextRows rows = {{"setting", "validation", "times chosen"}};
  for (size_t s = 0; s < sweep.scores.size(); ++s) {
    const SettingScore& score = sweep.scores[s];
    rows.push_back({sweep.plan.describe(s),
                    score.failure.empty() ? format_percent(score.validation) : "failed",
                    std::to_string(score.times_chosen)});
  }
  return rows;
}

std::vector<std::string> list_failures(const Sweep& sweep) {
  std::vector<std::string> lines;
  for (size_t s = 0; s < sweep.scores.size(); ++s) {
    if (sweep.scores[s].failure.empty()) continue;
    lines.push_back(sweep.plan.describe(s) + " failed: " + sweep.scores[s].failure);
  }
  return lines;
}

std::string render_validation_figure(const Sweep& sweep) {
  const std::vector<SettingScore>& scores = sweep.scores;
  std::vector<size_t> shown = make_indices(scores.size());
  std::erase_if(shown, [&](size_t s) { return !scores[s].failure.empty(); });
  std::ranges::stable_sort(shown, std::greater(),
                           [&](size_t s) { return scores[s].validation.mean(); });
  shown.resize(std::min(shown.size(), kMaxBars));
  std::ranges::sort(shown);
  plot::BarChart chart{
      .value_label = "validation accuracy (%)", .series = {{}}, .max = 100, .width = 720};
  for (const size_t s : shown) {
    chart.categories.push_back(join(sweep.plan.settings[s].values, ", "));
    chart.series[0].values.push_back(100 * scores[s].validation.mean());
    chart.series[0].errors.push_back(100 * scores[s].validation.deviation());
  }
  std::vector<std::string> keys;
  keys.reserve(sweep.plan.options.variations.size());
  for (const Variation& variation : sweep.plan.options.variations) keys.push_back(variation.key);
  return html::figure("Validation accuracy by " + join(keys, ", "), plot::draw_bars(chart),
                      scores.size() > kMaxBars ? "The best settings." : "");
}

TextRows make_test_rows(const Sweep& sweep) {
  TextRows rows = {{"its choice", "fold", "seed", "tested", "right"}};
  for (const SweepResult& test : sweep.tests) {
    rows.push_back({sweep.plan.describe(test.job.setting), sweep.plan.fold(test.job).name,
                    std::to_string(sweep.plan.seed(test.job)), std::to_string(test.tested),
                    std::to_string(test.correct)});
  }
  return rows;
}

}  // namespace

std::string format_sweep_text(const Sweep& sweep) {
  std::string text =
      describe_method(sweep.plan) + "\n\n" + format_text_table(make_setting_rows(sweep));
  for (const std::string& line : list_failures(sweep)) text += line + '\n';
  return std::format("{}\nChosen: {}\n{}: {}\n", text, sweep.plan.describe(sweep.chosen),
                     describe_test(sweep), format_percent(sweep.test));
}

std::string format_sweep_csv(const Sweep& sweep) {
  TextRows rows(1);
  for (const Variation& variation : sweep.plan.options.variations) rows[0].push_back(variation.key);
  rows[0].insert(rows[0].end(), {"validation_accuracy", "deviation", "times_chosen", "failure"});
  for (size_t s = 0; s < sweep.scores.size(); ++s) {
    const SettingScore& score = sweep.scores[s];
    const bool ran = score.failure.empty();
    auto& row = rows.emplace_back(sweep.plan.settings[s].values);
    row.insert(row.end(), {ran ? std::format("{:.2f}", 100 * score.validation.mean()) : "",
                           ran ? std::format("{:.2f}", 100 * score.validation.deviation()) : "",
                           std::to_string(score.times_chosen), score.failure});
  }
  return format_csv_table(rows);
}

std::string format_sweep_page(const Sweep& sweep, const Provenance& provenance) {
  const Recipe& recipe = sweep.plan.settings[sweep.chosen].recipe;
  std::string validation =
      render_validation_figure(sweep) +
      html::table("Settings", make_setting_rows(sweep), format_sweep_csv(sweep));
  for (const std::string& line : list_failures(sweep)) validation += html::paragraph(line);
  return html::page(
      "Sweep of recipe " + recipe.name, describe_method(sweep.plan) + ' ' + provenance.coverage,
      html::facts({{sweep.plan.describe(sweep.chosen), "Chosen on validation"},
                   {format_percent(sweep.test), describe_test(sweep)}}) +
          html::section("Validation", validation) +
          html::section("Test", html::table("Test clips by fold", make_test_rows(sweep))) +
          render_rerun_section(recipe, sweep.plan.options.evaluation.seed, provenance));
}

}  // namespace spikemotion
