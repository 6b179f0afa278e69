#pragma once

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "sample_list.h"
#include "spikemotion/core/csv.h"
#include "tables/file_locator.h"
#include "tables/time_columns.h"

namespace spikemotion {

using Column = std::optional<size_t>;

/// The index of the first of `names` that `header` contains.
Column find_column(std::span<const std::string> header,
                   std::initializer_list<std::string_view> names);
Column find_path_column(std::span<const std::string> header);
Column find_label_column(std::span<const std::string> header);

/// What the readers of all table formats share. Each read function adds its errors to `samples`.
struct TableReader {
  const CsvTable& table;
  const std::filesystem::path& path;
  SampleList& samples;
  /// The number of lines that were prepended to the file's text.
  size_t line_offset = 0;
  FileLocator locator{path, samples.checks_files()};

  std::string get_location(const CsvRow& row) const;
  void add_error(const CsvRow& row, std::string_view cause) const;

  /// Nullopt if `column` is empty in every row. Throws InputError if its name occurs twice.
  Column select_if_filled(Column column) const;

  /// False if `row` has more cells than the header.
  bool check_cell_count(const CsvRow& row) const;
  /// Adds an error if the table has `column` and the cell is empty.
  std::string_view read_required(const CsvRow& row, Column column, std::string_view name) const;
  Split read_split(const CsvRow& row, Column column) const;
  std::optional<double> read_time(const CsvRow& row, TimeColumn column) const;
  /// Without `column`, the recording that has the table's name.
  std::optional<std::filesystem::path> read_path(const CsvRow& row, Column column);
  /// Adds the error of `result`, if any.
  std::optional<std::filesystem::path> check_path(const CsvRow& row,
                                                  const FileLocator::Result& result) const;
};

bool is_boris_header(std::span<const std::string> header);
void read_boris_table(TableReader& reader);

/// Whether this is ELAN's export with a column for each tier.
bool is_elan_header(std::span<const std::string> header);
void read_elan_table(TableReader& reader);

/// Reads ELAN's export with a row for each annotation, which has no header. Returns false, with no
/// effect, if `text` has another format.
bool read_elan_rows(std::string_view text, const std::filesystem::path& path, SampleList& samples);

/// Reads lines of `path label`. Returns false, with no effect, if `text` has another format.
bool read_file_list(std::string_view text, const std::filesystem::path& path, SampleList& samples);

}  // namespace spikemotion
