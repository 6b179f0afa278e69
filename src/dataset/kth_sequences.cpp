#include "kth_sequences.h"

#include <algorithm>

#include "spikemotion/core/error.h"
#include "spikemotion/core/text.h"
#include "spikemotion/dataset/name_parts.h"

namespace spikemotion {
namespace {

Split get_kth_split(int subject) {
  if (subject >= 11 && subject <= 18) return Split::kTrain;
  return is_among(subject, {1, 4, 19, 20, 21, 23, 24, 25}) ? Split::kValidation : Split::kTest;
}

// From text such as "1-95, 96-185"; empty if any part is something else.
std::vector<FrameRange> parse_ranges(std::string_view text) {
  std::vector<FrameRange> ranges;
  for (const std::string_view part : split_words(text, ",")) {
    const size_t dash = part.find('-');
    if (dash == std::string_view::npos) return {};
    const int first = parse_number_after("", trim(part.substr(0, dash))).value_or(0);
    const int last = parse_number_after("", trim(part.substr(dash + 1))).value_or(0);
    if (first < 1 || last < first) return {};
    ranges.push_back({first, last});
  }
  std::ranges::stable_sort(ranges, {}, &FrameRange::first);
  return ranges;
}

void parse_sequence_line(std::string_view line, const std::string& source_name, size_t number,
                         KthSequences& sequences) {
  if (!line.starts_with("person")) return;
  const std::string_view name =
      line.substr(0, line.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_"));
  const std::string_view rest = trim(line.substr(name.size()));
  if (rest == "*missing*") return;
  constexpr std::string_view kFrames = "frames";
  std::vector<FrameRange> ranges;
  if (rest.starts_with(kFrames)) ranges = parse_ranges(rest.substr(kFrames.size()));
  if (!parse_kth_name(name) || ranges.empty()) {
    fail("{}:{}: expected a line such as \"person01_boxing_d1 frames 1-95, 96-185\"", source_name,
         number);
  }
  const auto [entry, is_new] = sequences.emplace(name, ranges);
  if (!is_new && entry->second != ranges) {
    fail("{}:{}: {} is listed again with other frames", source_name, number, name);
  }
}

}  // namespace

std::optional<Sample> parse_kth_name(std::string_view name) {
  const std::vector<std::string_view> parts = split_words(name, "_");
  if (parts.size() != 3) return std::nullopt;
  const int subject = parse_number_after("person", parts[0]).value_or(0);
  if (subject < 1 || subject > 25 || parts[0] != std::format("person{:02}", subject) ||
      !is_among(parts[1],
                {"boxing", "handclapping", "handwaving", "jogging", "running", "walking"}) ||
      !is_among(parts[2], {"d1", "d2", "d3", "d4"})) {
    return std::nullopt;
  }
  return Sample{.label = std::string(parts[1]),
                .subject = std::string(parts[0]),
                .split = get_kth_split(subject)};
}

KthSequences parse_kth_sequences(std::string_view bytes, const std::string& source_name) {
  if (bytes.size() > kMaxKthSequencesBytes) {
    fail("{}: {} bytes, over the limit of {}", source_name, bytes.size(), kMaxKthSequencesBytes);
  }
  const std::string lower = to_lowercase(require_utf8(bytes, source_name));
  KthSequences sequences;
  std::string_view text = lower;
  for (size_t number = 1; !text.empty(); ++number) {
    parse_sequence_line(pop_line(text), source_name, number, sequences);
  }
  if (sequences.empty()) fail("{}: lists no video's frames; download it again", source_name);
  return sequences;
}

FrameRange kth_sample_range(const std::vector<FrameRange>& ranges) {
  static constexpr int kSampleFrames = 50;
  const auto get_capped_length = [](const FrameRange& range) {
    return std::min(range.last - range.first + 1, kSampleFrames);
  };
  const FrameRange range = std::ranges::max(ranges, {}, get_capped_length);
  const int first = range.first + (range.last - range.first + 1 - get_capped_length(range)) / 2;
  return {first, first + (get_capped_length(range) - 1)};
}

}  // namespace spikemotion
