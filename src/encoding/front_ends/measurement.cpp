// Measures the InputSpec of training recordings.
#include <algorithm>
#include <cmath>
#include <ranges>

#include "pose_tracks.h"

namespace spikemotion {
namespace {

using RecordingLoader = std::function<Recording(size_t)>;

auto list_probe_indices(size_t count) {
  const size_t probe_count = std::min<size_t>(count, 64);
  return std::views::iota(size_t{0}, probe_count) |
         std::views::transform([=](size_t i) { return i * count / probe_count; });
}

// Rounded to a power of 2^(1/4), so that most folds of a dataset agree and share their encodings.
double find_typical_value(std::vector<double> values) {
  if (values.empty()) return 1;
  const auto median = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, median);
  return std::exp2(std::round(4 * std::log2(*median)) / 4);
}

void measure_events(size_t count, const RecordingLoader& load, InputSpec& input) {
  std::vector<double> durations;
  std::vector<double> sides;
  for (const size_t index : list_probe_indices(count)) {
    const Recording recording = load(index);
    const auto& stream = std::get<EventStream>(recording);
    if (stream.events.empty()) continue;
    durations.push_back(get_duration(recording));
    sides.push_back(std::sqrt(1.0 * stream.width * stream.height));
  }
  input.seconds = std::clamp(find_typical_value(durations), 1e-6, 1e6);
  input.sensor_size = static_cast<int>(std::lround(find_typical_value(sides)));
}

// Farthest-point sampling, so that a dense part such as a face mesh does not displace the limbs.
// Each element of `positions` lists one point's coordinates in some frames.
std::vector<int> select_spread_points(const std::vector<std::vector<float>>& positions) {
  std::vector<int> indices(std::from_range,
                           std::views::iota(0, static_cast<int>(positions.size())));
  if (indices.size() <= kMaxSelectedPoints) return indices;
  const auto count_missing = [&](int index) {
    return std::ranges::count_if(positions[index], [](float value) { return std::isnan(value); });
  };
  indices = {std::ranges::min(indices, {}, count_missing)};
  // Only frames that show both points count, which disfavours points that are seldom visible.
  std::vector<double> distances(positions.size(), INFINITY);
  while (indices.size() < kMaxSelectedPoints) {
    for (auto [distance, position] : std::views::zip(distances, positions)) {
      double sum = 0;
      for (const auto [a, b] : std::views::zip(position, positions[indices.back()])) {
        if (!std::isnan(a - b)) sum += std::abs(a - b);
      }
      distance = std::min(distance, sum);
    }
    distances[indices.back()] = -1;
    indices.push_back(static_cast<int>(std::ranges::max_element(distances) - distances.begin()));
  }
  std::ranges::sort(indices);
  return indices;
}

void measure_poses(const PoseSequence& first, size_t count, const RecordingLoader& load,
                   InputSpec& input) {
  input.channels = first.joints.shape.channels;
  input.point_count = first.joints.shape.height;
  std::vector<double> sizes;
  std::vector<std::vector<float>> positions(input.point_count);
  for (const size_t index : list_probe_indices(count)) {
    const auto pose = std::get<PoseSequence>(load(index));
    const Shape& shape = pose.joints.shape;
    input.has_relations = input.has_relations || shape.width > 1;
    const std::optional<double> size = measure_body_size(pose.joints);
    if (size) sizes.push_back(*size);
    // Encoding matches points in another order, and reports the files that do not match.
    if (!size || pose.point_names != first.point_names || shape.height != input.point_count)
      continue;
    for (const int frame : {0, shape.frames / 2, shape.frames - 1}) {
      for (int point = 0; point < shape.height; ++point) {
        const std::span values(&pose.joints.at(frame, point, 0), shape.width * shape.channels);
        for (const float value : values)
          positions[point].push_back(static_cast<float>(value / *size));
      }
    }
  }
  input.body_size = std::clamp(find_typical_value(sizes), 1e-30, 1e30);
  input.point_indices = select_spread_points(positions);
  if (first.point_names.empty()) return;
  for (const int index : input.point_indices) input.point_names.push_back(first.point_names[index]);
}

}  // namespace

InputSpec measure_input(size_t count, const RecordingLoader& load) {
  InputSpec input{.is_measured = true};
  const Recording first = load(0);
  if (const auto* pose = std::get_if<PoseSequence>(&first)) {
    measure_poses(*pose, count, load, input);
  } else if (const auto* responses = std::get_if<ResponseSequence>(&first)) {
    input.channels = responses->values.shape.channels;
    input.is_spike_times = responses->is_spike_times;
    for (size_t i = 0; i < count && !input.is_signed && !input.is_spike_times; ++i) {
      input.is_signed = std::ranges::any_of(std::get<ResponseSequence>(load(i)).values.values,
                                            [](float value) { return value < 0; });
    }
  } else if (std::holds_alternative<EventStream>(first)) {
    measure_events(count, load, input);
  } else {
    input.channels = std::get<Clip>(first).pixels.shape.channels;
  }
  return input;
}

}  // namespace spikemotion
