#include "pose_tracks.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "spikemotion/core/error.h"

namespace spikemotion {
namespace {

// The visible points of one individual in one frame.
struct PointCloud {
  int count = 0;
  std::array<double, 3> center{};
  double scatter = 0;
};

PointCloud measure_cloud(const Volume<float>& joints, int frame, int individual, int point_count) {
  PointCloud cloud;
  for (int point = 0; point < point_count; ++point) {
    const float* position = &joints.at(frame, point, individual);
    if (std::isnan(*position)) continue;
    ++cloud.count;
    // Welford's update, since the centre may be far from the origin.
    for (int c = 0; c < joints.shape.channels; ++c) {
      const double offset = position[c] - cloud.center[c];
      cloud.center[c] += offset / cloud.count;
      cloud.scatter += offset * (position[c] - cloud.center[c]);
    }
  }
  return cloud;
}

PoseSequence match_points(const PoseSequence& pose, const InputSpec& input) {
  Shape shape = pose.joints.shape;
  if (shape.channels != input.channels || shape.channels > 3) {
    fail("expected points of {} coordinates, got {}", input.channels, shape.channels);
  }
  if (!input.point_names.empty() && !pose.point_names.empty()) {
    return select_points(pose, input.point_names);
  }
  if (shape.height != input.point_count) {
    fail("expected {} points, which match by index if unnamed, got {}", input.point_count,
         shape.height);
  }
  shape.height = static_cast<int>(input.point_indices.size());
  PoseSequence result{.times = pose.times, .joints = Volume<float>(shape)};
  for (int t = 0; t < shape.frames; ++t) {
    for (int point = 0; point < shape.height; ++point) {
      std::copy_n(&pose.joints.at(t, input.point_indices[point], 0), shape.width * shape.channels,
                  &result.joints.at(t, point, 0));
    }
  }
  return result;
}

// Sets `output` to the mean of the frames under a triangle of `radius` seconds around `time`. The
// triangle extends to the frames on either side, which makes a narrow one linear interpolation.
void average_frames(const PoseSequence& pose, double time, double radius, std::span<float> output) {
  const std::vector<double>& times = pose.times;
  const auto next = std::ranges::upper_bound(times, time);
  if (next != times.end()) radius = std::max(radius, *next - *std::prev(next));
  std::vector<double> sums(pose.joints.shape.frame_size());
  double total = 0;
  for (auto at = std::ranges::lower_bound(times, time - radius);
       at != times.end() && *at <= time + radius; ++at) {
    const double weight = 1 - std::abs(*at - time) / radius;
    const float* frame = pose.joints.frame(static_cast<int>(at - times.begin())).data();
    for (size_t i = 0; i < sums.size(); ++i) sums[i] += weight * frame[i];
    total += weight;
  }
  for (size_t i = 0; i < sums.size(); ++i) output[i] = static_cast<float>(sums[i] / total);
}

}  // namespace

std::optional<double> measure_body_size(const Volume<float>& joints) {
  std::vector<double> variances;
  for (int t = 0; t < joints.shape.frames; ++t) {
    for (int individual = 0; individual < joints.shape.width; ++individual) {
      const PointCloud cloud = measure_cloud(joints, t, individual, joints.shape.height);
      if (cloud.scatter > 0) variances.push_back(cloud.scatter / (cloud.count - 1));
    }
  }
  if (variances.empty()) return {};
  const auto median = variances.begin() + std::ssize(variances) / 2;
  std::ranges::nth_element(variances, median);
  return std::sqrt(*median);
}

Volume<float> compute_pose_tracks(const PoseSequence& pose, const InputSpec& input,
                                  int frame_count) {
  PoseSequence selected = match_points(pose, input);
  const auto [frames, point_count, individual_count, coordinate_count] = selected.joints.shape;
  if (frames == 0) fail("expected at least 1 frame, got 0");
  const auto size =
      static_cast<float>(measure_body_size(selected.joints).value_or(input.body_size));
  fill_gaps(selected);

  Volume<float> tracks({frame_count, point_count + 1, individual_count, coordinate_count});
  const double start = pose.times.front();
  const double step = (pose.times.back() - start) / (frame_count - 1);
  for (int t = 0; t < frame_count; ++t) {
    average_frames(selected, start + t * step, step > 0 ? step : 1, tracks.frame(t));
    for (int individual = 0; individual < individual_count; ++individual) {
      const PointCloud cloud = measure_cloud(tracks, t, individual, point_count);
      for (int c = 0; c < coordinate_count; ++c) {
        tracks.at(t, point_count, individual, c) =
            cloud.count > 0 ? static_cast<float>(cloud.center[c]) : NAN;
      }
    }
  }
  for (float& value : tracks.values) value /= size;
  return tracks;
}

}  // namespace spikemotion
