#include "text_table.h"

#include <algorithm>
#include <format>

#include "spikemotion/core/csv.h"

namespace spikemotion {
namespace {

bool starts_character(char byte) { return (byte & 0xc0) != 0x80; }

}  // namespace

size_t count_characters(const std::string& utf8) {
  return std::ranges::count_if(utf8, starts_character);
}

std::string shorten_text(const std::string& text, size_t max_count) {
  const size_t count = count_characters(text);
  if (count <= max_count) return text;
  const size_t head = max_count / 2;
  std::string kept;
  size_t character = 0;
  for (const char byte : text) {
    if (starts_character(byte) && ++character == head + 1) kept += "…";
    if (character <= head || character > count - (max_count - head - 1)) kept += byte;
  }
  return kept;
}

std::string format_csv_table(const TextRows& rows) {
  std::string text;
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) text += (i == 0 ? "" : ",") + quote_csv_field(row[i]);
    text += '\n';
  }
  return text;
}

std::string format_text_table(const TextRows& rows) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], count_characters(row[i]));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string gap(widths[i] - count_characters(row[i]), ' ');
      line += i == 0 ? row[i] + gap : "  " + gap + row[i];
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

std::string format_percent(const Accuracy& accuracy) {
  std::string mean = std::format("{:.1f}%", 100 * accuracy.mean());
  if (accuracy.runs.size() == 1) return mean;
  return std::format("{} ± {:.1f}", mean, 100 * accuracy.deviation());
}

std::string format_timeline_accuracy(const TimelineAccuracy& accuracy) {
  return std::format("Frame accuracy: {:.1f}%, macro F1: {:.1f}%, segment F1: {:.1f}%",
                     100 * accuracy.frame_accuracy, 100 * accuracy.macro_f1,
                     100 * accuracy.segment_f1);
}

std::string format_count(size_t count, std::string_view noun) {
  return std::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace spikemotion
