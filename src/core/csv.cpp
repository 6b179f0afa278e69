#include "spikemotion/core/csv.h"

#include <csv.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <new>
#include <utility>

#include "spikemotion/core/error.h"
#include "spikemotion/core/text.h"

namespace spikemotion {
namespace {

constexpr size_t kHeaderSearchRows = 100;
constexpr size_t kMaxColumns = 16384;
constexpr size_t kNotFound = std::string_view::npos;

// Feeds libcsv a line at a time, so that each row has its line number.
class RowReader {
 public:
  RowReader(std::string_view text, char separator) : rest_(text) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, separator);
    // libcsv grows its buffer by this much, which takes quadratic time if it is small.
    csv_set_blk_size(&parser_, text.size() / 16 + 128);
  }
  RowReader(const RowReader&) = delete;
  RowReader& operator=(const RowReader&) = delete;
  ~RowReader() { csv_free(&parser_); }

  // Returns the next non-empty row; nullopt at the end or after an error.
  std::optional<CsvRow> read_row() {
    while (!rest_.empty() && error_message_.empty()) {
      row_ = {.line = lines_read_ + 1};
      ended_ = false;
      // An unpaired quote is accepted within a line, but must not consume the following rows.
      feed_line(CSV_REPALL_NL);
      while (!ended_ && error_message_.empty() && !rest_.empty())
        feed_line(CSV_REPALL_NL | CSV_STRICT);
      if (!ended_ && error_message_.empty()) error_message_ = "a quote is opened and not closed";
      const auto is_nonempty = [](const std::string& cell) { return !cell.empty(); };
      if (error_message_.empty() && std::ranges::any_of(row_.cells, is_nonempty))
        return std::move(row_);
    }
    return std::nullopt;
  }

  void require_no_error(std::string_view name) const {
    if (!error_message_.empty()) fail("{}:{}: {}", name, row_.line, error_message_);
  }

 private:
  void feed_line(unsigned char options) {
    const auto ends_line = [](char character) { return character == '\n' || character == '\r'; };
    const size_t size = std::ranges::find_if(rest_, ends_line) - rest_.begin();
    csv_set_opts(&parser_, options);
    if (csv_parse(&parser_, rest_.data(), size, on_cell, on_row, this) != size ||
        csv_parse(&parser_, "\n", 1, on_cell, on_row, this) != 1) {
      if (csv_error(&parser_) != CSV_EPARSE) throw std::bad_alloc();
      error_message_ = "a quote is misplaced";
    }
    rest_.remove_prefix(size);
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : !rest_.empty());
    ++lines_read_;
  }

  static void on_cell(void* bytes, size_t size, void* self) {
    auto& reader = *static_cast<RowReader*>(self);
    if (reader.row_.cells.size() < kMaxColumns) {
      reader.row_.cells.emplace_back(trim({static_cast<const char*>(bytes), size}));
    } else if (reader.error_message_.empty()) {
      reader.error_message_ = std::format("more than the limit of {} columns", kMaxColumns);
    }
  }
  static void on_row(int /*line_end*/, void* self) { static_cast<RowReader*>(self)->ended_ = true; }

  csv_parser parser_{};
  std::string_view rest_;
  size_t lines_read_ = 0;
  CsvRow row_;
  bool ended_ = false;
  std::string error_message_;
};

CsvRow to_lowercase_row(CsvRow row) {
  for (std::string& cell : row.cells) cell = to_lowercase(cell);
  return row;
}

struct HeaderPosition {
  size_t line = kNotFound;
  char separator = ',';
};

HeaderPosition find_header(std::string_view text, const CsvTable::HeaderTest& is_header) {
  HeaderPosition first;
  for (const char separator : {',', ';', '\t'}) {
    RowReader reader(text, separator);
    for (size_t i = 0; i < kHeaderSearchRows; ++i) {
      const std::optional<CsvRow> row = reader.read_row();
      if (!row || row->line >= first.line) break;
      if (is_header(to_lowercase_row(*row).cells)) first = {row->line, separator};
    }
  }
  return first;
}

struct ParsedNumber {
  double value = 0;
  // The point or comma, if it has one.
  char decimal_mark = 0;
  // Like 1,234: the mark could separate thousands.
  bool ambiguous = false;
};

std::optional<ParsedNumber> parse_cell_number(std::string_view cell) {
  const auto skip = [&](std::string_view sign) {
    if (!cell.starts_with(sign)) return false;
    cell.remove_prefix(sign.size());
    return true;
  };
  const bool negative = !skip("+") && (skip("-") || skip("\u2212"));
  if (cell.empty() || cell.front() == '-') return std::nullopt;
  ParsedNumber parsed_number;
  std::string digits(cell);
  if (const size_t offset = cell.find_first_of(".,"); offset != kNotFound) {
    parsed_number.decimal_mark = std::exchange(digits[offset], '.');
    parsed_number.ambiguous = offset >= 1 && offset <= 3 && cell.size() == offset + 4 &&
                              cell.front() != '0' && cell.find_first_of("eE") == kNotFound;
  }
  const char* end = digits.data() + digits.size();
  const auto parsed = std::from_chars(digits.data(), end, parsed_number.value);
  if (parsed.ec != std::errc() || parsed.ptr != end || !std::isfinite(parsed_number.value)) {
    return std::nullopt;
  }
  if (negative) parsed_number.value = -parsed_number.value;
  return parsed_number;
}

bool has_unambiguous_decimal(const std::vector<CsvRow>& rows, char decimal_mark) {
  for (const CsvRow& row : rows) {
    for (const std::string& cell : row.cells) {
      if (cell.find(decimal_mark) == kNotFound) continue;
      const std::optional<ParsedNumber> parsed_number = parse_cell_number(cell);
      if (parsed_number && !parsed_number->ambiguous) return true;
    }
  }
  return false;
}

}  // namespace

CsvTable::CsvTable(std::string_view text, std::string name, const HeaderTest& is_header,
                   std::string_view expected_columns)
    : name_(std::move(name)) {
  if (text.size() > kMaxCsvBytes)
    fail("{}: larger than the limit of {} bytes", name_, kMaxCsvBytes);
  text = require_utf8(text, name_);
  if (trim(text).empty()) fail("{}: the file is empty", name_);
  const HeaderPosition position = find_header(text, is_header);
  if (position.line == kNotFound) {
    fail(
        "{}: no header row with {}, separated by commas, semicolons or tabs, within the first {} "
        "rows and {} columns",
        name_, expected_columns, kHeaderSearchRows, kMaxColumns);
  }

  RowReader reader(text, position.separator);
  size_t cell_count = 0;
  while (std::optional<CsvRow> row = reader.read_row()) {
    cell_count += row->cells.size();
    if (row->line == position.line) {
      header_ = to_lowercase_row(std::move(*row));
      continue;
    }
    while (row->cells.back().empty()) row->cells.pop_back();
    (row->line < position.line ? titles_ : rows_).push_back(std::move(*row));
    if (rows_.size() > kMaxCsvRows || cell_count > kMaxCsvCells) {
      fail("{}: more than the limit of {} rows or {} cells", name_, kMaxCsvRows, kMaxCsvCells);
    }
  }
  reader.require_no_error(name_);

  const bool points = has_unambiguous_decimal(rows_, '.');
  const bool commas = has_unambiguous_decimal(rows_, ',');
  decimal_points_ = points || !commas;
  // Spreadsheets separate with semicolons where the comma is the decimal mark.
  decimal_commas_ = !points && (commas || position.separator == ';');
}

std::optional<size_t> CsvTable::column(std::string_view name) const {
  const auto found = std::ranges::find(header_.cells, name);
  if (found == header_.cells.end()) return std::nullopt;
  if (std::ranges::count(header_.cells, name) > 1) {
    fail("{}:{}: two columns are named \"{}\"", name_, header_.line, escape_unprintable(name));
  }
  return found - header_.cells.begin();
}

std::optional<double> CsvTable::number(std::string_view cell) const {
  const std::optional<ParsedNumber> parsed_number = parse_cell_number(cell);
  if (!parsed_number) return std::nullopt;
  if (parsed_number->ambiguous &&
      !(parsed_number->decimal_mark == ',' ? decimal_commas_ : decimal_points_)) {
    return std::nullopt;
  }
  return parsed_number->value;
}

std::string quote_csv_field(std::string_view text) {
  const std::string_view trimmed = trim(text);
  const bool formula = trimmed.substr(0, 1).find_first_of("=+-@") != kNotFound;
  if (!formula && trimmed == text && text.find_first_of(",;\t\"\r\n") == kNotFound) {
    return std::string(text);
  }
  const std::string escaped = std::format("{}{}", formula ? "'" : "", text);
  std::string quoted(2 * escaped.size() + 2, '\0');
  quoted.resize(csv_write(quoted.data(), quoted.size(), escaped.data(), escaped.size()));
  return quoted;
}

}  // namespace spikemotion
