#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spikemotion {

/// Returns the first of `choices` with the minimum case-insensitive edit distance to `word`, or an
/// empty string if there are no choices.
std::string find_nearest_word(std::string_view word, const std::vector<std::string>& choices);

/// Changes A to Z only.
std::string to_lowercase(std::string_view text);

/// Removes leading and trailing whitespace, including no-break spaces.
std::string_view trim(std::string_view text);

std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// Joins error messages, one per line: the first few of each kind, then a count of the others. Two
/// messages are of one kind if they differ only in their path, numbers and quoted values.
std::string summarize_errors(std::span<const std::string> messages);

bool is_utf8(std::string_view bytes);

/// The text of a file without its byte-order mark. Throws InputError, naming `name` and the line,
/// unless it is UTF-8.
std::string_view require_utf8(std::string_view bytes, std::string_view name);

/// Escapes text for a one-line message: control characters and invalid bytes become \xNN.
std::string escape_unprintable(std::string_view text);

}  // namespace spikemotion
