#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spikemotion/dataset/dataset.h"

namespace spikemotion {

inline constexpr size_t kMaxKthSequencesBytes = 1 << 20;

/// The label, subject and split in a lower-case name such as "person01_boxing_d1".
std::optional<Sample> parse_kth_name(std::string_view name);

/// For each video's name, the frames in which the actor is in view, earliest first.
using KthSequences = std::map<std::string, std::vector<FrameRange>, std::less<>>;

/// Reads the text of 00sequences.txt, of at most kMaxKthSequencesBytes. `source_name` names it in
/// messages.
KthSequences parse_kth_sequences(std::string_view bytes, const std::string& source_name);

/// The middle 50 frames of the first of `ranges` that has as many; if none has, the longest range.
/// At the ends of a range the actor may be almost out of view.
FrameRange kth_sample_range(const std::vector<FrameRange>& ranges);

}  // namespace spikemotion
