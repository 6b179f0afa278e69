#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "spikemotion/dataset/dataset.h"

namespace spikemotion {

/// Datasets that are read as their authors distribute them; see docs/guide/known-datasets.md.
enum class KnownDataset { kKth, kWeizmann, kIxmas, kUcfSports };

/// "kth", "weizmann", "ixmas" and "ucf-sports", in the order of the enumeration.
const std::vector<std::string>& get_known_dataset_names();
KnownDataset parse_known_dataset(std::string_view name);

struct KnownCopy {
  /// With the two-stream paper's protocol.
  Dataset dataset;
  /// A sentence that says how much of the official set this is.
  std::string coverage;
};

/// Finds the dataset's files at any depth below `root`. Warns of a partial copy, and of videos that
/// do not belong to it.
KnownCopy read_known_dataset(KnownDataset dataset_kind, const std::filesystem::path& root,
                             const Monitor& monitor = {});

}  // namespace spikemotion
