#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "spikemotion/core/error.h"
#include "spikemotion/core/text.h"
#include "spikemotion/dataset/name_parts.h"
#include "tables/table_reader.h"
#include "unicode_forms.h"

namespace spikemotion {
namespace {

struct BorisEvent {
  const CsvRow* row = nullptr;
  // On the observation's clock, which runs on through its consecutive media files.
  TimeRange times;
};

struct MediaFile {
  std::filesystem::path path;
  // On the observation's clock.
  TimeRange times;
};

// The items for the first player, from a cell such as "a;b|c". The other players show other views.
std::vector<std::string_view> split_first_player(std::string_view cell) {
  cell = cell.substr(0, cell.find('|'));
  if (to_lowercase(cell).starts_with("player #")) cell.remove_prefix(cell.find(':') + 1);
  return split_words(cell, ";");
}

class BorisReader {
 public:
  explicit BorisReader(TableReader& reader) : reader_(reader), table_(reader.table) {}

  void read() {
    std::vector<BorisEvent> events = read_events();
    const bool has_subjects = has_one_subject_per_file(events);
    std::map<std::string_view, std::vector<BorisEvent>> observations;
    for (const BorisEvent& event : events)
      observations[get_observation(*event.row)].push_back(event);
    for (const std::vector<BorisEvent>& observation : observations | std::views::values) {
      const std::vector<MediaFile> files = list_media_files(observation);
      for (const BorisEvent& event : observation) add_event(event, files, has_subjects);
    }
  }

 private:
  Column find(std::initializer_list<std::string_view> names) const {
    return reader_.select_if_filled(find_column(table_.header().cells, names));
  }

  // The values of the rows named `key` in the preamble of old exports.
  std::vector<std::string_view> find_preamble_values(std::string_view key) const {
    std::vector<std::string_view> values;
    for (const CsvRow& row : table_.titles()) {
      if (to_lowercase(row.cell(0)) == key) values.push_back(row.cell(1));
    }
    return values;
  }

  std::string_view get_observation(const CsvRow& row) const {
    if (observation_) return row.cell(observation_);
    return preamble_files_.size() > 1 ? "" : row.cell(media_);
  }

  // A subject is the focal individual, and one recording may have several.
  bool has_one_subject_per_file(const std::vector<BorisEvent>& events) const {
    std::map<std::string_view, std::string_view> subjects_by_file;
    std::set<std::string_view> subjects;
    for (const BorisEvent& event : events) {
      const std::string_view subject = event.row->cell(subject_);
      if (subject.empty() || to_lowercase(subject) == "no focal subject" ||
          subjects_by_file.try_emplace(event.row->cell(media_), subject).first->second != subject) {
        return false;
      }
      subjects.insert(subject);
    }
    return subjects.size() > 1;
  }

  // BORIS adds the observation's time offset to each event.
  std::optional<double> read_time(const CsvRow& row, TimeColumn column) const {
    const std::optional<double> time = reader_.read_time(row, column);
    const std::string_view offset_text =
        preamble_offsets_.empty() ? row.cell(offset_) : preamble_offsets_.front();
    if (!time || offset_text.empty()) return time;
    const auto offset = parse_time(table_, offset_text);
    if (offset) return *time - *offset;
    reader_.add_error(row, "time offset: " + offset.error());
    return std::nullopt;
  }

  std::vector<BorisEvent> read_events() const {
    const auto start_column = find_time_column(table_.header().cells, TimeRole::kStart);
    const auto end_column = find_time_column(table_.header().cells, TimeRole::kEnd);
    const bool is_aggregated = start_column && end_column;
    const TimeColumn time_column{table_.column("time").value_or(0)};
    std::vector<BorisEvent> events;
    for (const CsvRow& row : table_.rows()) {
      if (!reader_.check_cell_count(row)) continue;
      const std::optional<double> start =
          read_time(row, is_aggregated ? *start_column : time_column);
      const bool has_end = is_aggregated && to_lowercase(row.cell(type_)) != "point";
      const std::optional<double> end = has_end ? read_time(row, *end_column) : start;
      if (start && end) events.push_back({&row, {*start, *end}});
    }
    std::ranges::stable_sort(events, {}, [](const BorisEvent& event) { return event.times.start; });
    return is_aggregated ? events : pair_starts_and_stops(events);
  }

  std::vector<BorisEvent> pair_starts_and_stops(const std::vector<BorisEvent>& rows) const {
    std::vector<BorisEvent> events;
    // The index in `events` of each state that has started and not stopped.
    std::map<std::string, size_t> open_states;
    for (const BorisEvent& event : rows) {
      const CsvRow& row = *event.row;
      std::string key = to_nfc(
          std::format("{}\n{}\n{}", get_observation(row), row.cell(subject_), row.cell(behavior_)));
      for (const auto& [name, cell] : std::views::zip(table_.header().cells, row.cells)) {
        if (name.starts_with("modifier") && !cell.empty()) key += "\n" + cell;
      }
      const std::string type = to_lowercase(row.cell(type_));
      const auto state = open_states.find(key);
      if (type == "stop" && state != open_states.end()) {
        events[state->second].times.end = event.times.start;
        open_states.erase(state);
      } else if (type == "point" || (type == "start" && state == open_states.end())) {
        if (type == "start") open_states[key] = events.size();
        events.push_back(event);
      } else {
        reader_.add_error(
            row,
            std::format(R"(behavior "{}": expected {} or POINT, got "{}")", row.cell(behavior_),
                        state == open_states.end() ? "START" : "STOP", row.cell(type_)));
      }
    }
    for (const size_t index : open_states | std::views::values) {
      const CsvRow& row = *events[index].row;
      reader_.add_error(row, std::format(R"(behavior "{}" has no STOP)", row.cell(behavior_)));
    }
    return events;
  }

  // Empty after an error.
  std::vector<MediaFile> list_media_files(const std::vector<BorisEvent>& events) const {
    const CsvRow& row = *events.front().row;
    std::vector<std::string_view> names =
        source_ ? split_first_player(row.cell(source_)) : preamble_files_;
    if (names.size() < 2) {
      names.clear();
      std::set<std::string_view> listed;
      for (const BorisEvent& event : events) {
        const std::string_view name = event.row->cell(media_);
        if (listed.insert(name).second) names.push_back(name);
      }
    }
    std::vector<MediaFile> files;
    if (names.size() == 1) {
      if (const auto path = reader_.read_path(row, media_)) files.push_back({*path});
      return files;
    }

    const std::vector<std::string_view> durations = split_first_player(row.cell(durations_));
    double total = 0;
    for (const auto [index, name] : std::views::enumerate(names)) {
      const auto path = reader_.check_path(row, reader_.locator.locate(name));
      if (!path) return {};
      const auto duration = durations.size() == names.size() ? parse_time(table_, durations[index])
                                                             : measure_duration(*path);
      if (!duration) {
        reader_.add_error(row, "duration of a media file: " + duration.error());
        return {};
      }
      files.push_back({*path, {total, total + *duration}});
      total += *duration;
    }
    // Old exports do not list a file that has no events, but count its length.
    if (const auto stated = table_.number(row.cell(total_length_));
        stated && std::abs(*stated - total) > 1) {
      reader_.add_error(row, std::format("the observation lasts {} s, but its media files {} last "
                                         "{:.3f} s; export it with BORIS 8 or later",
                                         *stated, names, total));
      return {};
    }
    files.back().times.end = TimeRange().end;
    return files;
  }

  std::expected<double, std::string> measure_duration(const std::filesystem::path& path) const {
    if (!reader_.samples.checks_files()) return std::unexpected("the table does not state it");
    try {
      return get_duration(read_recording(path, {.size = 4, .fast = true}));
    } catch (const InputError& error) {
      return std::unexpected(error.what());
    }
  }

  // An event that spans two files gives a sample in each.
  void add_event(const BorisEvent& event, const std::vector<MediaFile>& files,
                 bool has_subjects) const {
    const CsvRow& row = *event.row;
    Sample sample{.label = std::string(reader_.read_required(row, behavior_, "behavior")),
                  .subject = std::string(has_subjects ? row.cell(subject_) : ""),
                  .split = reader_.read_split(row, split_)};
    double start = event.times.start;
    for (const MediaFile& file : files) {
      if (start >= file.times.end) continue;
      sample.path = file.path;
      sample.times = {start - file.times.start,
                      std::min(event.times.end, file.times.end) - file.times.start};
      reader_.samples.add_annotation(sample, reader_.get_location(row));
      if (event.times.end <= file.times.end) break;
      start = file.times.end;
    }
  }

  TableReader& reader_;
  const CsvTable& table_;
  Column observation_ = find({"observation id"});
  Column media_ = reader_.select_if_filled(find_path_column(table_.header().cells));
  Column source_ = find({"source"});
  Column durations_ = find({"media duration (s)"});
  Column total_length_ = find({"total length"});
  Column offset_ = find({"time offset (s)"});
  Column subject_ = find({"subject"});
  Column behavior_ = table_.column("behavior");
  Column type_ = find({"behavior type", "status"});
  Column split_ = find({"split"});
  std::vector<std::string_view> preamble_files_ = find_preamble_values("player #1");
  std::vector<std::string_view> preamble_offsets_ = find_preamble_values("time offset (s)");
};

}  // namespace

bool is_boris_header(std::span<const std::string> header) {
  if (!std::ranges::contains(header, "behavior")) return false;
  if (find_time_column(header, TimeRole::kStart) && find_time_column(header, TimeRole::kEnd)) {
    return find_column(header, {"behavior type", "observation id"}).has_value();
  }
  return std::ranges::contains(header, "time") && find_column(header, {"behavior type", "status"});
}

void read_boris_table(TableReader& reader) { BorisReader(reader).read(); }

}  // namespace spikemotion
