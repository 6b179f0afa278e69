#pragma once

#include <span>
#include <string>
#include <vector>

#include "spikemotion/dataset/dataset.h"

namespace spikemotion {

/// The source video or actor that the file's name gives under a public dataset's naming scheme;
/// empty if it follows none.
std::string parse_source_name(const Sample& sample);

/// For each of `samples`, its `group`. Where it has neither that nor a subject, the group is
/// inferred from file names or scenes, and a warning says what was grouped.
std::vector<std::string> infer_groups(const Dataset& dataset, std::span<const size_t> samples,
                                      const Monitor& monitor);

/// Stores infer_groups() in the samples that `train` would use, so that no fold decodes them again.
void assign_groups(Dataset& dataset, const Monitor& monitor);

}  // namespace spikemotion
