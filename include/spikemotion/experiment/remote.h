#pragma once

#include <functional>

#include "spikemotion/experiment/sweep.h"

namespace spikemotion {

// Evaluations and sweeps whose trainings the caller runs, in any process that has the dataset.
// However the jobs are distributed, the results are those of evaluate() and sweep().

/// The arguments of one run_fold().
struct FoldJob {
  Fold fold;
  uint64_t seed = 1;
  std::vector<Fusion> fusions;
  bool keep_model = false;
};

std::vector<FoldResult> run_folds(Workspace& workspace, const Recipe& recipe,
                                  std::span<const FoldJob> jobs);

/// Gives what run_folds() gives.
using FoldRunner = std::function<std::vector<FoldResult>(const Recipe&, std::span<const FoldJob>)>;

/// Calls `runner` once, and once more for each control.
Evaluation evaluate_with(const FoldRunner& runner, const Dataset& dataset, const Recipe& recipe,
                         const EvaluationOptions& options, const Monitor& monitor = {});

/// run_sweep_job() for each, with neighbours on one fold sharing what they learn.
std::vector<SweepResult> run_sweep_jobs(Workspace& workspace, const SweepPlan& plan,
                                        std::span<const SweepJob> jobs);

using SweepCallback = std::function<void(const SweepResult&)>;

/// Passes the result of each job to `record`, as soon as it is known.
using SweepRunner = std::function<void(std::span<const SweepJob>, const SweepCallback& record)>;

/// Calls `runner` for the validation jobs and then for the tests. `results_file` is as in sweep().
Sweep sweep_with(const SweepRunner& runner, const Dataset& dataset, const SweepPlan& plan,
                 const std::filesystem::path& results_file = {});

}  // namespace spikemotion
