#include <charconv>
#include <ranges>

#include "spikemotion/core/text.h"
#include "spikemotion/events/reader.h"
#include "table.h"

namespace spikemotion {
namespace events {
namespace {

constexpr size_t kMaxTitleLines = 100;

// The trimmed, unquoted cells of `line`, without empty ones at its end.
void split_line(std::string_view line, char separator, std::vector<std::string_view>& cells) {
  cells.clear();
  for (const auto range : std::views::split(line, separator)) {
    std::string_view cell = trim(std::string_view(range));
    if (cell.size() >= 2 && cell.starts_with('"') && cell.ends_with('"')) {
      cell = trim(cell.substr(1, cell.size() - 2));
    }
    if (!cell.empty() || separator != ' ') cells.push_back(cell);
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
}

std::optional<double> parse_cell(std::string_view cell) {
  if (cell.starts_with('+')) cell.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(cell.begin(), cell.end(), value);
  if (error == std::errc() && end == cell.end()) return value;
  std::string text = to_lowercase(cell);
  if (text == "true" || text == "false") return text == "true";
  if (std::ranges::count(text, ',') != 1) return std::nullopt;
  text[text.find(',')] = '.';
  return parse_cell(text);
}

// A spreadsheet's error values, such as #N/A, are data.
bool is_comment(std::string_view line) {
  return line.starts_with('#') && (line.size() == 1 || line[1] < 'A' || line[1] > 'Z');
}

struct CsvLayout {
  char separator = ',';
  TableColumns columns;
  std::vector<std::string> names = {"t", "x", "y", "p"};
  // Of the data.
  size_t offset = 0;
  size_t first_line = 1;
};

// Finds the header, or else the first row of four numbers.
std::optional<CsvLayout> find_layout(const ByteSource& source) {
  ByteReader input(source.open(0));
  CsvLayout layout;
  if (input.peek(3) == "\xEF\xBB\xBF") layout.offset = input.read(3).size();
  std::vector<std::string_view> cells;
  std::vector<std::string> title_lines;
  for (; layout.first_line <= kMaxTitleLines; ++layout.first_line) {
    const std::string_view line = input.read(input.peek_line().size());
    for (const char separator : {';', '\t', ',', ' '}) {
      layout.separator = separator;
      split_line(line.substr(line.starts_with('#')), separator, cells);
      const std::vector<std::string> names(cells.begin(), cells.end());
      if (const auto columns = find_table_columns(names)) {
        return CsvLayout{separator, *columns, names, layout.offset + line.size(),
                         layout.first_line + 1};
      }
      if (line.starts_with('#') || cells.size() != 4 ||
          !std::ranges::all_of(cells, [](auto cell) { return parse_cell(cell).has_value(); })) {
        continue;
      }
      // A wide line above the numbers is the header of some other table, such as a pose table.
      for (const std::string& title : title_lines) {
        split_line(title, separator, cells);
        if (cells.size() >= 4) return std::nullopt;
      }
      return layout;
    }
    if (!is_comment(line)) title_lines.emplace_back(line);
    layout.offset += line.size();
  }
  return std::nullopt;
}

TableRows read_csv_rows(ByteReader input, CsvLayout layout) {
  std::vector<std::string_view> cells;
  const size_t min_cell_count = std::ranges::max(layout.columns.indices) + 1;
  for (TableRow row{.number = layout.first_line}; !input.peek(1).empty(); ++row.number) {
    const std::string_view line = input.read(input.peek_line().size());
    split_line(line, layout.separator, cells);
    if (cells.empty() || is_comment(line)) continue;
    bool is_valid = cells.size() >= min_cell_count && cells.size() <= layout.names.size();
    for (size_t i = 0; is_valid && i < row.values.size(); ++i) {
      const std::optional<double> value = parse_cell(cells[layout.columns.indices[i]]);
      is_valid = value.has_value();
      row.values[i] = value.value_or(0);
    }
    if (!is_valid) {
      const std::string message =
          std::format("line {}: expected numbers for {}, got '{}'", row.number,
                      escape_unprintable(join(layout.names, ", ")),
                      escape_unprintable(trim(line).substr(0, 60)));
      if (line.ends_with('\n') || line.ends_with('\r')) throw InputError(message);
      throw CorruptDataError("truncated: " + message);
    }
    co_yield row;
  }
}

}  // namespace

Decoder open_csv(const ByteSource& source) {
  const std::optional<CsvLayout> layout = find_layout(source);
  if (!layout) {
    fail(
        "expected UTF-8 text with a header of t, x, y and p, or rows of those 4 numbers, within "
        "the first {} lines",
        kMaxTitleLines);
  }
  Decoder decoder =
      open_table([&] { return read_csv_rows(ByteReader(source.open(layout->offset)), *layout); },
                 layout->columns.time_scale);
  set_sensor_size(decoder, find_integer(layout->names[layout->columns.indices[1]], "@"),
                  find_integer(layout->names[layout->columns.indices[2]], "@"));
  return decoder;
}

}  // namespace events

bool is_event_table(std::string_view head) {
  try {
    return events::find_layout(events::ByteSource::from_memory(head)).has_value();
  } catch (const InputError&) {
    // A header with a duplicate column, which the reader reports.
    return true;
  }
}

}  // namespace spikemotion
