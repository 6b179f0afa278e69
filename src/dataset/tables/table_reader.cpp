#include "tables/table_reader.h"

#include <algorithm>
#include <format>

namespace spikemotion {
namespace fs = std::filesystem;

Column find_column(std::span<const std::string> header,
                   std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const auto found = std::ranges::find_if(header, [&](std::string_view candidate) {
      return std::ranges::equal(candidate, name, {},
                                [](char character) { return character == '_' ? ' ' : character; });
    });
    if (found != header.end()) return found - header.begin();
  }
  return std::nullopt;
}

Column find_path_column(std::span<const std::string> header) {
  return find_column(
      header, {"path", "media file name", "media file path", "media file", "file path", "filepath",
               "video path", "file name", "filename", "file", "video", "recording"});
}

Column find_label_column(std::span<const std::string> header) {
  return find_column(header, {"label", "behavior", "behaviour", "class", "action", "annotation"});
}

std::string TableReader::get_location(const CsvRow& row) const {
  return std::format("{}:{}", path.native(), row.line - line_offset);
}

void TableReader::add_error(const CsvRow& row, std::string_view cause) const {
  samples.add_error(get_location(row), cause);
}

Column TableReader::select_if_filled(Column column) const {
  if (!column) return column;
  const auto is_filled = [&](const CsvRow& row) { return !row.cell(column).empty(); };
  return std::ranges::any_of(table.rows(), is_filled) ? table.column(table.header().cell(column))
                                                      : std::nullopt;
}

bool TableReader::check_cell_count(const CsvRow& row) const {
  if (row.cells.size() <= table.header().cells.size()) return true;
  add_error(row,
            std::format("{} cells under a header of {}; quote text that contains the separator",
                        row.cells.size(), table.header().cells.size()));
  return false;
}

std::string_view TableReader::read_required(const CsvRow& row, Column column,
                                            std::string_view name) const {
  const std::string_view cell = row.cell(column);
  if (column && cell.empty()) {
    const bool is_optional = name == "subject" || name == "split";
    add_error(row, std::format("the {} is empty{}", name,
                               is_optional ? "; fill it in every row or in none" : ""));
  }
  return cell;
}

Split TableReader::read_split(const CsvRow& row, Column column) const {
  const std::string_view word = read_required(row, column, "split");
  const std::optional<Split> split = parse_split(word);
  if (!split && !word.empty()) {
    add_error(row, std::format("the split \"{}\" is not train, validation or test", word));
  }
  return split.value_or(Split::kNone);
}

std::optional<double> TableReader::read_time(const CsvRow& row, TimeColumn column) const {
  const auto seconds = parse_time(table, row.cell(column.index), column.seconds_per_unit);
  if (seconds) return *seconds;
  const std::string_view name = table.header().cell(column.index);
  add_error(row, std::format("{}: {}", name.empty() ? "time" : name, seconds.error()));
  return std::nullopt;
}

std::optional<fs::path> TableReader::read_path(const CsvRow& row, Column column) {
  if (!column) return check_path(row, locator.locate_by_stem(path.stem()));
  const std::string_view cell = read_required(row, column, "path");
  return cell.empty() ? std::nullopt : check_path(row, locator.locate(cell));
}

std::optional<fs::path> TableReader::check_path(const CsvRow& row,
                                                const FileLocator::Result& result) const {
  if (result) return *result;
  add_error(row, result.error());
  return std::nullopt;
}

}  // namespace spikemotion
