#include "spikemotion/experiment/sweep.h"

#include <algorithm>
#include <map>
#include <set>

#include "spikemotion/core/error.h"
#include "spikemotion/core/parallel.h"
#include "spikemotion/core/text.h"
#include "spikemotion/experiment/remote.h"
#include "sweep_journal.h"

namespace spikemotion {
namespace {

// The other half is for clips and for what is learnt.
constexpr size_t kEncodingBytes = Workspace::kDefaultBudget / 2;
// Training one layer takes one thread, so several folds run at once.
constexpr size_t kConcurrentFolds = 4;

Indices collect_samples(const SweepPlan& plan, std::span<const SweepJob> jobs) {
  std::set<const Fold*> folds;
  for (const SweepJob& job : jobs) folds.insert(&plan.fold(job));
  std::set<size_t> samples;
  for (const Fold* fold : folds) {
    samples.insert(fold->train.begin(), fold->train.end());
    samples.insert(fold->test.begin(), fold->test.end());
  }
  return {samples.begin(), samples.end()};
}

// Runs jobs in passes. A pass has the settings whose encodings fit in memory together, and takes
// them through a fold one after another, so that each finds what the last one learnt.
class SweepScheduler {
 public:
  SweepScheduler(Workspace& workspace, const SweepPlan& plan, std::span<const SweepJob> jobs,
                 const SweepCallback& record)
      : workspace_(workspace),
        plan_(plan),
        record_(record),
        progress_(workspace.monitor(), "training settings", jobs.size()) {
    for (const SweepJob& job : jobs) pending_jobs_[job.setting].push_back(job);
    workspace.recordings.enable();
    workspace.trained_streams.enable();
    workspace.stream_outputs.enable();
  }

  void run() {
    // By video, and then by encoders.
    std::multimap<std::pair<std::string, std::string>, size_t> settings;
    for (const size_t setting : std::views::keys(pending_jobs_)) {
      const Recipe& recipe = plan_.settings[setting].recipe;
      std::string encoders;
      for (const StreamSettings& stream : recipe.streams)
        encoders += format_cache_key(stream.encoder);
      settings.emplace(std::pair(format_cache_key(recipe.video), encoders), setting);
    }
    std::pair<std::string, std::string> last =
        settings.empty() ? decltype(last)() : settings.begin()->first;
    for (const auto& [keys, setting] : settings) {
      const bool has_other_video = keys.first != last.first;
      if (has_other_video || (keys != last && count_pass_bytes() > kEncodingBytes)) {
        run_pass();
        workspace_.encodings.clear();
        if (has_other_video) workspace_.recordings.clear();
      }
      add_to_pass(setting);
      last = keys;
    }
    run_pass();
  }

 private:
  void add_to_pass(size_t setting) {
    const Recipe& recipe = plan_.settings[setting].recipe;
    const std::vector<SweepJob>& jobs = pending_jobs_[setting];
    const Indices samples = collect_samples(plan_, jobs);
    cache_encodings(workspace_, recipe, samples);
    for (const StreamSettings& stream : recipe.streams) {
      // Estimated from one clip: an error costs only time.
      const auto encoded = encode_sample(workspace_, samples.front(), recipe.video,
                                         {&stream.encoder, 1}, CacheUse::kRead);
      encoding_bytes_[format_cache_key(stream.encoder)] =
          encoded.front()->count_bytes() * samples.size();
    }
    for (const SweepJob& job : jobs) pass_[{job.trial, job.part}].push_back(job);
  }

  size_t count_pass_bytes() const {
    return std::ranges::fold_left(std::views::values(encoding_bytes_), size_t{0}, std::plus());
  }

  void run_pass() {
    while (!pass_.empty()) {
      std::vector<std::vector<SweepJob>> folds;
      while (!pass_.empty() && folds.size() < kConcurrentFolds) {
        folds.push_back(std::move(pass_.extract(pass_.begin()).mapped()));
      }
      parallel_for(folds.size(), [&](size_t f) {
        for (const SweepJob& job : folds[f]) record(run_sweep_job(workspace_, plan_, job));
      });
      workspace_.trained_streams.clear();
      workspace_.stream_outputs.clear();
    }
    encoding_bytes_.clear();
  }

  void record(const SweepResult& result) {
    progress_.advance();
    const std::lock_guard lock(mutex_);
    record_(result);
  }

  Workspace& workspace_;
  const SweepPlan& plan_;
  const SweepCallback& record_;
  Progress progress_;
  std::map<size_t, std::vector<SweepJob>> pending_jobs_;
  std::map<std::pair<size_t, int>, std::vector<SweepJob>> pass_;
  std::map<std::string, size_t> encoding_bytes_;
  std::mutex mutex_;
};

}  // namespace

SweepResult run_sweep_job(Workspace& workspace, const SweepPlan& plan, const SweepJob& job) {
  const Recipe& recipe = plan.settings.at(job.setting).recipe;
  const Fold& fold = plan.fold(job);
  SweepResult result{job, 0, fold.test.size()};
  try {
    const std::vector<int> labels = run_fold(workspace, recipe, fold, plan.seed(job)).labels;
    const Dataset& dataset = workspace.dataset();
    const std::vector<std::string> classes = dataset.classes();
    for (const auto [label, sample] : std::views::zip(labels, fold.test)) {
      if (classes[label] == dataset.samples[sample].label) ++result.correct;
    }
  } catch (const InputError& error) {
    // An unreadable clip is the dataset's error, and not this setting's.
    check_samples(workspace, recipe, collect_samples(plan, {&job, 1}));
    result.failure = escape_unprintable(error.what());
  }
  return result;
}

std::vector<SweepResult> run_sweep_jobs(Workspace& workspace, const SweepPlan& plan,
                                        std::span<const SweepJob> jobs) {
  std::map<SweepJob, SweepResult> results;
  SweepScheduler(workspace, plan, jobs, [&](const SweepResult& result) {
    results[result.job] = result;
  }).run();
  return {std::from_range,
          std::views::transform(jobs, [&](const SweepJob& job) { return results.at(job); })};
}

Sweep sweep_with(const SweepRunner& runner, const Dataset& dataset, const SweepPlan& plan,
                 const std::filesystem::path& results_file) {
  SweepJournal journal(results_file, dataset, plan);
  const auto run_jobs = [&](std::vector<SweepJob> jobs) {
    std::vector<SweepResult> results;
    std::erase_if(jobs, [&](const SweepJob& job) {
      const std::optional<SweepResult> recorded = journal.find(job);
      if (recorded) results.push_back(*recorded);
      return recorded.has_value();
    });
    runner(jobs, [&](const SweepResult& result) {
      journal.add(result);
      results.push_back(result);
    });
    return results;
  };
  const std::vector<SweepResult> validation = run_jobs(plan.jobs);
  return finish_sweep(plan, validation, run_jobs(choose_settings(plan, validation)));
}

Sweep sweep(Workspace& workspace, const Recipe& recipe, const SweepOptions& options,
            const std::filesystem::path& results_file) {
  const SweepPlan plan = plan_sweep(workspace.dataset(), recipe, options, workspace.monitor());
  const auto run_jobs = [&](std::span<const SweepJob> jobs, const SweepCallback& record) {
    workspace.context().run([&] { SweepScheduler(workspace, plan, jobs, record).run(); });
  };
  return sweep_with(run_jobs, workspace.dataset(), plan, results_file);
}

}  // namespace spikemotion
