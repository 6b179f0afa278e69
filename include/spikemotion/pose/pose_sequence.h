#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "spikemotion/core/read_options.h"
#include "spikemotion/core/volume.h"

namespace spikemotion {

inline constexpr int kMaxPosePoints = 1024;
inline constexpr int kMaxPoseIndividuals = 64;
/// Frames x points x individuals x coordinates.
inline constexpr size_t kMaxPoseValues = size_t{1} << 28;
inline constexpr double kDefaultPoseRate = 30;
/// A point whose likelihood is below this is missing.
inline constexpr float kMinPoseLikelihood = 0.1F;

/// Tracks of points of one or several individuals, in 2D or 3D.
struct PoseSequence {
  /// One for each point, or empty if the points are unnamed.
  std::vector<std::string> point_names;
  /// One for each individual; "" if it is unnamed.
  std::vector<std::string> individual_names;
  /// Seconds in the source file, strictly increasing; one for each frame.
  std::vector<double> times;
  /// (frame, point, individual, coordinate). All coordinates of a missing point are NaN.
  Volume<float> joints;
  /// Frames a second: the reciprocal of the median step of `times`.
  double rate = kDefaultPoseRate;
  /// False if `times` were computed from frame indices and `rate`.
  bool has_timestamps = false;
};

/// Validates an array of shape (frame, point, individual, 2 or 3) and applies
/// mark_missing_points(). A `rate` of 0 selects kDefaultPoseRate. Errors name `source_name`.
PoseSequence make_pose_sequence(Volume<float> joints, double rate, const std::string& source_name);

/// Sets to NaN each point that has a non-finite coordinate, a likelihood below kMinPoseLikelihood,
/// or only zero coordinates. A point that is the origin of root-centred data stays. `likelihoods`
/// is empty or has shape (frame, point, individual).
void mark_missing_points(Volume<float>& joints, std::span<const float> likelihoods = {});

/// The frames within both `options.frames` and `options.times`. Throws InputError if there is none.
PoseSequence slice_pose(const PoseSequence& pose, const ReadOptions& options);

/// The points `point_names`, in that order. Case, spaces, dots, hyphens and underscores are
/// ignored; unnamed points match by index. Throws InputError that names each absent point.
PoseSequence select_points(const PoseSequence& pose, std::span<const std::string> point_names);

/// Interpolates each missing point linearly in time, and repeats the nearest value at either end.
/// A point that is missing in every frame stays NaN.
void fill_gaps(PoseSequence& pose);

}  // namespace spikemotion
