#include "stratify.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <string_view>

#include "disjoint_sets.h"
#include "excerpts.h"
#include "groups.h"
#include "spikemotion/core/indices.h"
#include "spikemotion/core/random.h"

namespace spikemotion {
namespace {

// Positions in the list of samples that must share a fold.
using Unit = std::vector<size_t>;
// For each position, an identifier of its unit.
using Partition = std::vector<size_t>;
using SamplePointers = std::vector<const Sample*>;

// Joins the units of `partition` that share a non-empty key.
Partition join_by_key(Partition partition, std::ranges::range auto&& keys) {
  std::map<std::string_view, Unit> members_by_key;
  for (const auto& [i, key] : std::views::enumerate(keys)) {
    if (!key.empty()) members_by_key[key].push_back(i);
  }
  DisjointSets sets{std::move(partition)};
  for (const Unit& members : members_by_key | std::views::values) {
    for (const size_t i : members) sets.merge(members.front(), i);
  }
  return sets.find_roots();
}

// Cuts each recording into k contiguous stretches with similar sample counts. With `keeps_bouts`, a
// run of touching samples of one class is never cut; without, each class is cut separately.
Partition cut_into_stretches(const SamplePointers& samples, std::span<const size_t> sources,
                             size_t k, bool keeps_bouts) {
  std::map<std::pair<size_t, std::string_view>, Unit> sequences;
  for (const auto [i, sample] : std::views::enumerate(samples)) {
    sequences[{sources[i], keeps_bouts ? "" : std::string_view(sample->label)}].push_back(i);
  }
  Partition partition(samples.size());
  size_t first_stretch = 0;
  for (Unit& sequence : sequences | std::views::values) {
    std::ranges::stable_sort(sequence, {}, [&](size_t i) { return get_extent(*samples[i]).start; });
    size_t stretch = 0;
    const Sample* previous = nullptr;
    for (const auto [rank, i] : std::views::enumerate(sequence)) {
      const bool continues_bout = keeps_bouts && previous && previous->label == samples[i]->label &&
                                  get_extent(*samples[i]).start <= get_extent(*previous).end;
      if (!continues_bout) stretch = rank * k / sequence.size();
      partition[i] = first_stretch + stretch;
      previous = samples[i];
    }
    first_stretch += k;
  }
  return partition;
}

// `levels` are ordered from coarse to fine.
std::vector<Unit> select_units(const SamplePointers& samples, const std::vector<Partition>& levels,
                               Fallback fallback) {
  const auto find_divisible_level = [&](const Unit& members, size_t default_level) {
    const auto found = std::ranges::find_if(levels, [&](const Partition& partition) {
      return std::ranges::any_of(
          members, [&](size_t i) { return partition[i] != partition[members.front()]; });
    });
    return found == levels.end() ? default_level : static_cast<size_t>(found - levels.begin());
  };
  const size_t dataset_level = find_divisible_level(make_indices(samples.size()), 0);
  std::map<std::string_view, Unit> classes;
  for (const auto [i, sample] : std::views::enumerate(samples)) classes[sample->label].push_back(i);
  std::map<std::pair<size_t, size_t>, Unit> units;
  for (const Unit& members : classes | std::views::values) {
    const size_t level = fallback == Fallback::kPerClass
                             ? find_divisible_level(members, dataset_level)
                             : dataset_level;
    for (const size_t i : members) units[{level, levels[level][i]}].push_back(i);
  }
  for (Unit& unit : units | std::views::values) std::ranges::sort(unit);
  return units | std::views::values | std::views::as_rvalue | std::ranges::to<std::vector>();
}

struct ClassCounts {
  double total = 0;
  std::vector<double> by_fold;
};

}  // namespace

std::vector<size_t> stratify(const Dataset& dataset, std::span<const size_t> indices,
                             std::span<const size_t> sources, size_t k, uint64_t seed,
                             Fallback fallback, const Monitor& monitor) {
  SamplePointers samples;
  for (const size_t i : indices) samples.push_back(&dataset.samples[i]);
  const Partition by_source(std::from_range, sources);
  const Partition by_group = join_by_key(by_source, infer_groups(dataset, indices, monitor));
  std::vector<Unit> units =
      select_units(samples,
                   {join_by_key(by_group, samples | std::views::transform(&Sample::subject)),
                    by_group, by_source, cut_into_stretches(samples, sources, k, true),
                    cut_into_stretches(samples, sources, k, false)},
                   fallback);
  k = std::min(k, units.size());
  Random(seed).fork("folds").shuffle(units);
  // Large units first, so that single samples, a class at a time, can balance the folds.
  std::ranges::stable_sort(units, [&](const Unit& a, const Unit& b) {
    if (a.size() != b.size()) return a.size() > b.size();
    return a.size() == 1 && samples[a.front()]->label < samples[b.front()]->label;
  });

  std::map<std::string_view, ClassCounts> class_counts;
  for (const Sample* sample : samples) {
    ClassCounts& counts = class_counts[sample->label];
    counts.total += 1;
    counts.by_fold.resize(k);
  }
  std::vector<size_t> folds(samples.size());
  std::vector<size_t> fold_sizes(k);
  for (const Unit& unit : units) {
    // The unit joins the fold with the lowest fraction of its classes; ties go to the smallest.
    std::vector<std::pair<double, size_t>> costs(k);
    for (const size_t i : unit) {
      const ClassCounts& counts = class_counts[samples[i]->label];
      for (auto [cost, count, size] : std::views::zip(costs, counts.by_fold, fold_sizes)) {
        cost = {cost.first + count / counts.total, size};
      }
    }
    const size_t best = std::ranges::min_element(costs) - costs.begin();
    fold_sizes[best] += unit.size();
    for (const size_t i : unit) {
      class_counts[samples[i]->label].by_fold[best] += 1;
      folds[i] = best;
    }
  }
  return folds;
}

}  // namespace spikemotion
