#include "spikemotion/experiment/evaluation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "spikemotion/core/error.h"
#include "spikemotion/core/parallel.h"
#include "spikemotion/experiment/remote.h"
#include "spikemotion/model/training.h"

namespace spikemotion {
namespace {

int find_class_index(const std::vector<std::string>& classes, const std::string& label) {
  return static_cast<int>(std::ranges::lower_bound(classes, label) - classes.begin());
}

std::vector<size_t> find_stream_indices(const Recipe& recipe, const Fusion& fusion) {
  std::vector<size_t> indices;
  for (const std::string& name : fusion) {
    const auto stream = std::ranges::find(recipe.streams, name, &StreamSettings::name);
    if (stream == recipe.streams.end()) fail("recipe {}: no stream '{}'", recipe.name, name);
    indices.push_back(stream - recipe.streams.begin());
  }
  return indices;
}

struct Job {
  int run;
  Fold fold;
  FoldResult result;
};

std::vector<Job> plan_jobs(const Dataset& dataset, Protocol protocol,
                           const EvaluationOptions& options, const Monitor& monitor) {
  std::vector<Job> jobs;
  for (int run = 0; run < options.runs; ++run) {
    std::vector<Fold> folds =
        make_folds(dataset, protocol, options.folds, options.seed + run, monitor);
    if (options.only_fold < 0 || options.only_fold > std::ssize(folds)) {
      fail("{}: there is no fold {}; {} has {}", dataset.name, options.only_fold,
           get_protocol_name(protocol), folds.size());
    }
    if (options.only_fold > 0) folds = {Fold(folds[options.only_fold - 1])};
    for (Fold& fold : folds) jobs.push_back({run, std::move(fold), {}});
  }
  return jobs;
}

// `get_labels` picks one read-out's labels from a fold's result.
template <class GetLabels>
Accuracy compute_accuracy(const std::vector<Job>& jobs, const std::vector<int>& truth,
                          const GetLabels& get_labels) {
  Accuracy accuracy{std::vector<double>(jobs.back().run + 1)};
  std::vector<double> test_counts(accuracy.runs.size());
  for (const Job& job : jobs) {
    for (const auto [label, sample] :
         std::views::zip(std::invoke(get_labels, job.result), job.fold.test)) {
      accuracy.runs[job.run] += label == truth[sample] ? 1 : 0;
      ++test_counts[job.run];
    }
  }
  for (auto [run, count] : std::views::zip(accuracy.runs, test_counts)) run /= count;
  return accuracy;
}

StreamScore compute_stream_cost(const std::vector<Job>& jobs, size_t stream) {
  Activity total;
  double clips = 0;
  for (const Job& job : jobs) {
    total += job.result.activity[stream];
    clips += static_cast<double>(job.fold.test.size());
  }
  const auto spikes = static_cast<double>(total.spikes);
  return {.spikes_per_clip = spikes / clips,
          .spikes_per_neuron = spikes / std::max(1.0, static_cast<double>(total.neurons)),
          .synaptic_operations_per_clip = static_cast<double>(total.synaptic_operations) / clips};
}

std::optional<double> compute_calibration_error(const std::vector<Job>& jobs,
                                                const std::vector<int>& truth) {
  constexpr size_t kBinCount = 10;
  std::array<double, kBinCount> gaps{};
  double count = 0;
  for (const Job& job : jobs) {
    for (const auto [confidence, label, sample] :
         std::views::zip(job.result.confidences, job.result.labels, job.fold.test)) {
      gaps[std::min(static_cast<size_t>(confidence * kBinCount), kBinCount - 1)] +=
          confidence - (label == truth[sample] ? 1 : 0);
      ++count;
    }
  }
  if (count == 0) return std::nullopt;
  return std::ranges::fold_left(gaps, 0.0,
                                [](double sum, double gap) { return sum + std::abs(gap); }) /
         count;
}

std::optional<Accuracy> compute_unaffected_accuracy(const std::vector<Job>& jobs,
                                                    const std::vector<int>& truth) {
  std::vector<Job> unaffected;
  size_t affected_count = 0;
  for (const Job& job : jobs) {
    Job& part = unaffected.emplace_back(job.run);
    for (const auto [sample, label] : std::views::zip(job.fold.test, job.result.labels)) {
      if (std::ranges::binary_search(job.fold.affected_test, sample)) continue;
      part.fold.test.push_back(sample);
      part.result.labels.push_back(label);
    }
    affected_count += job.fold.affected_test.size();
  }
  Accuracy accuracy = compute_accuracy(unaffected, truth, &FoldResult::labels);
  // A run whose test clips are all affected has an accuracy of 0 / 0.
  if (affected_count == 0 || std::isnan(accuracy.mean())) return std::nullopt;
  return accuracy;
}

void aggregate_results(const std::vector<Job>& jobs, const Dataset& dataset,
                       Evaluation& evaluation) {
  std::vector<int> truth;
  truth.reserve(dataset.samples.size());
  for (const Sample& sample : dataset.samples) {
    truth.push_back(find_class_index(evaluation.classes, sample.label));
  }
  evaluation.accuracy = compute_accuracy(jobs, truth, &FoldResult::labels);
  evaluation.calibration_error = compute_calibration_error(jobs, truth);
  evaluation.unaffected_accuracy = compute_unaffected_accuracy(jobs, truth);
  const size_t fusion_count = evaluation.options.fusions.size();
  for (size_t f = 0; f < jobs.front().result.fusion_labels.size(); ++f) {
    const Accuracy accuracy =
        compute_accuracy(jobs, truth, [f](const FoldResult& r) { return r.fusion_labels[f]; });
    if (f < fusion_count) {
      evaluation.fusions.push_back(accuracy);
      continue;
    }
    StreamScore& score =
        evaluation.streams.emplace_back(compute_stream_cost(jobs, f - fusion_count));
    score.name = evaluation.recipe.streams[f - fusion_count].name;
    score.accuracy = accuracy;
  }
  const size_t classes = evaluation.classes.size();
  evaluation.confusion.assign(classes, std::vector<size_t>(classes));
  for (const Job& job : jobs) {
    for (const auto [sample, label] : std::views::zip(job.fold.test, job.result.labels)) {
      const Outcome outcome{sample, dataset.samples[sample].path, truth[sample], label};
      ++evaluation.confusion[outcome.truth][outcome.predicted];
      if (job.run == 0) evaluation.outcomes.push_back(outcome);
    }
  }
  std::ranges::sort(evaluation.outcomes, {}, &Outcome::sample);
}

std::vector<Control> evaluate_controls(const FoldRunner& runner, const Dataset& dataset,
                                       const Recipe& recipe, EvaluationOptions options) {
  options.controls = options.score_streams = false;
  options.fusions.clear();
  // Thresholds still adapt, so that the control lacks nothing but STDP.
  Recipe untrained = recipe;
  for (StreamSettings& stream : untrained.streams) {
    for (LayerSettings& layer : stream.layers) layer.stdp.rate = 0;
  }
  Recipe without_layers = recipe;
  for (StreamSettings& stream : without_layers.streams) stream.layers.clear();
  return {{"untrained filters", evaluate_with(runner, dataset, untrained, options).accuracy},
          {"no spiking layer", evaluate_with(runner, dataset, without_layers, options).accuracy}};
}

}  // namespace

double Accuracy::mean() const {
  return std::ranges::fold_left(runs, 0.0, std::plus()) / static_cast<double>(runs.size());
}

double Accuracy::deviation() const {
  const double average = mean();
  double squares = 0;
  for (const double run : runs) squares += (run - average) * (run - average);
  return std::sqrt(squares / static_cast<double>(runs.size()));
}

FoldResult run_fold(Workspace& workspace, const Recipe& recipe, const Fold& fold, uint64_t seed,
                    const std::vector<Fusion>& fusions, bool keep_model) {
  Training training(workspace, recipe, fold.train, seed);
  // Calibration trains five more classifiers, which is cheap only for a linear one.
  const bool has_confidences = is_linear(recipe.readout.classifier);
  if (keep_model || has_confidences) training.calibrate();
  const Model& model = training.get_model();
  std::vector<Head> heads(fusions.size());
  parallel_for(fusions.size(), [&](size_t f) {
    const std::vector<size_t> streams = find_stream_indices(recipe, fusions[f]);
    heads[f] =
        streams.size() == recipe.streams.size() ? model.head : training.train_stream_head(streams);
  });

  const std::vector<std::string> classes = workspace.dataset().classes();
  FoldResult result{std::vector<int>(fold.test.size())};
  result.fusion_labels.assign(fusions.size(), result.labels);
  result.confidences.resize(has_confidences ? fold.test.size() : 0);
  const auto label_row = [&](size_t row, std::span<const float> features, double seconds) {
    const Prediction prediction = predict(model, features, seconds);
    result.labels[row] = find_class_index(classes, model.classes[prediction.label]);
    if (has_confidences) result.confidences[row] = prediction.scores[prediction.label];
    for (auto [labels, head] : std::views::zip(result.fusion_labels, heads)) {
      const int label = find_best_class(head.compute_scores(model.network, features));
      labels[row] = find_class_index(classes, model.classes[label]);
    }
  };
  for (const auto& layers :
       extract_rows(workspace, model.network, fold.test, {}, label_row).statistics) {
    Activity& total = result.activity.emplace_back();
    for (const LayerStatistics& layer : layers) total += layer.activity;
  }
  if (keep_model) result.model = model;
  result.model.network.cache_key.clear();
  return result;
}

std::vector<FoldResult> run_folds(Workspace& workspace, const Recipe& recipe,
                                  std::span<const FoldJob> jobs) {
  std::set<size_t> used;
  for (const FoldJob& job : jobs) {
    check_training(workspace.dataset(), recipe, job.fold.train);
    used.insert_range(job.fold.train);
    used.insert_range(job.fold.test);
  }
  const Indices samples(std::from_range, used);
  std::vector<FoldResult> results(jobs.size());
  run_with_read_errors(workspace, recipe, samples, [&] {
    if (jobs.size() > 1) cache_encodings(workspace, recipe, samples);
    Progress progress(workspace.monitor(), "folds", jobs.size());
    parallel_for(jobs.size(), [&](size_t j) {
      const FoldJob& job = jobs[j];
      results[j] = run_fold(workspace, recipe, job.fold, job.seed, job.fusions, job.keep_model);
      progress.advance();
    });
  });
  return results;
}

Evaluation evaluate_with(const FoldRunner& runner, const Dataset& dataset, const Recipe& recipe,
                         const EvaluationOptions& options, const Monitor& monitor) {
  validate(recipe);
  if (options.runs < 1) fail("an evaluation needs at least one run, got {}", options.runs);
  const auto has_no_layers = [](const StreamSettings& stream) { return stream.layers.empty(); };
  if (options.controls && std::ranges::all_of(recipe.streams, has_no_layers)) {
    fail("recipe {}: it has no spiking layer, so there is nothing to control for", recipe.name);
  }
  Evaluation evaluation{recipe, options, options.protocol.value_or(get_default_protocol(dataset))};
  evaluation.classes = dataset.classes();
  std::vector<Job> jobs = plan_jobs(dataset, evaluation.protocol, options, monitor);
  evaluation.folds = jobs.size() / options.runs;

  std::vector<Fusion> fusions = options.fusions;
  for (const StreamSettings& stream : recipe.streams) {
    if (options.score_streams) fusions.push_back({stream.name});
  }
  std::vector<FoldJob> work;
  work.reserve(jobs.size());
  for (const Job& job : jobs)
    work.push_back({job.fold, options.seed + job.run, fusions, work.empty()});
  std::vector<FoldResult> results = runner(recipe, work);
  for (size_t j = 0; j < jobs.size(); ++j) jobs[j].result = std::move(results.at(j));
  aggregate_results(jobs, dataset, evaluation);
  evaluation.model = std::move(jobs.front().result.model);
  if (options.controls) evaluation.controls = evaluate_controls(runner, dataset, recipe, options);
  return evaluation;
}

Evaluation evaluate(Workspace& workspace, const Recipe& recipe, const EvaluationOptions& options) {
  if (options.controls) {
    validate(recipe);
    cache_encodings(workspace, recipe, make_indices(workspace.dataset().samples.size()));
  }
  return evaluate_with(std::bind_front(run_folds, std::ref(workspace)), workspace.dataset(), recipe,
                       options, workspace.monitor());
}

}  // namespace spikemotion
