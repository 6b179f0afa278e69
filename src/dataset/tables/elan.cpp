#include <algorithm>
#include <cmath>
#include <ranges>

#include "spikemotion/core/error.h"
#include "spikemotion/core/text.h"
#include "spikemotion/dataset/directory_contents.h"
#include "spikemotion/dataset/name_parts.h"
#include "tables/table_reader.h"

namespace spikemotion {
namespace {

using RowPointers = std::vector<const CsvRow*>;

bool is_media_line(const CsvRow& row) { return row.cell(0).starts_with("#file:"); }

class ElanReader {
 public:
  // The master media file is the first in the lines "#file:///PATH -- offset: MILLISECONDS, ...".
  ElanReader(TableReader& reader, const std::vector<CsvRow>& leading_rows) : reader_(reader) {
    constexpr std::string_view kOffsetMark = " -- offset: ";
    for (const CsvRow& row : leading_rows | std::views::filter(is_media_line)) {
      const std::string_view line = row.cell(0).substr(1);
      const size_t mark = std::min(line.find(kOffsetMark), line.size());
      if (!has_clip_extension(line.substr(0, mark))) continue;
      media_ = line.substr(line.starts_with("file://") ? 7 : 5);
      media_ = media_.substr(0, media_.find(kOffsetMark));
      const std::string_view offset = line.substr(std::min(mark + kOffsetMark.size(), line.size()));
      offset_ = parse_number_after("", offset.substr(0, offset.find(','))).value_or(0) / 1000.0;
      break;
    }
  }

  void add_annotation(const CsvRow& row, std::string_view value, TimeColumn start_column,
                      TimeColumn end_column) {
    const std::optional<double> start = reader_.read_time(row, start_column);
    const std::optional<double> end = reader_.read_time(row, end_column);
    // An export of several documents names each row's.
    const auto document = std::ranges::find_if(
        row.cells, [](const std::string& cell) { return cell.ends_with(".eaf"); });
    const bool uses_media = document == row.cells.end() && !media_.empty();
    const std::filesystem::path named_like =
        document == row.cells.end() ? reader_.path
                                    : std::filesystem::path(split_words(*document, "\\/").back());
    const auto path =
        reader_.check_path(row, uses_media ? reader_.locator.locate(media_)
                                           : reader_.locator.locate_by_stem(named_like.stem()));
    if (!start || !end || !path) return;
    // An option appends the annotation's identifier, as in "walk [a12]".
    if (const size_t bracket = value.rfind(" [a");
        bracket != std::string_view::npos && value.ends_with(']') &&
        parse_number_after(" [a", value.substr(bracket, value.size() - bracket - 1))) {
      value = trim(value.substr(0, bracket));
    }
    if (value.empty()) reader_.add_error(row, "the annotation is empty");
    const double offset = uses_media ? offset_ : 0;
    reader_.samples.add_annotation(
        {.path = *path, .label = std::string(value), .times = {*start + offset, *end + offset}},
        reader_.get_location(row));
  }

 private:
  TableReader& reader_;
  std::string_view media_;
  double offset_ = 0;
};

enum class TimeFormat { kNone, kClock, kTimecode, kSeconds, kMilliseconds };

// By majority, so that one mistyped time is reported in its row.
TimeFormat detect_time_format(const RowPointers& rows, size_t column) {
  size_t numeric_count = 0;
  size_t colon_count = 0;
  bool has_fraction = false;
  for (const CsvRow* row : rows) {
    const std::string_view cell = row->cell(column);
    if (cell.empty() || cell.find_first_not_of("0123456789:.,") != std::string_view::npos) continue;
    ++numeric_count;
    colon_count = std::max<size_t>(colon_count, std::ranges::count(cell, ':'));
    has_fraction |= cell.find_first_of(".,") != std::string_view::npos;
  }
  if (2 * numeric_count <= rows.size()) return TimeFormat::kNone;
  if (colon_count > 0) return colon_count > 2 ? TimeFormat::kTimecode : TimeFormat::kClock;
  return has_fraction ? TimeFormat::kSeconds : TimeFormat::kMilliseconds;
}

struct RowLayout {
  TimeColumn start;
  TimeColumn end;
  size_t value_column = 0;
};

// A row is: tier, participant, begin time, end time, duration, value. The participant and the
// duration are optional, and each time is written in the same one to four formats.
std::optional<RowLayout> detect_row_layout(const CsvTable& table, const RowPointers& rows) {
  constexpr size_t kMaxFirstTimeColumn = 3;
  constexpr size_t kMaxFormats = 4;
  std::vector<TimeFormat> formats;
  while (formats.size() <= kMaxFirstTimeColumn + 3 * kMaxFormats) {
    formats.push_back(detect_time_format(rows, formats.size()));
  }
  // A numeric participant can pass for milliseconds, so those are the last choice.
  for (const TimeFormat format :
       {TimeFormat::kClock, TimeFormat::kSeconds, TimeFormat::kMilliseconds}) {
    const size_t start = std::ranges::find(formats, format) - formats.begin();
    if (start == 0 || start > kMaxFirstTimeColumn) continue;
    const size_t end = std::find(&formats[start + 1], &formats.back(), format) - formats.data();
    const size_t width = end - start;
    if (width > kMaxFormats) continue;
    const double unit = format == TimeFormat::kMilliseconds ? 1e-3 : 1;
    const auto has_duration = [&](const CsvRow* row) {
      const auto get_time = [&](size_t column) {
        return parse_time(table, row->cell(column), unit).value_or(NAN);
      };
      return std::abs(get_time(end) - get_time(start) - get_time(end + width)) < 0.002;
    };
    // A spreadsheet drops ".0", so whole seconds must not be taken for milliseconds.
    const auto is_past_one_second = [&](const CsvRow* row) { return row->cell(end).size() > 3; };
    if (format == TimeFormat::kMilliseconds && std::ranges::none_of(rows, is_past_one_second))
      break;
    const bool with_duration =
        2 * static_cast<size_t>(std::ranges::count_if(rows, has_duration)) > rows.size();
    return RowLayout{{start, unit}, {end, unit}, end + (with_duration ? 2 : 1) * width};
  }
  return std::nullopt;
}

}  // namespace

bool is_elan_header(std::span<const std::string> header) {
  const auto has_prefix = [&](std::string_view prefix) {
    return std::ranges::any_of(header, [&](const auto& name) { return name.starts_with(prefix); });
  };
  return has_prefix("begin time -") && has_prefix("end time -") &&
         !find_column(header, {"tier", "path"});
}

void read_elan_table(TableReader& reader) {
  const std::vector<std::string>& header = reader.table.header().cells;
  const auto start = find_time_column(header, TimeRole::kStart);
  const auto end = find_time_column(header, TimeRole::kEnd);
  if (!start || !end) {
    fail("{}: expected begin and end times as hh:mm:ss.ms, ss.msec or msec, got the columns {}",
         reader.path.string(), escape_unprintable(join(header, ", ")));
  }
  ElanReader elan(reader, reader.table.titles());
  for (const CsvRow& row : reader.table.rows()) {
    if (!reader.check_cell_count(row)) continue;
    bool has_value = false;
    for (const auto& [name, cell] : std::views::zip(header, row.cells)) {
      const bool is_tier = !name.contains(" time - ") && !name.starts_with("duration - ") &&
                           !is_among<std::string_view>(name, {"", "file", "file path"});
      if (!is_tier || cell.empty()) continue;
      elan.add_annotation(row, cell, *start, *end);
      has_value = true;
    }
    if (!has_value) reader.add_error(row, "the annotation is empty in every tier");
  }
}

bool read_elan_rows(std::string_view text, const std::filesystem::path& path, SampleList& samples) {
  if (!text.contains('\t')) return false;
  // CsvTable needs a header. This one has two cells only if the separator is a tab.
  const CsvTable table(
      std::format("#\t\n{}", text), path.string(),
      [](const std::vector<std::string>& names) { return names.size() == 2 && names[0] == "#"; },
      "");
  RowPointers rows;
  for (const CsvRow& row : table.rows()) {
    if (!is_media_line(row)) rows.push_back(&row);
  }
  if (rows.empty() || has_clip_extension(rows.back()->cell(0))) return false;
  const std::optional<RowLayout> layout = detect_row_layout(table, rows);
  // A table with a header row is some other format, such as pose tracks.
  if (!layout || !parse_time(table, rows.front()->cell(layout->start.index))) return false;

  TableReader reader{table, path, samples, 1};
  ElanReader elan(reader, table.rows());
  for (const CsvRow* row : rows) {
    // Where each behaviour has a tier, its annotations are often blank.
    const std::string_view value = row->cell(layout->value_column);
    elan.add_annotation(*row, value.empty() ? row->cell(0) : value, layout->start, layout->end);
  }
  return true;
}

}  // namespace spikemotion
