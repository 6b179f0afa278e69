#include "excerpts.h"

#include <algorithm>
#include <ranges>

namespace spikemotion {

TimeRange get_extent(const Sample& sample) {
  constexpr double kNominalRate = 25;
  if (sample.times != TimeRange()) return sample.times;
  return {(sample.range.first - 1) / kNominalRate,
          sample.range.last > 0 ? sample.range.last / kNominalRate : TimeRange().end};
}

ExcerptIndex::ExcerptIndex(const Dataset& dataset, std::span<const size_t> samples,
                           std::span<const size_t> sources)
    : dataset_(dataset), sources_(sources) {
  for (const size_t i : samples) {
    const TimeRange extent = get_extent(dataset.samples[i]);
    entries_by_source_[sources[i]].push_back({extent.start, extent.end, i});
  }
  for (std::vector<Entry>& entries : entries_by_source_ | std::views::values) {
    std::ranges::stable_sort(entries, {}, &Entry::start);
    for (auto [previous, entry] : entries | std::views::pairwise) {
      if (previous.max_end > entry.max_end)
        entry = {entry.start, previous.max_end, previous.sample};
    }
  }
}

std::optional<size_t> ExcerptIndex::find_overlap(size_t sample, double margin) const {
  const auto found = entries_by_source_.find(sources_[sample]);
  if (found == entries_by_source_.end()) return std::nullopt;
  const std::vector<Entry>& entries = found->second;
  const TimeRange extent = get_extent(dataset_.samples[sample]);
  const auto later = std::ranges::lower_bound(entries, extent.end + margin, {}, &Entry::start);
  if (later == entries.begin() || later[-1].max_end <= extent.start - margin) return std::nullopt;
  return later[-1].sample;
}

}  // namespace spikemotion
