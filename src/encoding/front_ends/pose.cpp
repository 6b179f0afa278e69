// The front ends of pose. Each gives (frame, point, individual, channel), where the last point is
// the body's centre. Lengths are in body sizes, and what depends on a missing point is 0.
#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <utility>

#include "pose_tracks.h"

namespace spikemotion {
namespace {

constexpr ParameterSpec kPoseFrames = {
    "pose_frames", 32, 3, 1000, true, "Pose: frames to which each recording is resampled."};

struct Vector3 {
  std::array<float, 3> values{};

  Vector3 operator-(const Vector3& other) const {
    return {values[0] - other.values[0], values[1] - other.values[1], values[2] - other.values[2]};
  }
  Vector3 operator*(float factor) const {
    return {values[0] * factor, values[1] * factor, values[2] * factor};
  }
  float compute_length() const {
    return std::sqrt(values[0] * values[0] + values[1] * values[1] + values[2] * values[2]);
  }
};

// Square roots keep a few fast movements, or tracking errors, from outweighing all others.
float compress(float value) { return std::copysign(std::sqrt(std::abs(value)), value); }
Vector3 compress(const Vector3& vector) {
  return vector * (1 / std::sqrt(vector.compute_length() + 1e-6F));
}

// One point of one individual in one frame. Its methods write that point's channels.
struct PosePoint {
  const Volume<float>& tracks;
  // Converts a change from the previous frame to the next into a change per second.
  float rate;
  int frame = 0;
  int point = 0;
  int individual = 0;
  float* output = nullptr;

  int count_points() const { return tracks.shape.height; }
  int get_center_index() const { return count_points() - 1; }

  Vector3 get_position(int at_frame, int of_point, int of_individual) const {
    const float* values = &tracks.at(at_frame, of_point, of_individual);
    return {values[0], values[1], tracks.shape.channels == 3 ? values[2] : 0};
  }
  Vector3 get_offset(int at_frame, int other_point) const {
    return get_position(at_frame, point, individual) -
           get_position(at_frame, other_point, individual);
  }
  // Of almost unit length, but continuous where two points cross.
  Vector3 get_direction(int at_frame, int other_point) const {
    const Vector3 offset = get_offset(at_frame, other_point);
    return offset * (1 / (offset.compute_length() + 0.05F));
  }
  auto differentiate(const auto& get_value) const {
    return compress((get_value(frame + 1) - get_value(frame - 1)) * rate);
  }
  Vector3 get_velocity(int of_individual) const {
    return differentiate([&](int t) { return get_position(t, point, of_individual); });
  }

  // The other individual whose centre is nearest; -1 if none is visible.
  int find_neighbor() const {
    int neighbor = -1;
    float min_distance = INFINITY;
    const Vector3 center = get_position(frame, get_center_index(), individual);
    for (int other = 0; other < tracks.shape.width; ++other) {
      const float distance =
          (get_position(frame, get_center_index(), other) - center).compute_length();
      if (other == individual || !(distance < min_distance)) continue;
      neighbor = other;
      min_distance = distance;
    }
    return neighbor;
  }

  void write(float value) { *output++ = std::isfinite(value) ? value : 0; }
  void write(const Vector3& vector) {
    for (int c = 0; c < tracks.shape.channels; ++c) write(vector.values[c]);
  }
  void write_for_points(const auto& get_value) {
    for (int other = 0; other < count_points(); ++other) write(get_value(other));
  }
};

enum class PoseChannels { kVector, kVectorForEachPoint, kScalarForEachPoint, kRelations };

template <PoseChannels kChannels>
TensorSpec get_pose_spec(const InputSpec& input, const Parameters&) {
  const int point_count = static_cast<int>(input.point_indices.size()) + 1;
  const std::array counts = {input.channels, input.channels * point_count, point_count + 1,
                             input.has_relations ? point_count + 2 : 1};
  return {.channels = counts[std::to_underlying(kChannels)],
          .is_signed = true,
          .can_mirror = false,
          .height = point_count,
          .ignores_heading = kChannels >= PoseChannels::kScalarForEachPoint};
}

// The first and the last frame serve only for changes.
template <PoseChannels kChannels, auto kWritePoint>
Volume<float> apply_pose_transform(TransformInput& input, const Parameters& parameters) {
  const auto& pose = std::get<PoseSequence>(input.get_recording());
  const auto frame_count = static_cast<int>(parameters.get(kPoseFrames));
  const Volume<float>& tracks = input.compute_cached(std::format("tracks {}", frame_count), [&] {
    return compute_pose_tracks(pose, parameters.input, frame_count);
  });
  const double seconds = pose.times.back() - pose.times.front();
  PosePoint at{tracks, seconds > 0 ? static_cast<float>((frame_count - 1) / seconds / 2) : 0};
  Volume<float> result({frame_count - 2, tracks.shape.height, tracks.shape.width,
                        get_pose_spec<kChannels>(parameters.input, parameters).channels});
  at.output = result.values.data();
  for (at.frame = 1; at.frame + 1 < frame_count; ++at.frame) {
    for (at.point = 0; at.point < tracks.shape.height; ++at.point) {
      for (at.individual = 0; at.individual < tracks.shape.width; ++at.individual) {
        kWritePoint(at, parameters.input);
      }
    }
  }
  return result;
}

template <PoseChannels kChannels, auto kWritePoint>
Transform make_pose_transform(std::string_view name) {
  return {name,
          InputType::kPose,
          {kPoseFrames},
          get_pose_spec<kChannels>,
          apply_pose_transform<kChannels, kWritePoint>};
}

void write_position(PosePoint& at, const InputSpec&) {
  const int middle_frame = at.tracks.shape.frames / 2;
  at.write(at.get_position(at.frame, at.point, at.individual) -
           at.get_position(middle_frame, at.get_center_index(), at.individual));
}

void write_velocity(PosePoint& at, const InputSpec&) {
  const int center = at.get_center_index();
  at.write(at.point == center ? at.get_velocity(at.individual)
                              : at.differentiate([&](int t) { return at.get_offset(t, center); }));
}

void write_offset_changes(PosePoint& at, const InputSpec&) {
  at.write_for_points(
      [&](int other) { return at.differentiate([&](int t) { return at.get_offset(t, other); }); });
}

void write_directions(PosePoint& at, const InputSpec&) {
  at.write_for_points([&](int other) { return at.get_direction(at.frame, other); });
}

void write_turns(PosePoint& at, const InputSpec&) {
  at.write_for_points([&](int other) {
    return at.differentiate([&](int t) { return at.get_direction(t, other); });
  });
}

void write_distances(PosePoint& at, const InputSpec&) {
  at.write_for_points(
      [&](int other) { return compress(at.get_offset(at.frame, other).compute_length()); });
  at.write(0.3F * at.get_velocity(at.individual).compute_length());
}

void write_distance_changes(PosePoint& at, const InputSpec&) {
  at.write_for_points([&](int other) {
    return at.differentiate([&](int t) { return at.get_offset(t, other).compute_length(); });
  });
  at.write(at.get_velocity(at.individual).compute_length());
}

void write_relations(PosePoint& at, const InputSpec& input) {
  // Gives speeds about the spread of the proximities.
  constexpr float kSpeedGain = 0.2F;
  at.write(kSpeedGain * at.get_velocity(at.individual).compute_length());
  if (!input.has_relations) return;
  const int neighbor = at.find_neighbor();
  at.write(neighbor < 0 ? 0 : kSpeedGain * at.get_velocity(neighbor).compute_length());
  const Vector3 position = at.get_position(at.frame, at.point, at.individual);
  at.write_for_points([&](int other) {
    if (neighbor < 0) return 0.0F;
    return 2 / (2 + (at.get_position(at.frame, other, neighbor) - position).compute_length());
  });
}

}  // namespace

Transform make_pose_positions_transform() {
  return make_pose_transform<PoseChannels::kVector, write_position>("pose-positions");
}

Transform make_pose_velocities_transform() {
  return make_pose_transform<PoseChannels::kVector, write_velocity>("pose-velocities");
}

Transform make_pose_offset_changes_transform() {
  return make_pose_transform<PoseChannels::kVectorForEachPoint, write_offset_changes>(
      "pose-offset-changes");
}

Transform make_pose_directions_transform() {
  return make_pose_transform<PoseChannels::kVectorForEachPoint, write_directions>(
      "pose-directions");
}

Transform make_pose_turns_transform() {
  return make_pose_transform<PoseChannels::kVectorForEachPoint, write_turns>("pose-turns");
}

Transform make_pose_distances_transform() {
  return make_pose_transform<PoseChannels::kScalarForEachPoint, write_distances>("pose-distances");
}

Transform make_pose_distance_changes_transform() {
  return make_pose_transform<PoseChannels::kScalarForEachPoint, write_distance_changes>(
      "pose-distance-changes");
}

Transform make_pose_relations_transform() {
  return make_pose_transform<PoseChannels::kRelations, write_relations>("pose-relations");
}

}  // namespace spikemotion
