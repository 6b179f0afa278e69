#pragma once

#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

#include "spikemotion/core/text.h"

namespace spikemotion {

/// The substrings of `text` between any of `separators`, without the empty ones.
inline std::vector<std::string_view> split_words(std::string_view text,
                                                 std::string_view separators) {
  std::vector<std::string_view> words;
  for (size_t begin = 0; (begin = text.find_first_not_of(separators)) != std::string_view::npos;) {
    words.push_back(text.substr(begin, text.find_first_of(separators, begin) - begin));
    text.remove_prefix(begin + words.back().size());
  }
  return words;
}

/// Removes the first line from `text`, and returns it trimmed.
inline std::string_view pop_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : !text.empty());
  return trim(line);
}

/// The number, if `word` is `prefix` and then digits alone.
inline std::optional<int> parse_number_after(std::string_view prefix, std::string_view word) {
  if (!word.starts_with(prefix)) return std::nullopt;
  int number = 0;
  const char* last = word.data() + word.size();
  const auto [end, error] = std::from_chars(word.data() + prefix.size(), last, number);
  return error == std::errc() && end == last && number >= 0 ? std::optional(number) : std::nullopt;
}

template <class T>
bool is_among(T value, std::initializer_list<std::type_identity_t<T>> choices) {
  return std::ranges::contains(choices, value);
}

}  // namespace spikemotion
