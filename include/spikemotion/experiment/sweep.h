#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spikemotion/experiment/evaluation.h"

namespace spikemotion {

/// A recipe key, as for set_key(), and the values to try.
struct Variation {
  std::string key;
  std::vector<std::string> values;
};

/// From "KEY=A,B,C". Commas inside brackets or quotes belong to a value.
Variation parse_variation(std::string_view text);

struct SweepOptions {
  /// Every combination is tried.
  std::vector<Variation> variations;
  /// Its protocol, folds, runs, seed and only_fold apply.
  EvaluationOptions evaluation;
  /// Folds inside the training clips, where the dataset has no validation split.
  int validation_folds = 3;
};

struct SweepSetting {
  /// One for each variation.
  std::vector<std::string> values;
  Recipe recipe;
};

/// One fold of one run. Each makes its own choice, without using its test clips.
struct SweepTrial {
  int run = 0;
  Fold fold;
  std::vector<Fold> validation;
};

/// One training. The numbers index SweepPlan::settings, SweepPlan::trials and the trial's
/// validation folds.
struct SweepJob {
  /// As `part`: the trial's own fold, with its test clips.
  static constexpr int kTest = -1;

  size_t setting = 0;
  size_t trial = 0;
  int part = 0;

  auto operator<=>(const SweepJob&) const = default;
};

struct SweepPlan {
  SweepOptions options;
  Protocol protocol = Protocol::kSplit;
  bool uses_validation_split = false;
  std::vector<SweepSetting> settings;
  std::vector<SweepTrial> trials;
  /// The validation jobs, which may run anywhere and in any order. Neighbours share most work.
  std::vector<SweepJob> jobs;

  const Fold& fold(const SweepJob& job) const;
  uint64_t seed(const SweepJob& job) const;
  /// "KEY=VALUE" for each variation, with spaces between.
  std::string describe(size_t setting) const;
};

struct SweepResult {
  SweepJob job;
  size_t correct = 0;
  size_t tested = 0;
  /// Why the setting could not be trained; else empty.
  std::string failure;
};

struct SettingScore {
  /// Over the validation clips of all trials. Has no runs if `failure` is set.
  Accuracy validation;
  std::string failure;
  size_t times_chosen = 0;
};

struct Sweep {
  SweepPlan plan;
  /// One for each setting.
  std::vector<SettingScore> scores;
  /// The setting that most trials chose; on a tie, the better on validation.
  size_t chosen = 0;
  /// Each trial's choice on its test clips.
  std::vector<SweepResult> tests;
  Accuracy test;
};

/// Does the four steps below on this machine. With a `results_file`, it adds each result to that
/// as it comes, and skips the jobs that it finds there with the same clips, recipe and seed.
Sweep sweep(Workspace& workspace, const Recipe& recipe, const SweepOptions& options,
            const std::filesystem::path& results_file = {});

/// Step 1. The same arguments give the same plan.
SweepPlan plan_sweep(const Dataset& dataset, const Recipe& recipe, const SweepOptions& options,
                     const Monitor& monitor = {});

/// Step 2, for each of plan.jobs, and again for each job from step 3. A clip that cannot be read
/// throws; a setting that cannot be trained gives a failure.
SweepResult run_sweep_job(Workspace& workspace, const SweepPlan& plan, const SweepJob& job);

/// Step 3. From the results of plan.jobs, in any order, a test job for each trial: its best setting
/// on validation, or the earlier on a tie.
std::vector<SweepJob> choose_settings(const SweepPlan& plan,
                                      std::span<const SweepResult> validation);

/// Step 4.
Sweep finish_sweep(const SweepPlan& plan, std::span<const SweepResult> validation,
                   std::span<const SweepResult> tests);

}  // namespace spikemotion
