#include "table.h"

#include <cmath>

#include "spikemotion/core/text.h"

namespace spikemotion::events {
namespace {

// The time scale that the rest of a time column's name states, or none for another column.
std::optional<double> parse_time_name(std::string_view name) {
  constexpr std::array<std::pair<std::string_view, double>, 8> kUnits = {{{"", 0},
                                                                          {"s", 1e6},
                                                                          {"sec", 1e6},
                                                                          {"seconds", 1e6},
                                                                          {"ms", 1e3},
                                                                          {"us", 1},
                                                                          {"µs", 1},
                                                                          {"ns", 1e-3}}};
  // Plurals, not seconds.
  if (name == "ts" || name == "times" || name == "timestamps") return 0;
  for (const std::string_view stem : {"timestamp", "time", "ts", "t"}) {
    if (!name.starts_with(stem)) continue;
    std::string unit(name.substr(stem.size()));
    std::erase_if(unit,
                  [](char character) { return std::string_view(" _()[]/").contains(character); });
    const auto match =
        std::ranges::find(kUnits, unit, [](const auto& entry) { return entry.first; });
    if (match != kUnits.end()) return match->second;
  }
  return std::nullopt;
}

// Integers are microseconds and fractions are seconds.
double infer_time_scale(TableRows rows) {
  std::optional<double> first;
  double last = 0;
  size_t count = 0;
  bool has_fraction = false;
  try {
    for (const TableRow& row : rows) {
      last = row.values[0];
      if (!first) first = last;
      has_fraction |= last != std::floor(last);
      if (last != first && ++count == kChunkSize) break;
    }
  } catch (const CorruptDataError&) {  // NOLINT(bugprone-empty-catch): the second pass reports it.
  }
  // No camera emits under 100 events a second, so such fractions are of a smaller unit.
  if (const double span = last - first.value_or(0);
      has_fraction && count >= 100 && span > 0.01 * count) {
    fail("the unit of t is ambiguous: {} events span {:g}; name the column t_s, t_ms or t_us",
         count, span);
  }
  return has_fraction ? 1e6 : 1;
}

Event convert_row(const TableRow& row, double time_scale, bool requires_integer_time) {
  const auto [t, x, y, p] = row.values;
  const auto is_coordinate = [](double value) {
    return value >= 0 && value < kMaxSensorSize && value == static_cast<int>(value);
  };
  if (!(std::abs(t * time_scale) <= kMaxTimestamp) || !is_coordinate(x) || !is_coordinate(y) ||
      (p != 0 && std::abs(p) != 1)) {
    fail(
        "row {}: expected t below 2^53 us, integers x and y from 0 to {}, and p of 1, 0 or -1; got "
        "t={}, x={}, y={}, p={}",
        row.number, kMaxSensorSize - 1, t, x, y, p);
  }
  if (requires_integer_time && t != std::floor(t)) {
    fail(
        "row {}: expected integer microseconds as in the rows above, got t={}; name the column "
        "t_s, t_ms or t_us",
        row.number, t);
  }
  return {std::llround(t * time_scale), static_cast<uint16_t>(x), static_cast<uint16_t>(y), p > 0};
}

EventChunks convert_rows(TableRows rows, double time_scale, bool requires_integer_time) {
  std::vector<Event> chunk;
  std::exception_ptr error;
  try {
    for (const TableRow& row : rows) {
      chunk.push_back(convert_row(row, time_scale, requires_integer_time));
      if (chunk.size() < kChunkSize) continue;
      co_yield chunk;
      chunk.clear();
    }
  } catch (const CorruptDataError&) {
    error = std::current_exception();
  }
  co_yield chunk;
  if (error) std::rethrow_exception(error);
}

}  // namespace

std::optional<TableColumns> find_table_columns(std::span<const std::string> names) {
  TableColumns columns;
  std::array<int, 4> counts{};
  for (size_t i = 0; i < names.size(); ++i) {
    // Faery appends the sensor's size, as in x@640.
    const std::string name = to_lowercase(trim(names[i].substr(0, names[i].find('@'))));
    const std::optional<double> time_scale = parse_time_name(name);
    const std::array matches = {time_scale.has_value(), name == "x", name == "y",
                                name == "p" || name == "pol" || name == "polarity" || name == "on"};
    const size_t role = std::ranges::find(matches, true) - matches.begin();
    if (role == matches.size()) continue;
    ++counts[role];
    columns.indices[role] = i;
    columns.time_scale = time_scale.value_or(columns.time_scale);
  }
  if (std::ranges::contains(counts, 0)) return std::nullopt;
  if (const auto max_count = std::ranges::max_element(counts); *max_count > 1) {
    fail("expected 1 column for {}, got {}", "txyp"[max_count - counts.begin()], *max_count);
  }
  return columns;
}

Decoder open_table(const std::function<TableRows()>& read_rows, double time_scale) {
  const double scale = time_scale > 0 ? time_scale : infer_time_scale(read_rows());
  return {.chunks = convert_rows(read_rows(), scale, time_scale == 0 && scale == 1),
          .timestamp_period = int64_t{1} << 32,
          .is_zero_based = true,
          .requires_order = true};
}

}  // namespace spikemotion::events
