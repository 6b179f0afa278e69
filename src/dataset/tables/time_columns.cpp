#include "tables/time_columns.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <format>
#include <ranges>
#include <utility>
#include <vector>

#include "spikemotion/dataset/name_parts.h"

namespace spikemotion {
namespace {

// The seconds per unit, if `name` consists of `keyword`, "time" and a unit.
std::optional<double> match_time_header(std::string_view name, std::string_view keyword) {
  if (name.starts_with(keyword) && name.substr(keyword.size()) == "time") return 1;
  std::string spaced(name);
  std::ranges::replace_if(
      spaced, [](unsigned char byte) { return !std::isalnum(byte) && byte != ':'; }, ' ');
  std::vector<std::string_view> words = split_words(spaced, " ");
  // BORIS's "time offset (s)" is not the end of an event.
  if (keyword == "offset" && !name.starts_with(keyword)) return std::nullopt;
  if (std::erase(words, keyword) != 1) return std::nullopt;
  const bool names_time = std::erase(words, "time") + std::erase(words, "t") > 0 ||
                          is_among(keyword, {"onset", "offset", "duration"});
  std::erase(words, "in");
  if (words.empty()) return names_time ? std::optional(1.0) : std::nullopt;
  const std::string_view unit = words.front();
  if (unit.ends_with(":ff")) return std::nullopt;
  if (unit.contains(':') || is_among(unit, {"s", "ss", "sec", "secs", "seconds"})) return 1;
  if (is_among(unit, {"ms", "msec", "milliseconds"})) return 1e-3;
  if (is_among(unit, {"min", "minutes"})) return 60;
  return std::nullopt;
}

std::optional<double> parse_clock_time(std::string_view text) {
  const size_t mark = std::min(text.find_first_of(".,"), text.size());
  const auto fields =
      text.substr(0, mark) | std::views::split(':') | std::ranges::to<std::vector<std::string>>();
  if (fields.size() < 2 || fields.size() > 3) return std::nullopt;
  double integer_part = 0;
  for (const auto [index, field] : std::views::enumerate(fields)) {
    const std::optional<int> value = parse_number_after("", field);
    if (!value || (index > 0 && *value >= 60)) return std::nullopt;
    integer_part = 60 * integer_part + *value;
  }
  // Parsed as one decimal number, so that it equals the same time written in seconds.
  const std::string decimal =
      std::format("{:.0f}.{}", integer_part, text.substr(std::min(mark + 1, text.size())));
  double seconds = 0;
  const char* end = decimal.data() + decimal.size();
  const auto parsed = std::from_chars(decimal.data(), end, seconds, std::chars_format::fixed);
  return parsed.ptr == end ? std::optional(seconds) : std::nullopt;
}

}  // namespace

std::optional<TimeColumn> find_time_column(std::span<const std::string> header, TimeRole role) {
  constexpr std::array kKeywords = {"start begin onset", "end stop offset", "duration"};
  for (const std::string_view keyword : split_words(kKeywords.at(std::to_underlying(role)), " ")) {
    for (const auto [index, name] : std::views::enumerate(header)) {
      if (const std::optional<double> unit = match_time_header(name, keyword)) {
        return TimeColumn{static_cast<size_t>(index), *unit};
      }
    }
  }
  return std::nullopt;
}

std::expected<double, std::string> parse_time(const CsvTable& table, std::string_view cell,
                                              double seconds_per_unit) {
  if (const std::optional<double> seconds = parse_clock_time(cell)) return *seconds;
  if (const std::optional<double> value = table.number(cell)) {
    return seconds_per_unit < 1 ? *value / (1 / seconds_per_unit) : *value * seconds_per_unit;
  }
  return std::unexpected(std::format(
      R"(expected a number without thousands separators, or h:mm:ss.fff, got "{}")", cell));
}

}  // namespace spikemotion
