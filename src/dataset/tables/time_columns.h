#pragma once

#include <cstddef>
#include <expected>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "spikemotion/core/csv.h"

namespace spikemotion {

enum class TimeRole { kStart, kEnd, kDuration };

struct TimeColumn {
  size_t index = 0;
  double seconds_per_unit = 1;
};

/// Finds a lower-case header such as "start_time", "time_start", "start (s)" or "onset_ms". A bare
/// "start" or "end" is not a time column.
std::optional<TimeColumn> find_time_column(std::span<const std::string> header, TimeRole role);

/// Seconds, from a number of units, "h:mm:ss.fff" or "m:ss.fff". The error says what was expected.
std::expected<double, std::string> parse_time(const CsvTable& table, std::string_view cell,
                                              double seconds_per_unit = 1);

}  // namespace spikemotion
