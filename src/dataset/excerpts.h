#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "spikemotion/dataset/dataset.h"

namespace spikemotion {

/// The part of its recording that `sample` covers, for comparison with others of that recording.
/// A frame range is converted at a nominal 25 frames per second.
TimeRange get_extent(const Sample& sample);

/// Finds the excerpts of a recording that are near a given one, in logarithmic time.
class ExcerptIndex {
 public:
  /// `sources` identifies the recording of each of the dataset's samples that is indexed or
  /// queried.
  ExcerptIndex(const Dataset& dataset, std::span<const size_t> samples,
               std::span<const size_t> sources);

  /// An indexed sample that overlaps `sample` extended by `margin` seconds at both ends.
  std::optional<size_t> find_overlap(size_t sample, double margin = 0) const;

 private:
  struct Entry {
    double start;
    /// Of this and all earlier entries, the latest end and its sample.
    double max_end;
    size_t sample;
  };

  const Dataset& dataset_;
  std::span<const size_t> sources_;
  std::map<size_t, std::vector<Entry>> entries_by_source_;
};

}  // namespace spikemotion
