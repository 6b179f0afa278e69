#pragma once

#include <filesystem>
#include <string_view>

#include "sample_list.h"

namespace spikemotion {

/// Reads the text of the manifest, annotation table or file list at `path`.
Dataset parse_manifest(std::string_view text, const std::filesystem::path& path,
                       SampleList::Files files = SampleList::Files::kTrust,
                       const Monitor& monitor = {});

/// As parse_manifest(), for one of several tables. Returns whether it has the columns "start" and
/// "end", whose unit users can mistake.
bool add_table_samples(std::string_view text, const std::filesystem::path& path,
                       SampleList& samples, const Monitor& monitor);

/// Whether the file begins as a table of start and end times.
bool is_annotation_table(const std::filesystem::path& path);

}  // namespace spikemotion
