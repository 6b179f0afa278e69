#include "spikemotion/pose/pose_sequence.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "internal.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/text.h"

namespace spikemotion {
namespace pose {

std::string canonicalize_name(std::string_view name) {
  std::string result = to_lowercase(name);
  std::erase_if(result, [](char character) { return kNameSeparators.contains(character); });
  return result;
}

void validate_size(double frame_count, size_t point_count, size_t individual_count,
                   size_t coordinate_count, const std::string& source_name) {
  const auto require_count = [&](std::string_view noun, double count, size_t min, size_t max) {
    if (count >= min && count <= max) return;
    fail("{}: expected {} to {} {}, got {:.0f}", source_name, min, max, noun, count);
  };
  require_count("coordinates a point", coordinate_count, 2, 3);
  require_count("points", point_count, 1, kMaxPosePoints);
  require_count("individuals", individual_count, 1, kMaxPoseIndividuals);
  require_count("frames", frame_count, 1,
                kMaxPoseValues / (point_count * individual_count * coordinate_count));
}

double resolve_rate(double rate, const std::string& source_name) {
  if (rate == 0) return kDefaultPoseRate;
  if (rate >= 1e-6 && rate <= 1e6) return rate;
  fail("{}: expected input_rate from 1e-6 to 1e6, got {}", source_name, rate);
}

}  // namespace pose

PoseSequence make_pose_sequence(Volume<float> joints, double rate, const std::string& source_name) {
  const Shape shape = joints.shape;
  pose::validate_size(shape.frames, shape.height, shape.width, shape.channels, source_name);
  mark_missing_points(joints);
  PoseSequence result{.individual_names = std::vector<std::string>(shape.width),
                      .joints = std::move(joints),
                      .rate = pose::resolve_rate(rate, source_name)};
  for (int t = 0; t < shape.frames; ++t) result.times.push_back(t / result.rate);
  return result;
}

void mark_missing_points(Volume<float>& joints, std::span<const float> likelihoods) {
  if (joints.values.empty()) return;
  const size_t coordinate_count = joints.shape.channels;
  const size_t track_count = joints.shape.frame_size() / coordinate_count;
  const auto get_point = [&](int frame, size_t track) {
    return joints.frame(frame).subspan(track * coordinate_count, coordinate_count);
  };
  const auto is_zero = [](float value) { return value == 0; };
  const auto is_finite = [](float value) { return std::isfinite(value); };

  // Trackers write zeros for a lost point. In root-centred data, which has negative coordinates
  // throughout, a point that never leaves zero is the root.
  const auto negative_count = std::ranges::count_if(joints.values, [](float v) { return v < 0; });
  std::vector<bool> is_root(track_count, 10 * negative_count > std::ssize(joints.values));
  for (size_t track = 0; track < track_count; ++track) {
    for (int t = 0; t < joints.shape.frames && is_root[track]; ++t) {
      is_root[track] = !std::ranges::any_of(get_point(t, track),
                                            [](float value) { return std::abs(value) > 0; });
    }
  }

  for (int t = 0; t < joints.shape.frames; ++t) {
    const bool is_empty_frame =
        std::ranges::none_of(joints.frame(t), [](float value) { return std::abs(value) > 0; });
    for (size_t track = 0; track < track_count; ++track) {
      const std::span<float> point = get_point(t, track);
      if (is_empty_frame || !std::ranges::all_of(point, is_finite) ||
          (std::ranges::all_of(point, is_zero) && !is_root[track]) ||
          (!likelihoods.empty() && likelihoods[t * track_count + track] < kMinPoseLikelihood)) {
        std::ranges::fill(point, NAN);
      }
    }
  }
}

PoseSequence slice_pose(const PoseSequence& pose, const ReadOptions& options) {
  if (options.crop) fail("crop applies to video and events, not to pose");
  const int frame_count = pose.joints.shape.frames;
  if (frame_count == 0) fail("expected at least 1 frame, got 0");
  // Annotations round frame times to milliseconds.
  const double tolerance = std::min(1e-3, 0.25 / pose.rate);
  const auto find_frame = [&](double time) {
    return static_cast<int>(std::ranges::lower_bound(pose.times, time - tolerance) -
                            pose.times.begin());
  };
  const auto [start, end] = options.times;
  int first = start == 0 ? 0 : find_frame(start);
  int last = find_frame(end);
  const double end_time = pose.times.back() + 1 / pose.rate;
  // A range between two frames selects the frame that is current at its start.
  if (first == last && first > 0 && start < std::min(end, end_time - tolerance)) --first;
  if (first >= last) {
    fail("expected a time range within {:g} to {:g} s, got {:g} to {:g} s", pose.times.front(),
         end_time, start, end);
  }
  if (options.frames.first > 1) first = std::max(first, options.frames.first - 1);
  if (options.frames.last != 0) last = std::min(last, options.frames.last);
  if (options.frames.first < 1 || first >= last) {
    fail("expected a frame range within 1 to {}, got {} to {}", frame_count, options.frames.first,
         options.frames.last == 0 ? "the end" : std::to_string(options.frames.last));
  }

  PoseSequence result{pose.point_names,
                      pose.individual_names,
                      {pose.times.begin() + first, pose.times.begin() + last},
                      {},
                      pose.rate,
                      pose.has_timestamps};
  result.joints.shape = pose.joints.shape;
  result.joints.shape.frames = last - first;
  result.joints.values.assign_range(
      std::span(pose.joints.frame(first).data(), result.joints.shape.size()));
  return result;
}

PoseSequence select_points(const PoseSequence& pose, std::span<const std::string> point_names) {
  PoseSequence result = pose;
  if (point_names.empty()) return result;
  Shape shape = pose.joints.shape;
  result.point_names.assign_range(point_names);
  if (pose.point_names.empty()) {
    if (shape.height == std::ssize(point_names)) return result;
    fail("expected {} points ({}), got {} unnamed points", point_names.size(),
         escape_unprintable(join(result.point_names, ", ")), shape.height);
  }

  const auto available = pose.point_names | std::views::transform(pose::canonicalize_name) |
                         std::ranges::to<std::vector>();
  shape.height = static_cast<int>(point_names.size());
  result.joints = Volume<float>(shape);
  std::vector<std::string> absent_names;
  for (int point = 0; point < shape.height; ++point) {
    const auto match = std::ranges::find(available, pose::canonicalize_name(point_names[point]));
    if (match == available.end()) {
      absent_names.push_back(point_names[point]);
      continue;
    }
    for (int t = 0; t < shape.frames; ++t) {
      std::copy_n(&pose.joints.at(t, static_cast<int>(match - available.begin()), 0),
                  shape.width * shape.channels, &result.joints.at(t, point, 0));
    }
  }
  if (!absent_names.empty()) {
    fail("missing points: {}; got {}", escape_unprintable(join(absent_names, ", ")),
         escape_unprintable(join(pose.point_names, ", ")));
  }
  return result;
}

void fill_gaps(PoseSequence& pose) {
  const int frame_count = pose.joints.shape.frames;
  const std::vector<double>& times = pose.times;
  for (size_t column = 0; column < pose.joints.shape.frame_size(); ++column) {
    const auto get_value = [&](int t) -> float& { return pose.joints.frame(t)[column]; };
    int previous = -1;
    for (int next = 0; next < frame_count; ++next) {
      if (std::isnan(get_value(next))) continue;
      for (int t = previous + 1; t < next; ++t) {
        get_value(t) = previous < 0
                           ? get_value(next)
                           : static_cast<float>(std::lerp(
                                 get_value(previous), get_value(next),
                                 (times[t] - times[previous]) / (times[next] - times[previous])));
      }
      previous = next;
    }
    for (int t = previous + 1; previous >= 0 && t < frame_count; ++t) {
      get_value(t) = get_value(previous);
    }
  }
}

}  // namespace spikemotion
