#pragma once

#include <string>
#include <string_view>

#include "spikemotion/model/timeline.h"

namespace spikemotion {

/// A line with the path, start, end, label and score.
std::string format_segment_text(const std::string& path, const Segment& segment);
std::string format_segment_json(const std::string& path, const Segment& segment);

inline constexpr std::string_view kWebVttHeader = "WEBVTT\n";
/// A subtitle, to follow kWebVttHeader or another one.
std::string format_segment_cue(const Segment& segment);

}  // namespace spikemotion
