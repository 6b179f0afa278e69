#include "manifest.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <fstream>
#include <ranges>

#include "annotations.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/text.h"
#include "spikemotion/dataset/directory_contents.h"
#include "tables/table_reader.h"

namespace spikemotion {
namespace fs = std::filesystem;
namespace {

bool is_annotation_header(const std::vector<std::string>& names) {
  return is_boris_header(names) || is_elan_header(names) ||
         (find_label_column(names) && find_time_column(names, TimeRole::kStart));
}

bool is_manifest_header(const std::vector<std::string>& names) {
  return (find_path_column(names) && find_label_column(names)) || is_annotation_header(names);
}

std::expected<CsvTable, InputError> parse_table(std::string_view text, const fs::path& path,
                                                const CsvTable::HeaderTest& is_header) {
  try {
    return CsvTable(text, path.string(), is_header, R"(the columns "path" and "label")");
  } catch (const InputError& error) {
    return std::unexpected(error);
  }
}

// Data frames write integers as 12.0 or 1e+05, but 12.000 may be twelve thousand.
std::optional<int> parse_frame(const CsvTable& table, std::string_view cell) {
  const size_t mark = cell.find_last_not_of("0123456789");
  if (mark != std::string_view::npos && cell.size() - mark == 4) return std::nullopt;
  const double frame = table.number(cell).value_or(0);
  if (frame < 1 || frame > INT_MAX || frame != std::floor(frame)) return std::nullopt;
  return static_cast<int>(frame);
}

class ManifestReader {
 public:
  explicit ManifestReader(TableReader& reader) : reader_(reader) {
    if (first_frame_ || last_frame_) return;
    start_time_ = find_time(TimeRole::kStart);
    end_time_ = find_time(TimeRole::kEnd);
    if (start_time_ && !end_time_) duration_ = find_time(TimeRole::kDuration);
    if (start_time_.has_value() != (end_time_ || duration_)) {
      fail("{}: expected both start_time and end_time (or duration), got only {}",
           reader.path.string(), start_time_ ? "a start time" : "an end time");
    }
  }

  void read(const Monitor& monitor) {
    warn_of_unused_columns(monitor);
    for (const CsvRow& title : reader_.table.titles()) check_title(title);
    for (const CsvRow& row : reader_.table.rows()) read_row(row);
  }

  bool has_unitless_range() const {
    return last_frame_ && !header_[*last_frame_].ends_with("frame");
  }

 private:
  Column find(std::initializer_list<std::string_view> names) {
    return reader_.select_if_filled(mark_used(find_column(header_, names)));
  }

  std::optional<TimeColumn> find_time(TimeRole role) {
    const std::optional<TimeColumn> column = find_time_column(header_, role);
    return column && reader_.select_if_filled(mark_used(column->index)) ? column : std::nullopt;
  }

  // Throws InputError if the column's name occurs twice.
  Column mark_used(Column column) {
    if (!column) return column;
    is_used_[*column] = true;
    return reader_.table.column(header_[*column]);
  }

  // A misspelt "subject" or "split" would silently change the protocol.
  void warn_of_unused_columns(const Monitor& monitor) const {
    std::vector<std::string> unused;
    for (const auto [index, name] : std::views::enumerate(header_)) {
      if (!name.empty() && !is_used_[index]) unused.push_back(name);
    }
    if (unused.empty()) return;
    monitor.warn(escape_unprintable(
        std::format("{}: columns not used: {} (known: path, label, subject, split, and start, end "
                    "or start_time, end_time)",
                    reader_.path.string(), join(unused, ", "))));
  }

  // Sorting a spreadsheet can move the header below some of its rows.
  void check_title(const CsvRow& row) const {
    const fs::path path = row.cell(path_);
    std::error_code ignored;
    const bool is_sample =
        has_clip_extension(path) ||
        (start_time_ && parse_time(reader_.table, row.cell(start_time_->index))) ||
        (reader_.samples.checks_files() && !path.empty() &&
         fs::exists(reader_.path.parent_path() / path, ignored));
    if (is_sample && !row.cell(label_).empty()) {
      reader_.add_error(row, "a clip is listed above the header row");
    }
  }

  std::optional<int> read_frame(const CsvRow& row, Column column, int default_frame) const {
    const std::string_view cell = row.cell(column);
    const std::optional<int> frame =
        cell.empty() ? default_frame : parse_frame(reader_.table, cell);
    if (!frame) {
      reader_.add_error(row,
                        std::format("the {} \"{}\" is not a frame number: plain digits, counted "
                                    "from 1; for times, name the columns start_time and end_time",
                                    reader_.table.header().cell(column), cell));
    }
    return frame;
  }

  std::optional<FrameRange> read_frames(const CsvRow& row) const {
    const std::optional<int> first = read_frame(row, first_frame_, 1);
    const std::optional<int> last = read_frame(row, last_frame_, 0);
    if (!first || !last) return std::nullopt;
    if (*last != 0 && *last < *first) {
      reader_.add_error(row, std::format("the end, {}, is before the start, {}", *last, *first));
    }
    return FrameRange{*first, *last};
  }

  std::optional<TimeRange> read_times(const CsvRow& row) const {
    if (!start_time_) return TimeRange();
    const TimeColumn end_column = end_time_.value_or(duration_.value_or(TimeColumn()));
    if (row.cell(start_time_->index).empty() && row.cell(end_column.index).empty()) {
      return TimeRange();
    }
    const std::optional<double> start = reader_.read_time(row, *start_time_);
    const std::optional<double> end = reader_.read_time(row, end_column);
    if (!start || !end) return std::nullopt;
    return TimeRange{*start, duration_ ? *start + *end : *end};
  }

  void read_row(const CsvRow& row) {
    if (!reader_.check_cell_count(row)) return;
    std::optional<fs::path> path = reader_.read_path(row, path_);
    Sample sample{.label = std::string(reader_.read_required(row, label_, "label")),
                  .subject = std::string(reader_.read_required(row, subject_, "subject")),
                  .split = reader_.read_split(row, split_)};
    const std::optional<FrameRange> frames = read_frames(row);
    const std::optional<TimeRange> times = read_times(row);
    if (!path || !frames || !times) return;
    sample.path = *std::move(path);
    sample.range = *frames;
    sample.times = *times;
    if (start_time_) {
      reader_.samples.add_annotation(std::move(sample), reader_.get_location(row));
    } else {
      reader_.samples.add_sample(std::move(sample), reader_.get_location(row));
    }
  }

  TableReader& reader_;
  const std::vector<std::string>& header_ = reader_.table.header().cells;
  std::vector<bool> is_used_ = std::vector<bool>(header_.size());
  Column path_ = mark_used(find_path_column(header_));
  Column label_ = mark_used(find_label_column(header_));
  Column subject_ = find({"subject"});
  Column split_ = find({"split"});
  Column first_frame_ = find({"start", "start frame"});
  Column last_frame_ = find({"end", "end frame", "stop", "stop frame"});
  std::optional<TimeColumn> start_time_;
  std::optional<TimeColumn> end_time_;
  std::optional<TimeColumn> duration_;
};

}  // namespace

bool add_table_samples(std::string_view text, const fs::path& path, SampleList& samples,
                       const Monitor& monitor) {
  const auto table = parse_table(text, path, is_manifest_header);
  if (!table) {
    if (text.size() <= kMaxCsvBytes) {
      text = require_utf8(text, path.string());
      if (read_elan_rows(text, path, samples) || read_file_list(text, path, samples)) return false;
    }
    throw table.error();
  }
  TableReader reader{*table, path, samples};
  if (is_boris_header(table->header().cells)) {
    read_boris_table(reader);
  } else if (is_elan_header(table->header().cells)) {
    read_elan_table(reader);
  } else {
    ManifestReader manifest(reader);
    manifest.read(monitor);
    return manifest.has_unitless_range();
  }
  return false;
}

Dataset parse_manifest(std::string_view text, const fs::path& path, SampleList::Files files,
                       const Monitor& monitor) {
  SampleList samples(files);
  const bool has_unitless_range = add_table_samples(text, path, samples, monitor);
  if (samples.empty()) fail("{}: no clips are listed under the header", path.string());
  Dataset dataset = samples.finish(path.string(), monitor);
  if (has_unitless_range && samples.checks_files()) reject_seconds_as_frames(dataset);
  return dataset;
}

bool is_annotation_table(const fs::path& path) {
  constexpr size_t kHeadBytes = 16384;
  std::string head(kHeadBytes, '\0');
  head.resize(std::ifstream(path, std::ios::binary).read(head.data(), kHeadBytes).gcount());
  if (head.size() == kHeadBytes) head.resize(head.find_last_of("\r\n") + 1);
  // A table with a wrong encoding must be reported when it is read, not skipped.
  std::erase_if(head, [](unsigned char byte) { return byte == 0 || byte > 127; });
  // The quotes of a cell that spans lines may be cut off.
  std::erase(head, '"');
  SampleList discarded(SampleList::Files::kTrust);
  return parse_table(head, path, is_annotation_header) || read_elan_rows(head, path, discarded);
}

}  // namespace spikemotion
