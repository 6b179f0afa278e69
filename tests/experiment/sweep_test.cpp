#include "spikemotion/experiment/sweep.h"

#include <algorithm>
#include <atomic>

#include "spikemotion/report/experiments.h"
#include "support/support.h"
#include "support/toy_recipe.h"

namespace spikemotion {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Subjects 0 and 1 train, 2 validates and 3 is tested.
Dataset make_split_dataset() {
  Dataset dataset = make_toy_dataset();
  for (Sample& sample : dataset.samples) {
    sample.split = sample.subject < "2"    ? Split::kTrain
                   : sample.subject == "2" ? Split::kValidation
                                           : Split::kTest;
  }
  return dataset;
}

SweepOptions make_sweep_options(const std::vector<std::string>& texts) {
  SweepOptions options;
  for (const std::string& text : texts) options.variations.push_back(parse_variation(text));
  return options;
}

TEST(sweep, parse_variation) {
  const Variation variation = parse_variation(" pool = [1, 2,2], [[1,1,1],[1,4,1]] ,'a,b'");
  EXPECT_EQ(variation.key, "pool");
  EXPECT_THAT(variation.values, ElementsAre("[1, 2,2]", "[[1,1,1],[1,4,1]]", "'a,b'"));
  EXPECT_THAT(capture_error_message([] { parse_variation("pool=[1,2"); }), HasSubstr("unmatched"));
  EXPECT_THAT(capture_error_message([] { parse_variation("c=1,,2"); }), HasSubstr("empty"));
}

TEST(sweep, invalid_plan) {
  const auto capture_error = [](const std::vector<std::string>& texts) {
    return capture_error_message(
        [&] { plan_sweep(make_toy_dataset(), make_toy_recipe(), make_sweep_options(texts)); });
  };
  EXPECT_THAT(capture_error({"target_tim=0.5"}), HasSubstr("target_time"));
  EXPECT_THAT(capture_error({"c=1", "c=2"}), HasSubstr("twice"));
  const std::string eleven = "=1,2,3,4,5,6,7,8,9,10,11";
  EXPECT_THAT(capture_error({"c" + eleven, "filters" + eleven, "epochs" + eleven}),
              HasSubstr("limit"));
  Dataset large{"large"};
  for (int i = 0; i < 20002; ++i) {
    large.samples.push_back({.path = std::to_string(i),
                             .label = std::to_string(i % 2),
                             .split = i == 0 ? Split::kTest : Split::kTrain});
  }
  EXPECT_THAT(capture_error_message(
                  [&] { plan_sweep(large, make_toy_recipe(), make_sweep_options({"c=1"})); }),
              HasSubstr("limit of 20000"));
}

TEST(sweep, validation_excludes_test_clips) {
  for (const Dataset& dataset : {make_toy_dataset(), make_split_dataset()}) {
    const SweepPlan plan = plan_sweep(dataset, make_toy_recipe(), make_sweep_options({"c=1,2"}));
    EXPECT_EQ(plan.jobs.size(), plan.uses_validation_split ? 2U : 2U * 4 * 3);
    for (const SweepJob& job : plan.jobs) {
      const Fold& fold = plan.fold(job);
      for (const size_t tested : plan.trials[job.trial].fold.test) {
        EXPECT_EQ(std::ranges::count(fold.train, tested) + std::ranges::count(fold.test, tested),
                  0);
      }
    }
  }
}

TEST(sweep, choice_per_trial) {
  const SweepPlan plan =
      plan_sweep(make_toy_dataset(), make_toy_recipe(), make_sweep_options({"c=1,2,3"}));
  std::vector<SweepResult> validation;
  for (const SweepJob& job : plan.jobs) {
    const bool best = job.setting == 2 || job.setting == (job.trial == 0 ? 0 : 1);
    const bool failed = job.setting == 2 && job.trial == 1 && job.part == 0;
    validation.push_back({job, best ? 3U : 1U, 3, failed ? "never fires" : ""});
  }
  std::ranges::reverse(validation);
  std::vector<SweepResult> tests;
  for (const SweepJob& job : choose_settings(plan, validation)) {
    EXPECT_EQ(job.setting, job.trial == 0 ? 0U : 1U);
    tests.push_back({job, job.trial, 3});
  }
  const Sweep result = finish_sweep(plan, validation, tests);
  EXPECT_EQ(result.chosen, 1U);
  EXPECT_DOUBLE_EQ(result.scores[1].validation.mean(), 30.0 / 36);
  EXPECT_EQ(result.scores[2].failure, "never fires");
  EXPECT_DOUBLE_EQ(result.test.mean(), 6.0 / 12);
  validation.pop_back();
  EXPECT_THAT(capture_error_message([&] { choose_settings(plan, validation); }),
              HasSubstr("one result for each"));
}

TEST(sweep, caches_have_no_effect) {
  const SweepOptions options =
      make_sweep_options({"cutoff=2,250", "pool=[1,1,1],[2,6,6]", "frames=2,8"});
  Workspace shared(make_split_dataset());
  const Sweep together = sweep(shared, make_toy_recipe(), options);
  const auto run_separately = [&](const std::vector<SweepJob>& jobs) {
    std::vector<SweepResult> results;
    for (const SweepJob& job : jobs) {
      Workspace fresh(make_split_dataset());
      results.push_back(run_sweep_job(fresh, together.plan, job));
    }
    return results;
  };
  const std::vector<SweepResult> validation = run_separately(together.plan.jobs);
  const std::vector<SweepResult> tests = run_separately(choose_settings(together.plan, validation));
  EXPECT_EQ(format_sweep_json(together),
            format_sweep_json(finish_sweep(together.plan, validation, tests)));
  EXPECT_THAT(together.scores.back().failure, HasSubstr("0 spikes"));

  Workspace fresh(make_split_dataset());
  EXPECT_EQ(together.test.runs,
            evaluate(fresh, together.plan.settings[together.chosen].recipe, {}).accuracy.runs);
}

class sweep_results : public ::testing::Test {
 protected:
  struct Interruption {};

  // Gives the sweep as JSON, and counts in `trained` the times that filters were trained.
  std::string run_sweep(const std::string& values, int interrupt_at = -1) {
    training_count = 0;
    const Monitor monitor{[&](std::string_view task, size_t done, size_t total) {
      if (task == "training filters" && done == total && ++training_count == interrupt_at) {
        throw Interruption();
      }
    }};
    Workspace workspace(dataset, monitor);
    SweepOptions options = make_sweep_options({values});
    options.evaluation.seed = seed;
    return format_sweep_json(sweep(workspace, recipe, options, file));
  }

  TemporaryDirectory directory;
  std::filesystem::path file = directory / "results.csv";
  Dataset dataset = make_split_dataset();
  Recipe recipe = make_toy_recipe("spatial");
  uint64_t seed = 1;
  std::atomic<int> training_count = 0;
};

TEST_F(sweep_results, readout_key_reuses_filters) {
  run_sweep("c=0.1,1,10,100");
  EXPECT_EQ(training_count, 2) << "once to validate and once to test";
}

TEST_F(sweep_results, resumes_after_truncated_row) {
  const std::string values = "target_time=0.3,0.5,0.7";
  EXPECT_THROW(run_sweep(values, 3), Interruption);
  const std::string two_rows = read_file(file, 1 << 20);
  write_file(file, two_rows.substr(0, two_rows.size() - 2));
  const std::string resumed = run_sweep(values);
  EXPECT_EQ(training_count, 3);
  EXPECT_EQ(run_sweep(values), resumed);
  EXPECT_EQ(training_count, 0);
  file.clear();
  EXPECT_EQ(run_sweep(values), resumed);
}

TEST_F(sweep_results, changed_inputs_are_recomputed) {
  const auto expect_retraining = [&] {
    run_sweep("c=1");
    EXPECT_EQ(training_count, 2);
  };
  expect_retraining();
  seed = 2;
  expect_retraining();
  set_key(recipe, "epochs", "5");
  expect_retraining();
  dataset.samples[0].clip = std::make_shared<const Clip>(make_moving_square(2, 0, 99));
  expect_retraining();
  dataset.samples[0].label = "down";
  expect_retraining();
}

TEST_F(sweep_results, foreign_file_is_unchanged) {
  for (const char* text : {"path,label\na.avi,walk", "a note"}) {
    write_file(file, text);
    EXPECT_THAT(capture_error_message([&] { run_sweep("c=1"); }), HasSubstr("results.csv"));
    EXPECT_EQ(read_file(file, 100), text);
  }
}

}  // namespace
}  // namespace spikemotion
