#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace spikemotion {

inline constexpr size_t kMaxCsvBytes = size_t{64} << 20;
inline constexpr size_t kMaxCsvRows = 1'000'000;
inline constexpr size_t kMaxCsvCells = 10'000'000;

struct CsvRow {
  /// The line on which the row begins, from 1.
  size_t line = 0;
  /// Unquoted and trimmed.
  std::vector<std::string> cells;

  /// Empty if the row is too short, or the table has no such column.
  std::string_view cell(std::optional<size_t> column) const {
    return column && *column < cells.size() ? cells[*column] : std::string_view();
  }
};

/// A table as spreadsheets save it: UTF-8, with commas, semicolons or tabs, and any line ends.
class CsvTable {
 public:
  /// Whether a row, in lower case, is the header.
  using HeaderTest = std::function<bool(const std::vector<std::string>& names)>;

  /// The header is the first of the first 100 rows to pass `is_header`, and determines the
  /// separator. If none does, the InputError says that `name` has no header row with
  /// `expected_columns`.
  CsvTable(std::string_view text, std::string name, const HeaderTest& is_header,
           std::string_view expected_columns);

  /// The rows above the header.
  const std::vector<CsvRow>& titles() const { return titles_; }
  /// In lower case.
  const CsvRow& header() const { return header_; }
  /// The rows below the header, without the empty ones, and without empty cells at their ends. One
  /// that is longer than the header probably has a separator that lacks quotes.
  const std::vector<CsvRow>& rows() const { return rows_; }

  /// Throws InputError if two columns have this (lower-case) name.
  std::optional<size_t> column(std::string_view name) const;

  /// A finite number with a decimal point or comma. Gives none for anything else, and for "1,234"
  /// or "1.234" where the separator and the other cells suggest that it marks thousands.
  std::optional<double> number(std::string_view cell) const;

 private:
  std::string name_;
  std::vector<CsvRow> titles_;
  CsvRow header_;
  std::vector<CsvRow> rows_;
  bool decimal_commas_ = false;
  bool decimal_points_ = true;
};

/// Users' text as a cell: quoted where needed, and after an apostrophe if a spreadsheet would run
/// it as a formula. Not for numbers.
std::string quote_csv_field(std::string_view text);

}  // namespace spikemotion
