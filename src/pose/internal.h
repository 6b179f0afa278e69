#pragma once

#include <string>
#include <string_view>

#include "spikemotion/core/monitor.h"
#include "spikemotion/pose/pose_sequence.h"

namespace spikemotion::pose {

/// The characters that do not matter in the name of a point or a column.
inline constexpr std::string_view kNameSeparators = " _-.()[]";

/// "Left Hip", "left-hip" and "LeftHip" all give "lefthip".
std::string canonicalize_name(std::string_view name);

/// Throws InputError if a sequence of this size exceeds a limit.
void validate_size(double frame_count, size_t point_count, size_t individual_count,
                   size_t coordinate_count, const std::string& source_name);

/// `rate`, or kDefaultPoseRate for 0. Throws InputError if it is out of range.
double resolve_rate(double rate, const std::string& source_name);

PoseSequence parse_pose_table(std::string_view text, const std::string& source_name, double rate,
                              const Monitor& monitor);

}  // namespace spikemotion::pose
