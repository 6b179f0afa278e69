#include "spikemotion/experiment/timeline_evaluation.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "spikemotion/core/parallel.h"
#include "spikemotion/dataset/fold_checks.h"

namespace spikemotion {
namespace {

Indices list_split(const Dataset& dataset, Split split) {
  Indices samples = make_indices(dataset.samples.size());
  std::erase_if(samples, [&](size_t i) { return dataset.samples[i].split != split; });
  return samples;
}

Indices list_test_split(const Dataset& dataset) {
  const Indices samples = list_split(dataset, Split::kTest);
  return samples.empty() ? list_split(dataset, Split::kValidation) : samples;
}

// Each sample's fold. A subject, group or recording stays in one fold, unless it is the only one.
Indices assign_timeline_folds(const Dataset& dataset, bool by_subject, size_t k, uint64_t seed) {
  std::map<std::tuple<std::string, const void*, const void*>, size_t> groups;
  Indices folds;
  for (const Sample& sample : dataset.samples) {
    if (by_subject && sample.subject.empty()) {
      fail("{}: leave-one-subject-out needs a subject for {}", dataset.name, sample.path.string());
    }
    const std::string& name = sample.subject.empty() ? sample.group : sample.subject;
    const decltype(groups)::key_type key =
        name.empty() ? decltype(key){sample.path, sample.clip.get(), sample.recording.get()}
                     : decltype(key){name, nullptr, nullptr};
    folds.push_back(groups.emplace(key, groups.size()).first->second);
  }
  if (by_subject) return folds;
  if (groups.size() > 1) {
    Indices order = make_indices(groups.size());
    Random(seed).fork("folds").shuffle(order);
    for (size_t& fold : folds) fold = order[fold] % k;
    return folds;
  }
  Indices order = make_indices(folds.size());
  std::ranges::stable_sort(order, {}, [&](size_t i) {
    const Sample& sample = dataset.samples[i];
    return std::tie(sample.path, sample.times.start, sample.range.first);
  });
  for (const auto [rank, i] : std::views::enumerate(order)) {
    folds[i] = rank * std::min(k, order.size()) / order.size();
  }
  return folds;
}

// Unlike make_folds(), this accepts one class, and never divides a recording by class.
std::vector<Fold> make_timeline_folds(const Dataset& dataset, Protocol protocol, int k,
                                      uint64_t seed) {
  if (protocol == Protocol::kLearningCurve) fail("a timeline has no learning-curve protocol");
  if (k < 2) fail("k-fold expects 2 folds or more, got {}", k);
  std::vector<Fold> folds;
  if (protocol == Protocol::kSplit) {
    folds.push_back({"split", list_split(dataset, Split::kTrain), list_test_split(dataset)});
  } else {
    const Indices indices =
        assign_timeline_folds(dataset, protocol == Protocol::kLeaveOneSubjectOut, k, seed);
    folds.resize(indices.empty() ? 1 : std::ranges::max(indices) + 1);
    for (auto [n, fold] : std::views::enumerate(folds)) {
      fold.name = std::format("fold {}", n + 1);
      for (const auto [sample, index] : std::views::enumerate(indices)) {
        (std::cmp_equal(index, n) ? fold.test : fold.train).push_back(sample);
      }
    }
  }
  if (folds.front().train.empty() || folds.front().test.empty()) {
    fail("{}: the {} protocol gives {} training and {} test annotations; expected some of each",
         dataset.name, get_protocol_name(protocol), folds.front().train.size(),
         folds.front().test.size());
  }
  return folds;
}

std::vector<RecordingTimeline> label_recordings(Workspace& workspace, const Model& model,
                                                std::span<const size_t> samples) {
  std::vector<RecordingTimeline> timelines =
      collect_annotations(workspace.dataset(), samples, workspace.monitor());
  Progress progress(workspace.monitor(), "labelling recordings", timelines.size());
  parallel_for(timelines.size(), [&](size_t i) {
    RecordingTimeline& timeline = timelines[i];
    Sample source = timeline.source;
    // The rest of the recording belongs to other folds.
    if (!workspace.dataset().is_partly_annotated && !timeline.expected.empty()) {
      source.times = {timeline.expected.front().start, timeline.expected.back().end};
    }
    label_timeline(
        model, source, [&](const Segment& segment) { timeline.predicted.push_back(segment); },
        workspace.monitor());
    const double end = timeline.predicted.empty() ? 0 : timeline.predicted.back().end;
    std::erase_if(timeline.expected, [&](const Segment& segment) {
      if (segment.start >= end && segment.label != kNoAction) {
        fail("{}: expected annotations within its {:g} s, got '{}' at {:g} s", source.path.string(),
             end, segment.label, segment.start);
      }
      return segment.start >= end;
    });
    for (Segment& segment : timeline.expected) segment.end = std::min(segment.end, end);
    progress.advance();
  });
  return timelines;
}

// The sources of collect_annotations(), without reading a file.
std::vector<RecordingTimeline> attach_sources(const Dataset& dataset, const Fold& fold,
                                              TimelineJobResult result) {
  Dataset tested;
  for (const size_t i : fold.test) tested.samples.emplace_back(dataset.samples[i]).range = {};
  std::vector<RecordingTimeline> timelines =
      collect_annotations(tested, make_indices(fold.test.size()));
  for (auto [i, timeline] : std::views::enumerate(timelines)) {
    timeline.expected = std::move(result.expected.at(i));
    timeline.predicted = std::move(result.predicted.at(i));
  }
  return timelines;
}

}  // namespace

std::vector<TimelineJobResult> run_timeline_jobs(Workspace& workspace, const Recipe& recipe,
                                                 std::span<const TimelineJob> jobs) {
  std::vector<TimelineJobResult> results(jobs.size());
  Progress progress(workspace.monitor(), "folds", jobs.size());
  workspace.context().run([&] {
    for (auto [job, result] : std::views::zip(jobs, results)) {
      const Model model = train_timeline(workspace, recipe, job.fold.train, job.seed);
      for (RecordingTimeline& timeline : label_recordings(workspace, model, job.fold.test)) {
        result.expected.push_back(std::move(timeline.expected));
        result.predicted.push_back(std::move(timeline.predicted));
      }
      progress.advance();
    }
  });
  return results;
}

TimelineEvaluation evaluate_timeline_with(const TimelineRunner& runner, const Dataset& dataset,
                                          const Recipe& recipe, const EvaluationOptions& options,
                                          const Monitor& monitor) {
  validate(recipe);
  if (options.runs < 1) fail("runs: expected 1 or more, got {}", options.runs);
  const Protocol protocol = options.protocol.value_or(get_default_protocol(dataset));
  TimelineEvaluation evaluation{.protocol = protocol, .recipe = recipe, .seed = options.seed};
  std::vector<TimelineJob> jobs;
  for (uint64_t seed = options.seed; seed < options.seed + options.runs; ++seed) {
    std::vector<Fold> folds = make_timeline_folds(dataset, protocol, options.folds, seed);
    if (options.only_fold < 0 || options.only_fold > std::ssize(folds)) {
      fail("fold: expected 1 to {}, got {}", folds.size(), options.only_fold);
    }
    if (options.only_fold > 0) folds = {folds[options.only_fold - 1]};
    evaluation.fold_count = folds.size();
    for (Fold& fold : folds) jobs.push_back({std::move(fold), seed});
  }
  warn_of_shared_subjects(dataset, jobs.front().fold, monitor);

  std::vector<TimelineJobResult> results = runner(recipe, jobs);
  TimelineScores& mean = evaluation.scores;
  for (size_t first = 0; first < jobs.size(); first += evaluation.fold_count) {
    std::vector<RecordingTimeline> timelines;
    for (size_t i = first; i < first + evaluation.fold_count; ++i) {
      timelines.append_range(attach_sources(dataset, jobs[i].fold, std::move(results.at(i))));
    }
    TimelineScores scores = score_timelines(timelines);
    mean.frame_accuracy += scores.frame_accuracy / options.runs;
    mean.macro_f1 += scores.macro_f1 / options.runs;
    mean.segment_f1 += scores.segment_f1 / options.runs;
    if (first > 0) continue;
    mean.classes = std::move(scores.classes);
    evaluation.timelines = std::move(timelines);
  }
  return evaluation;
}

TimelineEvaluation evaluate_timeline(Workspace& workspace, const Recipe& recipe,
                                     const EvaluationOptions& options) {
  const auto runner = [&](const Recipe& settings, std::span<const TimelineJob> jobs) {
    return run_timeline_jobs(workspace, settings, jobs);
  };
  return evaluate_timeline_with(runner, workspace.dataset(), recipe, options, workspace.monitor());
}

TimelineEvaluation evaluate_timeline(Workspace& workspace, const Model& model) {
  Indices samples = list_test_split(workspace.dataset());
  if (samples.empty()) samples = make_indices(workspace.dataset().samples.size());
  TimelineEvaluation evaluation{.recipe = model.network.recipe, .seed = model.seed};
  workspace.context().run(
      [&] { evaluation.timelines = label_recordings(workspace, model, samples); });
  evaluation.scores = score_timelines(evaluation.timelines);
  return evaluation;
}

}  // namespace spikemotion
