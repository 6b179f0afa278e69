#include "spikemotion/core/text.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdint>
#include <locale>
#include <numeric>
#include <ranges>
#include <unordered_map>

#include "spikemotion/core/error.h"

namespace spikemotion {
namespace {

// Damerau-Levenshtein: a transposition of adjacent characters is one edit.
size_t compute_edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  std::vector<size_t> above = row;
  std::vector<size_t> two_above = row;
  for (size_t i = 1; i <= a.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

// The size in bytes of the first character; 0 if it is not UTF-8.
size_t get_character_size(std::string_view bytes) {
  const auto* begin = reinterpret_cast<const uint8_t*>(bytes.data());
  if (*begin < 0x80) return *begin != 0;
  int32_t code_point = 0;
  return std::max<ptrdiff_t>(0, utf8proc_iterate(begin, std::ssize(bytes), &code_point));
}

bool is_ascii_space(char character) { return std::string_view(" \t\n\v\f\r").contains(character); }

size_t get_utf8_prefix_size(std::string_view bytes) {
  size_t size = 0;
  while (size < bytes.size()) {
    const size_t step = get_character_size(bytes.substr(size));
    if (step == 0) break;
    size += step;
  }
  return size;
}

// Drops what varies between errors with one cause. A path may contain spaces, so the "PATH: "
// prefixes are dropped as units; the first is a path even if it does not look like one.
std::string get_error_kind(std::string_view message) {
  for (size_t end = 0, count = 0; (end = message.find(": ")) != std::string_view::npos; ++count) {
    if (count > 0 && message.substr(0, end).find_first_of("/.") == std::string_view::npos) break;
    message.remove_prefix(end + 2);
  }
  std::string kind;
  while (!message.empty()) {
    const bool is_quoted = message.front() == '"' || message.front() == '\'';
    const size_t closing_quote = is_quoted ? message.find(message.front(), 1) : 0;
    const std::string_view word = message.substr(0, message.find(' ', closing_quote));
    if (!is_quoted && word.find_first_of("/.0123456789") == std::string_view::npos) kind += word;
    message.remove_prefix(std::min(word.size() + 1, message.size()));
  }
  return kind;
}

}  // namespace

std::string find_nearest_word(std::string_view word, const std::vector<std::string>& choices) {
  const std::string query = to_lowercase(word.substr(0, 256));
  std::string nearest;
  size_t min_distance = SIZE_MAX;
  for (const std::string& choice : choices) {
    const size_t distance = compute_edit_distance(query, to_lowercase(choice));
    if (distance < min_distance) {
      min_distance = distance;
      nearest = choice;
    }
  }
  return nearest;
}

std::string to_lowercase(std::string_view text) {
  std::string lower(text);
  for (char& character : lower) character = std::tolower(character, std::locale::classic());
  return lower;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xc2\xa0";
  while (!text.empty()) {
    if (is_ascii_space(text.front())) {
      text.remove_prefix(1);
    } else if (is_ascii_space(text.back())) {
      text.remove_suffix(1);
    } else if (text.starts_with(kNoBreakSpace)) {
      text.remove_prefix(kNoBreakSpace.size());
    } else if (text.ends_with(kNoBreakSpace)) {
      text.remove_suffix(kNoBreakSpace.size());
    } else {
      break;
    }
  }
  return text;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  return parts | std::views::join_with(separator) | std::ranges::to<std::string>();
}

std::string summarize_errors(std::span<const std::string> messages) {
  constexpr size_t kMaxLinesPerKind = 3;
  constexpr size_t kMaxKinds = 10;
  std::unordered_map<std::string, size_t> kind_indices;
  std::vector<std::vector<std::string_view>> kinds;
  for (const std::string& message : messages) {
    const auto [entry, is_new] = kind_indices.try_emplace(get_error_kind(message), kinds.size());
    if (is_new) kinds.emplace_back();
    kinds[entry->second].push_back(message);
  }
  std::vector<std::string> lines;
  size_t remaining_count = messages.size();
  for (const auto& kind : kinds | std::views::take(kMaxKinds)) {
    // A count of 1 would take the line of the message that it replaces.
    const size_t shown_count = kind.size() > kMaxLinesPerKind + 1 ? kMaxLinesPerKind : kind.size();
    for (const auto line : kind | std::views::take(shown_count)) lines.emplace_back(line);
    if (shown_count < kind.size()) {
      lines.push_back(std::format("and {} more errors of this kind", kind.size() - shown_count));
    }
    remaining_count -= kind.size();
  }
  if (remaining_count > 0) {
    lines.push_back(std::format("and {} more of other kinds", remaining_count));
  }
  return join(lines, "\n");
}

bool is_utf8(std::string_view bytes) { return get_utf8_prefix_size(bytes) == bytes.size(); }

std::string_view require_utf8(std::string_view bytes, std::string_view name) {
  const std::string_view valid = bytes.substr(0, get_utf8_prefix_size(bytes));
  if (valid.size() < bytes.size()) {
    fail("{}:{}: not UTF-8 text (it may be UTF-16, Latin-1 or a workbook); save it as UTF-8", name,
         1 + std::ranges::count(valid, '\n'));
  }
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  return bytes.starts_with(kByteOrderMark) ? bytes.substr(kByteOrderMark.size()) : bytes;
}

std::string escape_unprintable(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text.front());
    const size_t size = byte < ' ' || byte == 0x7f ? 0 : get_character_size(text);
    if (size == 0) escaped += std::format("\\x{:02x}", byte);
    escaped += text.substr(0, size);
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  return escaped;
}

}  // namespace spikemotion
