// Evaluations and sweeps. With `is_remote`, a task asks Python to run its trainings.
#include "spikemotion/report/experiments.h"
#include "bindings.h"
#include "spikemotion/experiment/remote.h"
#include "spikemotion/report/pages.h"
#include "spikemotion/report/results.h"

namespace spikemotion::python {
namespace {

using SweepOptionsTuple = std::tuple<std::vector<std::pair<std::string, std::vector<std::string>>>,
                                     EvaluationOptionsTuple, int>;
using FoldJobTuple = std::tuple<Indices, Indices, uint64_t, std::vector<Fusion>, bool>;
using FoldResultTuple = std::tuple<std::vector<int>, std::vector<std::vector<int>>,
                                   std::vector<std::array<uint64_t, 3>>, std::vector<double>,
                                   std::optional<Shared<Model>>>;
using SweepJobTuple = std::tuple<size_t, size_t, int>;
using SweepResultTuple = std::tuple<SweepJobTuple, size_t, size_t, std::string>;

SweepOptions unpack_sweep_options(const SweepOptionsTuple& options) {
  const auto& [variations, evaluation, validation_folds] = options;
  return {
      map_vector(variations, [](const auto& pair) { return Variation{pair.first, pair.second}; }),
      unpack_options(evaluation), validation_folds};
}

// The structured bindings stop compiling when a struct gains a member that would be lost.
FoldJobTuple pack_fold_job(const FoldJob& job) {
  const auto& [fold, seed, fusions, keep_model] = job;
  return {fold.train, fold.test, seed, fusions, keep_model};
}

FoldJob unpack_fold_job(const FoldJobTuple& job) {
  const auto& [train, test, seed, fusions, keep_model] = job;
  return {{"", train, test}, seed, fusions, keep_model};
}

FoldResultTuple pack_fold_result(const FoldResult& result) {
  const auto& [labels, fusion_labels, activities, model, confidences] = result;
  const auto pack_activity = [](const Activity& activity) {
    const auto [neurons, spikes, synaptic_operations] = activity;
    return std::array{neurons, spikes, synaptic_operations};
  };
  return {labels, fusion_labels, map_vector(activities, pack_activity), confidences,
          model.classes.empty() ? std::nullopt : std::optional(Shared(model))};
}

FoldResult unpack_fold_result(const FoldResultTuple& result) {
  const auto& [labels, fusion_labels, activities, confidences, model] = result;
  const auto unpack_activity = [](auto counts) { return std::make_from_tuple<Activity>(counts); };
  return {labels, fusion_labels, map_vector(activities, unpack_activity), model ? **model : Model(),
          confidences};
}

SweepJobTuple pack_sweep_job(const SweepJob& job) { return {job.setting, job.trial, job.part}; }

SweepJob unpack_sweep_job(const SweepJobTuple& job) { return std::make_from_tuple<SweepJob>(job); }

SweepResultTuple pack_sweep_result(const SweepResult& result) {
  const auto& [job, correct, tested, failure] = result;
  return {pack_sweep_job(job), correct, tested, failure};
}

SweepResult unpack_sweep_result(const SweepResultTuple& result) {
  const auto& [job, correct, tested, failure] = result;
  return {unpack_sweep_job(job), correct, tested, failure};
}

Task run_evaluation(const Dataset& dataset, const Recipe& recipe,
                    const EvaluationOptionsTuple& packed_options, bool is_remote) {
  return Task([=, options = unpack_options(packed_options)](TaskChannel& channel) {
    const FoldRunner runner = [&](const Recipe& variant, std::span<const FoldJob> jobs) {
      return map_vector(channel.call_python<std::vector<FoldResultTuple>>(
                            std::pair(variant, map_vector(jobs, pack_fold_job))),
                        unpack_fold_result);
    };
    if (is_remote) return Shared(evaluate_with(runner, dataset, recipe, options, channel.monitor));
    Workspace workspace(dataset, channel.monitor);
    return Shared(evaluate(workspace, recipe, options));
  });
}

Task run_fold_jobs(const Dataset& dataset, const Recipe& recipe,
                   const std::vector<FoldJobTuple>& jobs) {
  return Task([=](TaskChannel& channel) {
    Workspace workspace(dataset, channel.monitor);
    return map_vector(run_folds(workspace, recipe, map_vector(jobs, unpack_fold_job)),
                      pack_fold_result);
  });
}

// Results are requested one at a time, so that each is recorded at once. A request has the jobs to
// start, or none for the next result.
Task run_sweep(const Dataset& dataset, const Recipe& recipe,
               const SweepOptionsTuple& packed_options, const fs::path& results_file,
               bool is_remote) {
  return Task([=, options = unpack_sweep_options(packed_options)](TaskChannel& channel) {
    const SweepRunner runner = [&](std::span<const SweepJob> jobs, const SweepCallback& record) {
      std::vector<SweepJobTuple> new_jobs = map_vector(jobs, pack_sweep_job);
      for (size_t i = 0; i < jobs.size(); ++i) {
        record(unpack_sweep_result(
            channel.call_python<SweepResultTuple>(std::exchange(new_jobs, {}))));
      }
    };
    if (is_remote) {
      const SweepPlan plan = plan_sweep(dataset, recipe, options, channel.monitor);
      return Shared(sweep_with(runner, dataset, plan, results_file));
    }
    Workspace workspace(dataset, channel.monitor);
    return Shared(sweep(workspace, recipe, options, results_file));
  });
}

Task run_sweep_batch(const Dataset& dataset, const Recipe& recipe, const SweepOptionsTuple& options,
                     const std::vector<SweepJobTuple>& jobs) {
  return Task([=](TaskChannel& channel) {
    Workspace workspace(dataset, channel.monitor);
    const SweepPlan plan = plan_sweep(dataset, recipe, unpack_sweep_options(options));
    return map_vector(run_sweep_jobs(workspace, plan, map_vector(jobs, unpack_sweep_job)),
                      pack_sweep_result);
  });
}

Task format_page(const Shared<Evaluation>& evaluation, const Dataset& dataset,
                 const std::string& coverage) {
  return Task([=](TaskChannel&) {
    return Text{format_evaluation_page(*evaluation, dataset, {"", coverage})};
  });
}

}  // namespace

EvaluationOptions unpack_options(const EvaluationOptionsTuple& options) {
  const auto& [protocol, folds, runs, seed, only_fold, controls] = options;
  return {.protocol = protocol.transform(parse_protocol),
          .folds = folds,
          .runs = runs,
          .seed = seed,
          .only_fold = only_fold,
          .controls = controls};
}

void bind_experiments(nb::module_& module) {
  nb::class_<Shared<Evaluation>>(module, "Evaluation")
      .def(
          "format_text",
          [](const Shared<Evaluation>& self) { return decode_text(format_evaluation_text(*self)); })
      .def("format_json",
           [](const Shared<Evaluation>& self) { return format_evaluation_json(*self); })
      .def("format_page", format_page);
  module.def("evaluate", run_evaluation);
  module.def("run_folds", run_fold_jobs);

  nb::class_<Shared<Sweep>>(module, "Sweep")
      .def("format_text",
           [](const Shared<Sweep>& self) { return decode_text(format_sweep_text(*self)); })
      .def("format_json", [](const Shared<Sweep>& self) { return format_sweep_json(*self); })
      .def("format_page", [](const Shared<Sweep>& self, const std::string& coverage) {
        return decode_text(format_sweep_page(*self, {"", coverage}));
      });
  module.def("sweep", run_sweep);
  module.def("run_sweep_jobs", run_sweep_batch);
}

}  // namespace spikemotion::python
