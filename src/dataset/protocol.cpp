#include "spikemotion/dataset/protocol.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "duplicates.h"
#include "excerpts.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/indices.h"
#include "spikemotion/core/text.h"
#include "spikemotion/dataset/fold_checks.h"
#include "stratify.h"

namespace spikemotion {
namespace {

constexpr std::string_view kProtocolNames[] = {"split", "leave-one-subject-out", "k-fold",
                                               "learning-curve"};
constexpr int kMaxFolds = 1000;

Indices select_split(const Dataset& dataset, Split split) {
  Indices found = make_indices(dataset.samples.size());
  std::erase_if(found, [&](size_t i) { return dataset.samples[i].split != split; });
  return found;
}

// Each subject's index in sorted order.
std::map<std::string_view, size_t> index_subjects(const Dataset& dataset) {
  std::map<std::string_view, size_t> subject_indices;
  for (const Sample& sample : dataset.samples) subject_indices[sample.subject];
  size_t next_index = 0;
  for (size_t& index : subject_indices | std::views::values) index = next_index++;
  return subject_indices;
}

// Fold n tests the samples whose entry in `fold_indices` is n, and trains on the others.
std::vector<Fold> make_cross_validation_folds(std::span<const size_t> samples,
                                              const Indices& fold_indices) {
  const size_t count = samples.empty() ? 0 : std::ranges::max(fold_indices) + 1;
  std::vector<Fold> folds(count < 2 ? 0 : count);
  for (auto [n, fold] : std::views::enumerate(folds)) {
    fold.name = std::format("fold {}", n + 1);
    for (const auto [sample, fold_index] : std::views::zip(samples, fold_indices)) {
      (std::cmp_equal(fold_index, n) ? fold.test : fold.train).push_back(sample);
    }
  }
  return folds;
}

std::vector<Fold> make_stratified_folds(const Dataset& dataset, Indices samples, int k,
                                        uint64_t seed, Fallback fallback, const Monitor& monitor) {
  std::ranges::sort(samples);
  const std::vector<size_t> sources = find_sources(dataset, samples);
  std::vector<Fold> folds = make_cross_validation_folds(
      samples, stratify(dataset, samples, sources, k, seed, fallback, monitor));
  // Where a recording was divided, windows at the border of a stretch may overlap a tested one.
  std::vector<size_t> sources_by_sample(dataset.samples.size());
  for (const auto [i, source] : std::views::zip(samples, sources)) sources_by_sample[i] = source;
  for (Fold& fold : folds) {
    const ExcerptIndex tested(dataset, fold.test, sources_by_sample);
    std::erase_if(fold.train, [&](size_t i) { return tested.find_overlap(i).has_value(); });
  }
  std::erase_if(folds, [](const Fold& fold) { return fold.train.empty(); });
  return folds;
}

Fold make_dataset_split(const Dataset& dataset) {
  Fold fold{"split", select_split(dataset, Split::kTrain), select_split(dataset, Split::kTest)};
  if (fold.test.empty()) fold.test = select_split(dataset, Split::kValidation);
  return fold;
}

std::vector<Fold> make_split_folds(const Dataset& dataset, const Monitor& monitor) {
  Fold fold = make_dataset_split(dataset);
  if (fold.train.empty() || fold.test.empty()) {
    fail("{}: no {} clips; the split protocol needs a split column, or train and test directories",
         dataset.name, fold.train.empty() ? "training" : "test");
  }
  for (const Sample& sample : dataset.samples) {
    if (sample.split == Split::kNone) {
      fail("{}: {} is in no split, though other clips are", dataset.name, sample.path.string());
    }
  }
  leave_out_tested_clips(dataset, {&fold, 1}, monitor);
  if (dataset.samples[fold.test.front()].split == Split::kValidation) {
    monitor.warn(dataset.name + ": no test clips, so the validation clips are tested");
  }
  warn_of_shared_subjects(dataset, fold, monitor);
  return {fold};
}

std::vector<Fold> make_subject_folds(const Dataset& dataset, const Monitor& monitor) {
  const std::map<std::string_view, size_t> subject_indices = index_subjects(dataset);
  if (subject_indices.contains("")) {
    fail("{}: leave-one-subject-out needs every clip's subject, from a manifest's subject column",
         dataset.name);
  }
  if (subject_indices.size() < 2 || subject_indices.size() > kMaxFolds) {
    fail("{}: leave-one-subject-out takes 2 to {} subjects, not {}; use k-fold", dataset.name,
         kMaxFolds, subject_indices.size());
  }
  Indices fold_indices;
  for (const Sample& sample : dataset.samples) {
    fold_indices.push_back(subject_indices.at(sample.subject));
  }
  std::vector<Fold> folds =
      make_cross_validation_folds(make_indices(dataset.samples.size()), fold_indices);
  for (const auto& [subject, index] : subject_indices) folds[index].name = subject;
  leave_out_tested_clips(dataset, folds, monitor);
  return folds;
}

std::vector<Fold> make_k_folds(const Dataset& dataset, int k, uint64_t seed,
                               const Monitor& monitor) {
  if (k < 2 || k > kMaxFolds) fail("k-fold takes 2 to {} folds, not {}", kMaxFolds, k);
  std::vector<Fold> folds = make_stratified_folds(dataset, make_indices(dataset.samples.size()), k,
                                                  seed, Fallback::kPerDataset, monitor);
  constexpr std::string_view kReason = "the clips of one subject or one recording stay together";
  if (folds.empty()) {
    fail("{}: cannot be cut into folds, as {}; give it a split column", dataset.name, kReason);
  }
  if (folds.size() < static_cast<size_t>(k)) {
    monitor.warn(std::format("{}: enough clips for only {} folds, not {} ({})", dataset.name,
                             folds.size(), k, kReason));
  }
  warn_of_shared_subjects(dataset, folds.front(), monitor);
  return folds;
}

}  // namespace

std::string_view get_protocol_name(Protocol protocol) {
  return kProtocolNames[std::to_underlying(protocol)];
}

Protocol parse_protocol(std::string_view name) {
  const std::vector<std::string> names(std::begin(kProtocolNames), std::end(kProtocolNames));
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    fail(R"(unknown protocol "{}"; did you mean "{}"? The protocols are {})",
         escape_unprintable(name), find_nearest_word(name, names), join(names, ", "));
  }
  return static_cast<Protocol>(found - names.begin());
}

Protocol get_default_protocol(const Dataset& dataset) {
  if (dataset.protocol) return *dataset.protocol;
  const size_t training = select_split(dataset, Split::kTrain).size();
  if (training > 0 && training < dataset.samples.size()) return Protocol::kSplit;
  const std::map<std::string_view, size_t> subjects = index_subjects(dataset);
  const bool by_subject =
      !subjects.contains("") && subjects.size() >= 2 && subjects.size() <= kMaxFolds;
  return by_subject ? Protocol::kLeaveOneSubjectOut : Protocol::kKFold;
}

Indices training_samples(const Dataset& dataset, const Monitor& monitor) {
  Fold fold = make_dataset_split(dataset);
  if (fold.train.empty() && fold.test.empty()) return make_indices(dataset.samples.size());
  if (fold.train.empty())
    fail("{}: its split has no training clips, only test or validation ones", dataset.name);
  leave_out_tested_clips(dataset, {&fold, 1}, monitor);
  return fold.train;
}

std::vector<Fold> make_folds(const Dataset& dataset, Protocol protocol, int k, uint64_t seed,
                             const Monitor& monitor) {
  const std::vector<std::string> classes = dataset.classes();
  if (classes.empty()) fail("{}: no clips", dataset.name);
  if (classes.size() == 1) {
    fail("{}: only one class, \"{}\"; at least two are needed", dataset.name, classes.front());
  }
  if (protocol == Protocol::kLearningCurve) fail("the learning-curve protocol has no fixed folds");
  std::vector<Fold> folds = protocol == Protocol::kSplit   ? make_split_folds(dataset, monitor)
                            : protocol == Protocol::kKFold ? make_k_folds(dataset, k, seed, monitor)
                                                           : make_subject_folds(dataset, monitor);
  mark_affected_tests(dataset, folds, monitor);
  check_classes(dataset, folds, monitor);
  return folds;
}

std::vector<Fold> make_validation_folds(const Dataset& dataset, std::span<const size_t> samples,
                                        int k, uint64_t seed) {
  return make_stratified_folds(dataset, {samples.begin(), samples.end()},
                               std::clamp(k, 1, kMaxFolds), seed, Fallback::kPerClass, {});
}

}  // namespace spikemotion
