#include "table_layout.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <set>

#include "internal.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/text.h"

namespace spikemotion::pose {
namespace {

// A column's name, split into the point's name and a ValueColumn::component.
struct ColumnName {
  std::string_view point;
  int component = 0;
};

std::string_view strip_separators(std::string_view name) {
  return name.substr(0, name.find_last_not_of(kNameSeparators) + 1);
}

std::optional<ColumnName> split_column_name(std::string_view name) {
  constexpr int kLikelihood = ValueColumn::kLikelihood;
  // "visibility" precedes "y", with which it ends.
  constexpr std::array<std::pair<std::string_view, int>, 8> kSuffixes = {
      {{"visibility", kLikelihood},
       {"likelihood", kLikelihood},
       {"confidence", kLikelihood},
       {"conf", kLikelihood},
       {"score", kLikelihood},
       {"x", 0},
       {"y", 1},
       {"z", 2}}};
  name = strip_separators(name);
  for (const auto& [suffix, component] : kSuffixes) {
    if (!name.ends_with(suffix)) continue;
    return ColumnName{strip_separators(name.substr(0, name.size() - suffix.size())), component};
  }
  return std::nullopt;
}

// The canonical names of the points that have both an x and a y column.
std::set<std::string> find_plain_points(const std::vector<std::string>& names) {
  const auto canonical_names =
      names | std::views::transform(canonicalize_name) | std::ranges::to<std::set>();
  std::set<std::string> points;
  for (const std::string& name : canonical_names) {
    if (name.size() < 2 || !name.ends_with('x')) continue;
    const std::string point = name.substr(0, name.size() - 1);
    if (canonical_names.contains(point + 'y')) points.insert(point);
  }
  return points;
}

bool is_deeplabcut_header(const std::vector<std::string>& names) {
  return std::ranges::contains(std::ranges::find(names, "coords"), names.end(), "x");
}

class LayoutParser {
 public:
  LayoutParser(const CsvTable& table, const std::string& source_name)
      : table_(table), names_(table.header().cells), source_name_(source_name) {}

  TableLayout parse() {
    is_deeplabcut_header(names_) ? parse_deeplabcut_header() : parse_plain_header();
    const auto count_columns = [&](int component) {
      return std::ranges::count(layout_.value_columns, component, &ValueColumn::component);
    };
    if (count_columns(0) != count_columns(1)) {
      fail("{}: expected a y column for each of {} x columns, got {}", source_name_,
           count_columns(0), count_columns(1));
    }
    if (count_columns(2) == count_columns(0)) {
      layout_.coordinate_count = 3;
    } else {
      std::erase_if(layout_.value_columns, [](const ValueColumn& c) { return c.component == 2; });
    }
    validate_size(1, layout_.point_names.size(), layout_.individual_names.size(),
                  layout_.coordinate_count, source_name_);
    return layout_;
  }

 private:
  void add_column(size_t index, std::string_view point, std::string_view individual,
                  int component) {
    const auto [point_entry, is_new_point] =
        point_indices_.try_emplace(canonicalize_name(point), point_indices_.size());
    if (is_new_point) layout_.point_names.emplace_back(point);
    const auto [individual_entry, is_new_individual] =
        individual_indices_.try_emplace(individual, individual_indices_.size());
    if (is_new_individual) layout_.individual_names.emplace_back(individual);
    const ValueColumn column{index, point_entry->second, individual_entry->second, component};
    if (used_columns_.insert({column.point, column.individual, component}).second) {
      layout_.value_columns.push_back(column);
    } else if (component != ValueColumn::kLikelihood) {
      fail("{}: two columns hold {} of point '{}'", source_name_, "xyz"[component],
           escape_unprintable(point));
    }
  }

  const CsvRow* find_title_row(std::string_view label, size_t label_column) const {
    const auto row = std::ranges::find(table_.titles(), label, [&](const CsvRow& title) {
      return to_lowercase(title.cell(label_column));
    });
    return row == table_.titles().end() ? nullptr : &*row;
  }

  void parse_deeplabcut_header() {
    const size_t label_column = std::ranges::find(names_, "coords") - names_.begin();
    const CsvRow* points = find_title_row("bodyparts", label_column);
    const CsvRow* individuals = find_title_row("individuals", label_column);
    if (!points) fail("{}: expected a row 'bodyparts' above the row 'coords'", source_name_);
    layout_.frame_column = label_column;
    for (size_t i = label_column + 1; i < names_.size(); ++i) {
      const std::optional<ColumnName> name = split_column_name(names_[i]);
      const std::string_view individual = individuals ? individuals->cell(i) : "";
      // DeepLabCut appends the landmarks of the arena as an individual named "single".
      const bool is_landmark = individual == "single" && !individual_indices_.empty() &&
                               !individual_indices_.contains(individual);
      if (!name || !name->point.empty() || is_landmark) continue;
      if (points->cell(i).empty()) {
        fail("{}: line {}: column {} has no body part", source_name_, points->line, i + 1);
      }
      add_column(i, points->cell(i), individual, name->component);
    }
  }

  // The column of the first of `candidates` that the table has.
  std::optional<size_t> find_column(std::initializer_list<std::string_view> candidates) const {
    for (const std::string_view candidate : candidates) {
      const auto count = std::ranges::count(names_, candidate, canonicalize_name);
      if (count > 1) fail("{}: two columns are named {}", source_name_, candidate);
      if (count == 1)
        return std::ranges::find(names_, candidate, canonicalize_name) - names_.begin();
    }
    return std::nullopt;
  }

  // A column such as "id" holds tracks only if its values repeat; otherwise it numbers the rows.
  std::optional<size_t> find_repeating_id_column() const {
    const std::optional<size_t> column = find_column({"id", "instance", "subject", "body"});
    std::set<std::string_view> values;
    for (const CsvRow& row : table_.rows()) values.insert(row.cell(column));
    return 2 * values.size() <= table_.rows().size() ? column : std::nullopt;
  }

  void parse_plain_header() {
    const std::set<std::string> points = find_plain_points(names_);
    for (size_t i = 0; i < names_.size(); ++i) {
      const std::optional<ColumnName> name = split_column_name(names_[i]);
      if (name && points.contains(canonicalize_name(name->point))) {
        add_column(i, name->point, "", name->component);
      }
    }
    layout_.time_column = find_column({"time", "times", "timesec", "timeseconds", "seconds"});
    if (!layout_.time_column) {
      layout_.time_column = find_column({"timems", "timestampms"});
      layout_.time_units_per_second = 1000;
    }
    layout_.frame_column =
        find_column({"frameidx", "frame", "frameindex", "frameid", "framenumber"});
    layout_.track_column = find_column({"track", "trackid", "individual", "individualid", "person",
                                        "personid", "animal", "animalid", "identity"});
    if (!layout_.track_column) layout_.track_column = find_repeating_id_column();
    layout_.is_sleap = find_column({"frameidx"}) && find_column({"track"});
  }

  const CsvTable& table_;
  const std::vector<std::string>& names_;
  const std::string& source_name_;
  TableLayout layout_;
  std::map<std::string, int> point_indices_;
  std::map<std::string_view, int> individual_indices_;
  std::set<std::array<int, 3>> used_columns_;
};

}  // namespace

bool is_pose_header(const std::vector<std::string>& names) {
  return is_deeplabcut_header(names) || !find_plain_points(names).empty();
}

TableLayout parse_table_layout(const CsvTable& table, const std::string& source_name) {
  return LayoutParser(table, source_name).parse();
}

}  // namespace spikemotion::pose
