#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>
#include <ranges>

#include "internal.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/text.h"
#include "table_layout.h"

namespace spikemotion::pose {
namespace {

constexpr double kMaxMagnitude = 1e15;
constexpr int kHeadLineCount = 128;

// Removes the first line from `text`, and returns it without its line feed.
std::string_view pop_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

// Trackers write unquoted, comma-separated rows, which can be split in place. CsvTable, which
// allocates every cell, then needs only the head of the file. Returns the rest, or none if the
// file is in another dialect.
std::optional<std::string_view> find_unquoted_body(std::string_view text) {
  if (text.contains('"') || text.contains(';') || text.contains('\t')) return std::nullopt;
  for (int i = 0; i < kHeadLineCount; ++i) pop_line(text);
  return text;
}

bool is_missing_value(std::string_view cell) {
  constexpr std::array kMarkers = {"", "nan", "na", "n/a", "#n/a", "null", "none", "inf", "-inf"};
  return std::ranges::contains(kMarkers, to_lowercase(cell));
}

class TableParser {
 public:
  TableParser(std::string_view head, const std::string& source_name)
      : source_name_(source_name),
        table_(head, source_name, is_pose_header,
               "columns such as nose_x and nose_y, or DeepLabCut's coords"),
        layout_(parse_table_layout(table_, source_name)),
        points_per_row_(layout_.point_names.size() * layout_.individual_names.size()) {
    if (table_.rows().empty()) fail("{}: no row below the header", source_name_);
    // DeepLabCut's labelled data has image paths in place of frame indices.
    if (!table_.number(table_.rows()[0].cell(layout_.frame_column))) layout_.frame_column.reset();
    for (const CsvRow& row : table_.rows()) {
      line_ = row.line;
      cells_.assign_range(row.cells);
      add_row();
    }
  }

  // Parses the unquoted rows that follow line kHeadLineCount.
  void add_body(std::string_view body) {
    is_unquoted_ = true;
    for (line_ = kHeadLineCount + 1; !body.empty(); ++line_) {
      cells_.clear();
      for (const auto cell : std::views::split(trim(pop_line(body)), ','))
        cells_.emplace_back(cell);
      while (!cells_.empty() && trim(cells_.back()).empty()) cells_.pop_back();
      if (!cells_.empty()) add_row();
    }
  }

  PoseSequence assemble(double rate) {
    PoseSequence pose{
        .point_names = layout_.point_names,
        .individual_names = layout_.track_column ? get_track_names() : layout_.individual_names,
        .has_timestamps = layout_.time_column.has_value()};
    std::vector<double> keys =
        rows_ | std::views::transform(&Row::key) | std::ranges::to<std::vector>();
    std::ranges::sort(keys);
    keys.erase(std::ranges::unique(keys).begin(), keys.end());
    if (pose.has_timestamps) {
      pose.times = keys;
      pose.rate = keys.size() > 1 ? 1 / compute_median_step(keys) : rate;
    } else {
      const int64_t step = fill_frame_indices(keys, pose.individual_names.size());
      for (const double key : keys) pose.times.push_back(key / rate);
      pose.rate = rate / static_cast<double>(step);
    }
    scatter_rows(keys, pose);
    return pose;
  }

 private:
  struct Row {
    // Seconds, or the frame index.
    double key = 0;
    int track = 0;
  };
  struct Track {
    std::string name;
    double last_key = -HUGE_VAL;
  };

  std::string_view get_cell(size_t column) const {
    return column < cells_.size() ? cells_[column] : std::string_view();
  }

  [[noreturn]] void fail_cell(size_t column, std::string_view expected) const {
    fail("{}: line {}: column {} ({}): expected {}, got '{}'", source_name_, line_, column + 1,
         escape_unprintable(table_.header().cell(column)), expected,
         escape_unprintable(get_cell(column).substr(0, 40)));
  }

  // NaN for a missing value.
  double parse_number(size_t column) const {
    const std::string_view cell = get_cell(column);
    if (cell.empty()) return NAN;
    if (double value = 0; is_unquoted_) {
      const auto [end, error] = std::from_chars(cell.begin(), cell.end(), value);
      if (error == std::errc() && end == cell.end() && std::abs(value) <= kMaxMagnitude)
        return value;
    }
    const std::optional<double> value = table_.number(trim(cell));
    if (value && std::abs(*value) <= kMaxMagnitude) return *value;
    if (is_missing_value(trim(cell))) return NAN;
    fail_cell(column, "a plain number below 1e15");
  }

  // The row's time or frame index; none if the table has neither column.
  std::optional<double> parse_key() const {
    if (const auto column = layout_.time_column) {
      const double time = parse_number(*column);
      if (std::isnan(time)) fail_cell(*column, "a time");
      return time / layout_.time_units_per_second;
    }
    return layout_.frame_column.transform([&](size_t column) {
      const double frame = parse_number(column);
      if (frame < 0 || frame != std::floor(frame) || frame > 1e12)
        fail_cell(column, "a frame index");
      return frame;
    });
  }

  Row assign_track() {
    const std::optional<double> key = parse_key();
    const std::string_view name = layout_.track_column ? trim(get_cell(*layout_.track_column)) : "";
    // SLEAP's untracked instances of one frame go to separate tracks.
    auto track = std::ranges::find_if(tracks_, [&](const Track& candidate) {
      return candidate.name == name &&
             !(layout_.is_sleap && name.empty() && candidate.last_key == key);
    });
    if (track == tracks_.end()) {
      if (const std::string label = to_lowercase(name); label == "total" || label == "sum") {
        fail("{}: line {}: expected a track, got a row of totals", source_name_, line_);
      }
      validate_size(1, 1, tracks_.size() + 1, 2, source_name_);
      track = tracks_.insert(track, {std::string(name)});
    }
    if (key && *key <= track->last_key) {
      fail(
          "{}: line {}: expected a {} above {}, got {}; rows must be in order, and several "
          "individuals need a track column",
          source_name_, line_, layout_.time_column ? "time" : "frame", track->last_key, *key);
    }
    track->last_key = key.value_or(std::max(track->last_key + 1, 0.0));
    return {track->last_key, static_cast<int>(track - tracks_.begin())};
  }

  void add_row() {
    if (cells_.size() > table_.header().cells.size()) {
      fail("{}: line {}: expected at most {} cells, got {}; a decimal comma needs quotes",
           source_name_, line_, table_.header().cells.size(), cells_.size());
    }
    validate_frame_count(rows_.size() + 1, layout_.individual_names.size());
    rows_.push_back(assign_track());
    const size_t start = values_.size();
    values_.resize(start + points_per_row_ * kComponentCount, NAN);
    for (const ValueColumn& column : layout_.value_columns) {
      const size_t point = column.point * layout_.individual_names.size() + column.individual;
      values_[start + point * kComponentCount + column.component] =
          static_cast<float>(parse_number(column.index));
    }
  }

  void validate_frame_count(double frame_count, size_t individual_count) const {
    validate_size(frame_count, layout_.point_names.size(), individual_count,
                  layout_.coordinate_count, source_name_);
  }

  std::vector<std::string> get_track_names() const {
    return tracks_ | std::views::transform(&Track::name) |
           std::views::transform(escape_unprintable) | std::ranges::to<std::vector>();
  }

  static double compute_median_step(const std::vector<double>& times) {
    std::vector<double> steps(times.size());
    std::adjacent_difference(times.begin(), times.end(), steps.begin());
    const auto median = steps.begin() + std::ssize(steps) / 2;
    std::nth_element(steps.begin() + 1, median, steps.end());
    return std::max(*median, 1e-9);
  }

  // Inserts the indices of the frames that have no row. Returns the step between indices.
  int64_t fill_frame_indices(std::vector<double>& indices, size_t individual_count) const {
    const auto first = layout_.is_sleap ? 0 : static_cast<int64_t>(indices.front());
    int64_t step = layout_.is_sleap || indices.size() == 1 ? 1 : 0;
    for (const double index : indices) step = std::gcd(step, static_cast<int64_t>(index) - first);
    const int64_t frame_count = (static_cast<int64_t>(indices.back()) - first) / step + 1;
    // Keeps memory proportional to the file, whatever a damaged index says.
    const int64_t max_frame_count = 1000 * std::ssize(indices) + 100'000;
    if (frame_count > max_frame_count) {
      fail("{}: expected {} rows to span at most {} frames, got {}", source_name_, rows_.size(),
           max_frame_count, frame_count);
    }
    validate_frame_count(frame_count, individual_count);
    indices.resize(frame_count);
    for (int64_t i = 0; i < frame_count; ++i) indices[i] = static_cast<double>(first + i * step);
    return step;
  }

  void scatter_rows(const std::vector<double>& keys, PoseSequence& pose) const {
    validate_frame_count(keys.size(), pose.individual_names.size());
    const Shape shape{static_cast<int>(keys.size()), static_cast<int>(pose.point_names.size()),
                      static_cast<int>(pose.individual_names.size()), layout_.coordinate_count};
    pose.joints = Volume<float>(shape, NAN);
    Volume<float> likelihoods({shape.frames, shape.height, shape.width, 1}, NAN);
    const float* source = values_.data();
    for (const Row& row : rows_) {
      const auto frame = static_cast<int>(std::ranges::lower_bound(keys, row.key) - keys.begin());
      for (int point = 0; point < shape.height; ++point) {
        for (int i = 0; i < std::ssize(layout_.individual_names); ++i, source += kComponentCount) {
          std::copy_n(source, shape.channels, &pose.joints.at(frame, point, row.track + i));
          likelihoods.at(frame, point, row.track + i) = source[ValueColumn::kLikelihood];
        }
      }
    }
    mark_missing_points(pose.joints, likelihoods.values);
  }

  static constexpr size_t kComponentCount = ValueColumn::kLikelihood + 1;

  const std::string& source_name_;
  CsvTable table_;
  TableLayout layout_;
  size_t points_per_row_;
  bool is_unquoted_ = false;
  size_t line_ = 0;
  std::vector<std::string_view> cells_;
  std::vector<Track> tracks_;
  std::vector<Row> rows_;
  // (row, point, individual in the row, component).
  std::vector<float> values_;
};

// Removes a last line that has no line feed and fewer separators than the line before it.
bool remove_truncated_line(std::string_view& text) {
  const size_t start = text.rfind('\n') + 1;
  const std::string_view line = text.substr(start);
  if (start < 2 || trim(line).empty()) return false;
  const std::string_view before = text.substr(0, start - 1);
  const std::string_view previous_line = before.substr(before.rfind('\n') + 1);
  const char separator = previous_line.contains('\t')  ? '\t'
                         : previous_line.contains(';') ? ';'
                                                       : ',';
  if (previous_line.contains('"') ||
      std::ranges::count(line, separator) >= std::ranges::count(previous_line, separator)) {
    return false;
  }
  text.remove_suffix(line.size());
  return true;
}

}  // namespace

PoseSequence parse_pose_table(std::string_view text, const std::string& source_name, double rate,
                              const Monitor& monitor) {
  const bool is_truncated = remove_truncated_line(text);
  const std::string_view body = find_unquoted_body(text).value_or("");
  TableParser parser(text.substr(0, text.size() - body.size()), source_name);
  parser.add_body(body);
  PoseSequence pose = parser.assemble(rate);
  if (is_truncated) {
    monitor.warn(std::format("{}: truncated in its last line; read {} frames", source_name,
                             pose.times.size()));
  }
  return pose;
}

}  // namespace spikemotion::pose
