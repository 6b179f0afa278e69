#include <algorithm>
#include <set>

#include "spikemotion/core/error.h"
#include "spikemotion/core/indices.h"
#include "spikemotion/core/text.h"
#include "spikemotion/dataset/fold_checks.h"
#include "spikemotion/experiment/sweep.h"
#include "spikemotion/model/training.h"

namespace spikemotion {
namespace {

constexpr size_t kMaxSettings = 1000;
constexpr size_t kMaxJobs = 100'000;

std::vector<SweepSetting> combine_variations(const Recipe& recipe,
                                             const std::vector<Variation>& variations) {
  if (variations.empty()) fail("a sweep needs a key to vary");
  std::vector<SweepSetting> settings = {{{}, recipe}};
  std::set<std::string> keys;
  for (const Variation& variation : variations) {
    if (!keys.insert(variation.key).second) fail("the key {} is varied twice", variation.key);
    if (variation.values.empty()) fail("the key {} has no value to try", variation.key);
    if (settings.size() * variation.values.size() > kMaxSettings) {
      fail("{} combinations exceed a sweep's limit of {}; try fewer values",
           settings.size() * variation.values.size(), kMaxSettings);
    }
    std::vector<SweepSetting> extended;
    for (const SweepSetting& partial : settings) {
      for (const std::string& value : variation.values) {
        SweepSetting& setting = extended.emplace_back(partial);
        setting.values.push_back(value);
        set_key(setting.recipe, variation.key, value);
      }
    }
    settings = std::move(extended);
  }
  for (const SweepSetting& setting : settings) validate(setting.recipe);
  return settings;
}

// None if the dataset has no validation clips apart from the ones that `fold` tests.
std::vector<Fold> make_validation_split(const Dataset& dataset, const Fold& fold,
                                        const Monitor& monitor) {
  Fold against_test{"", make_indices(dataset.samples.size()), fold.test};
  std::erase_if(against_test.train,
                [&](size_t i) { return dataset.samples[i].split != Split::kValidation; });
  if (against_test.train.empty() || against_test.train == fold.test) return {};
  // A copy of a test clip must not steer the choice, nor a copy of a training clip inflate it.
  leave_out_tested_clips(dataset, {&against_test, 1}, monitor);
  Fold validation{"validation", fold.train, against_test.train};
  leave_out_tested_clips(dataset, {&validation, 1}, monitor);
  return {validation};
}

// Throws the last setting's error if no setting is within the limits of training on `samples`.
void check_any_setting(const Dataset& dataset, std::span<const SweepSetting> settings,
                       std::span<const size_t> samples) {
  get_trainable_classes(dataset, samples);
  for (const SweepSetting& setting : settings) {
    try {
      check_training(dataset, setting.recipe, samples);
      return;
    } catch (const InputError&) {
      if (&setting == &settings.back()) throw;
    }
  }
}

void add_trials(const Dataset& dataset, int run, const Monitor& monitor, SweepPlan& plan) {
  const EvaluationOptions& options = plan.options.evaluation;
  const uint64_t seed = options.seed + run;
  const std::vector<Fold> folds = make_folds(dataset, plan.protocol, options.folds, seed, monitor);
  if (options.only_fold < 0 || options.only_fold > std::ssize(folds)) {
    fail("{}: --fold must be from 1 to {}, got {}", dataset.name, folds.size(), options.only_fold);
  }
  for (int f = 0; f < std::ssize(folds); ++f) {
    if (options.only_fold != 0 && options.only_fold != f + 1) continue;
    check_any_setting(dataset, plan.settings, folds[f].train);
    std::vector<Fold> inner;
    if (plan.protocol == Protocol::kSplit)
      inner = make_validation_split(dataset, folds[f], monitor);
    plan.uses_validation_split = !inner.empty();
    if (inner.empty()) {
      inner = make_validation_folds(dataset, folds[f].train, plan.options.validation_folds, seed);
    }
    if (inner.empty()) {
      fail("{}: too few training subjects or clips to hold some out; give it a validation split",
           dataset.name);
    }
    plan.trials.push_back({run, folds[f], std::move(inner)});
  }
}

}  // namespace

Variation parse_variation(std::string_view text) {
  const size_t equals = text.find('=');
  if (equals == std::string_view::npos)
    fail("--vary takes KEY=A,B,C, not '{}'", escape_unprintable(text));
  Variation variation{std::string(trim(text.substr(0, equals))), {""}};
  int depth = 0;
  char quote = 0;
  for (const char character : text.substr(equals + 1)) {
    if (quote != 0) {
      if (character == quote) quote = 0;
    } else if (character == '"' || character == '\'') {
      quote = character;
    } else if (character == '[' || character == ']') {
      depth += character == '[' ? 1 : -1;
    } else if (character == ',' && depth == 0) {
      variation.values.emplace_back();
      continue;
    }
    variation.values.back() += character;
  }
  if (depth != 0 || quote != 0)
    fail("--vary {}: a bracket or quote is unmatched", escape_unprintable(text));
  for (std::string& value : variation.values) {
    value = std::string(trim(value));
    if (value.empty()) fail("--vary {}: a value is empty", escape_unprintable(text));
  }
  return variation;
}

const Fold& SweepPlan::fold(const SweepJob& job) const {
  const SweepTrial& trial = trials.at(job.trial);
  return job.part == SweepJob::kTest ? trial.fold : trial.validation.at(job.part);
}

uint64_t SweepPlan::seed(const SweepJob& job) const {
  return options.evaluation.seed + trials.at(job.trial).run;
}

std::string SweepPlan::describe(size_t setting) const {
  std::vector<std::string> parts = settings.at(setting).values;
  for (auto [part, variation] : std::views::zip(parts, options.variations)) {
    part.insert(0, variation.key + '=');
  }
  return escape_unprintable(join(parts, " "));
}

SweepPlan plan_sweep(const Dataset& dataset, const Recipe& recipe, const SweepOptions& options,
                     const Monitor& monitor) {
  if (options.evaluation.runs < 1)
    fail("a sweep needs at least one run, got {}", options.evaluation.runs);
  SweepPlan plan{options, options.evaluation.protocol.value_or(get_default_protocol(dataset))};
  plan.settings = combine_variations(recipe, options.variations);
  for (int run = 0; run < options.evaluation.runs; ++run) {
    const size_t first = plan.trials.size();
    add_trials(dataset, run, monitor, plan);
    for (size_t trial = first; trial < plan.trials.size(); ++trial) {
      for (int part = 0; part < std::ssize(plan.trials[trial].validation); ++part) {
        for (size_t s = 0; s < plan.settings.size(); ++s) plan.jobs.push_back({s, trial, part});
      }
      if (plan.jobs.size() > kMaxJobs) {
        fail("the sweep exceeds the limit of {} trainings; try fewer values, folds or runs",
             kMaxJobs);
      }
    }
  }
  return plan;
}

}  // namespace spikemotion
