#pragma once

#include <optional>

#include "spikemotion/encoding/transform.h"

namespace spikemotion {

/// The median, over frames and individuals, of the root-mean-square distance of the visible points
/// from their centre; none if no two distinct points are visible together.
std::optional<double> measure_body_size(const Volume<float>& joints);

/// (frame, point, individual, coordinate) in body sizes, at `frame_count` evenly spaced times: the
/// points that `input` selects, and then their centre. Gaps are filled; a point that is never
/// visible is NaN. Throws InputError if `pose` lacks a point or has other coordinates.
Volume<float> compute_pose_tracks(const PoseSequence& pose, const InputSpec& input,
                                  int frame_count);

}  // namespace spikemotion
