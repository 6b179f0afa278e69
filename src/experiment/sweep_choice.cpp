#include <algorithm>
#include <expected>

#include "spikemotion/core/error.h"
#include "spikemotion/experiment/sweep.h"

namespace spikemotion {
namespace {

struct ResultCounts {
  double correct = 0;
  double tested = 0;
};

// The sum of several results, or the error message of the first that failed.
using ResultSum = std::expected<ResultCounts, std::string>;

void add_result(ResultSum& sum, const SweepResult& result) {
  if (sum && !result.failure.empty()) sum = std::unexpected(result.failure);
  if (!sum) return;
  sum->correct += static_cast<double>(result.correct);
  sum->tested += static_cast<double>(result.tested);
}

// A failure ranks below every accuracy.
double get_sum_accuracy(const ResultSum& sum) { return sum ? sum->correct / sum->tested : -1; }

// Sorted, so that nothing depends on the order in which jobs finished.
std::vector<SweepResult> sort_results(std::vector<SweepJob> jobs,
                                      std::span<const SweepResult> results) {
  std::vector<SweepResult> sorted(results.begin(), results.end());
  std::ranges::sort(sorted, {}, &SweepResult::job);
  std::ranges::sort(jobs);
  if (!std::ranges::equal(sorted, jobs, {}, &SweepResult::job)) {
    fail("the sweep needs one result for each of its {} jobs, and no other; got {} results",
         jobs.size(), results.size());
  }
  return sorted;
}

Accuracy compute_run_accuracies(const std::vector<ResultSum>& runs) {
  return {{std::from_range, std::views::transform(runs, get_sum_accuracy)}};
}

}  // namespace

std::vector<SweepJob> choose_settings(const SweepPlan& plan,
                                      std::span<const SweepResult> validation) {
  std::vector sums(plan.trials.size(), std::vector<ResultSum>(plan.settings.size()));
  for (const SweepResult& result : sort_results(plan.jobs, validation)) {
    add_result(sums[result.job.trial][result.job.setting], result);
  }
  std::vector<SweepJob> tests;
  for (const std::vector<ResultSum>& trial : sums) {
    const auto best = std::ranges::max_element(trial, {}, get_sum_accuracy);
    if (!best->has_value()) {
      fail("no setting of the sweep can be trained; with {}: {}", plan.describe(0), best->error());
    }
    tests.push_back({static_cast<size_t>(best - trial.begin()), tests.size(), SweepJob::kTest});
  }
  return tests;
}

Sweep finish_sweep(const SweepPlan& plan, std::span<const SweepResult> validation,
                   std::span<const SweepResult> tests) {
  Sweep sweep{plan, std::vector<SettingScore>(plan.settings.size())};
  const std::vector<ResultSum> empty_runs(plan.options.evaluation.runs);
  std::vector by_setting(plan.settings.size(), empty_runs);
  for (const SweepResult& result : sort_results(plan.jobs, validation)) {
    add_result(by_setting[result.job.setting][plan.trials[result.job.trial].run], result);
    if (!result.failure.empty()) sweep.scores[result.job.setting].failure = result.failure;
  }
  for (auto [score, runs] : std::views::zip(sweep.scores, by_setting)) {
    if (score.failure.empty()) score.validation = compute_run_accuracies(runs);
  }

  sweep.tests = sort_results(choose_settings(plan, validation), tests);
  std::ranges::sort(sweep.tests, {}, [](const SweepResult& result) { return result.job.trial; });
  std::vector<ResultSum> test_runs = empty_runs;
  for (const SweepResult& result : sweep.tests) {
    if (!result.failure.empty()) fail("{}: {}", plan.describe(result.job.setting), result.failure);
    add_result(test_runs[plan.trials[result.job.trial].run], result);
    ++sweep.scores[result.job.setting].times_chosen;
  }
  sweep.test = compute_run_accuracies(test_runs);
  const auto get_rank = [](const SettingScore& score) {
    return std::pair(score.times_chosen, score.failure.empty() ? score.validation.mean() : -1);
  };
  sweep.chosen = std::ranges::max_element(sweep.scores, {}, get_rank) - sweep.scores.begin();
  return sweep;
}

}  // namespace spikemotion
