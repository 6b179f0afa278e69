#pragma once

#include <string>
#include <vector>

#include "spikemotion/experiment/evaluation.h"

namespace spikemotion {

using TextRows = std::vector<std::vector<std::string>>;

/// Aligned columns: the first to the left and the others to the right.
std::string format_text_table(const TextRows& rows);

/// Each cell goes through quote_csv_field(), so none may be a negative number.
std::string format_csv_table(const TextRows& rows);

/// UTF-8 text in at most `max_count` characters, with an ellipsis in the middle if it was longer.
std::string shorten_text(const std::string& text, size_t max_count);
size_t count_characters(const std::string& utf8);

/// "71.1%", or "71.1% ± 0.9" for several runs.
std::string format_percent(const Accuracy& accuracy);

/// The three figures on one line.
std::string format_timeline_accuracy(const TimelineAccuracy& accuracy);

/// "1 fold", "9 folds".
std::string format_count(size_t count, std::string_view noun);

}  // namespace spikemotion
