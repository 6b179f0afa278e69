#include "spikemotion/dataset/fold_checks.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "duplicates.h"
#include "excerpts.h"
#include "groups.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/indices.h"
#include "spikemotion/core/text.h"

namespace spikemotion {
namespace {

// Within this gap, two excerpts mostly show the same actors, poses and lighting.
constexpr double kNeighbourSeconds = 30;

std::string join_first_names(std::vector<std::string> names, size_t max_count = 10) {
  if (const size_t count = names.size(); count > max_count) {
    names.resize(max_count);
    names.push_back(std::format("and {} more", count - max_count));
  }
  return join(names, ", ");
}

std::set<std::string_view> collect_values(const Dataset& dataset, const Indices& samples,
                                          std::string Sample::* field) {
  std::set<std::string_view> values;
  for (const size_t i : samples) values.insert(dataset.samples[i].*field);
  return values;
}

std::string describe_excerpt(const Sample& sample) {
  std::string path = sample.path.string();
  if (sample.times != TimeRange()) {
    return std::format("{} from {} to {} s", path, sample.times.start, sample.times.end);
  }
  if (sample.range == FrameRange()) return path;
  return std::format("{} frames {} to {}", path, sample.range.first,
                     sample.range.last ? std::to_string(sample.range.last) : "the end");
}

}  // namespace

void leave_out_tested_clips(const Dataset& dataset, std::span<Fold> folds, const Monitor& monitor) {
  const std::vector<size_t> sources = find_sources(dataset, make_indices(dataset.samples.size()));
  std::vector<std::string> removed;
  for (Fold& fold : folds) {
    const ExcerptIndex tested(dataset, fold.test, sources);
    std::erase_if(fold.train, [&](size_t i) {
      const std::optional<size_t> copy = tested.find_overlap(i);
      if (copy) {
        removed.push_back(std::format("{} is left out of training where {} is tested",
                                      describe_excerpt(dataset.samples[i]),
                                      describe_excerpt(dataset.samples[*copy])));
      }
      return copy.has_value();
    });
    if (fold.train.empty()) fail("{}: every training clip is also a test clip", dataset.name);
  }
  if (removed.empty()) return;
  monitor.warn(escape_unprintable(std::format("{}: the same clip is on both sides of a split: {}",
                                              dataset.name, join_first_names(removed, 3))));
}

void mark_affected_tests(const Dataset& dataset, std::span<Fold> folds, const Monitor& monitor) {
  const std::vector<size_t> sources = find_sources(dataset, make_indices(dataset.samples.size()));
  // A subject overrides the source that a file name suggests.
  std::vector<std::string> source_names;
  source_names.reserve(dataset.samples.size());
  for (const Sample& sample : dataset.samples) {
    source_names.push_back(sample.subject.empty() ? parse_source_name(sample) : "");
  }
  std::set<std::string> shared;
  size_t affected_count = 0;
  size_t test_count = 0;
  for (Fold& fold : folds) {
    const ExcerptIndex trained(dataset, fold.train, sources);
    std::set<std::string_view> trained_names;
    for (const size_t i : fold.train) trained_names.insert(source_names[i]);
    trained_names.erase("");
    for (const size_t i : fold.test) {
      const bool has_neighbour = trained.find_overlap(i, kNeighbourSeconds).has_value();
      if (!has_neighbour && !trained_names.contains(source_names[i])) continue;
      fold.affected_test.push_back(i);
      shared.insert(has_neighbour ? dataset.samples[i].path.string() : source_names[i]);
    }
    affected_count += fold.affected_test.size();
    test_count += fold.test.size();
  }
  if (shared.empty()) return;
  monitor.warn(escape_unprintable(std::format(
      "{}: neighbouring excerpts of one recording on both sides of the split, for {} of {} test "
      "clips, so the score overstates that on new recordings: {}",
      dataset.name, affected_count, test_count, join_first_names({shared.begin(), shared.end()}))));
}

void warn_of_shared_subjects(const Dataset& dataset, const Fold& fold, const Monitor& monitor) {
  const std::set<std::string_view> trained = collect_values(dataset, fold.train, &Sample::subject);
  std::vector<std::string> shared;
  for (const std::string_view subject : collect_values(dataset, fold.test, &Sample::subject)) {
    if (!subject.empty() && trained.contains(subject)) shared.emplace_back(subject);
  }
  if (shared.empty()) return;
  monitor.warn(std::format(
      "{}: subjects on both sides of the split, so the score overstates that on new ones: {}",
      dataset.name, join_first_names(shared)));
}

void check_classes(const Dataset& dataset, std::span<const Fold> folds, const Monitor& monitor) {
  std::map<std::string_view, std::vector<std::string>> untrained;
  for (const Fold& fold : folds) {
    const std::set<std::string_view> trained = collect_values(dataset, fold.train, &Sample::label);
    if (trained.size() == 1) {
      fail(R"({}: fold "{}" would train on one class, "{}"; training needs at least two)",
           dataset.name, fold.name, *trained.begin());
    }
    for (const std::string_view label : collect_values(dataset, fold.test, &Sample::label)) {
      if (!trained.contains(label)) untrained[label].push_back(fold.name);
    }
  }
  for (const auto& [label, names] : untrained) {
    monitor.warn(std::format(
        "{}: class \"{}\" is tested but missing from training, so it counts as wrong, in: {}",
        dataset.name, label, join_first_names(names)));
  }
}

}  // namespace spikemotion
