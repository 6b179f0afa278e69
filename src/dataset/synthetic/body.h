#pragma once

#include <array>
#include <numbers>
#include <opencv2/core/types.hpp>

#include "spikemotion/core/random.h"

namespace spikemotion::figures {

inline constexpr double kPi = std::numbers::pi;

/// In body heights: x is forward, y is up from the ground and z is to the body's left.
using Point = cv::Point3d;

inline constexpr double kAnkleHeight = 0.035;

/// One subject. Lengths are in body heights; the rest are factors near 1, or grey levels.
struct Body {
  explicit Body(Random random);

  double stature;
  double leg;
  double arm;
  double thickness;
  double tempo;
  double stride;
  double amplitude;
  /// Radians forward.
  double forward_lean;
  double shirt;
  double trousers;
  double skin;
  double hair;
  bool long_sleeves;

  double head_radius() const { return 0.066; }
  double torso() const { return 0.82 - kAnkleHeight - leg; }
};

struct Limb {
  Point root;
  Point middle;
  Point end;
};

/// Index 0 is the left side.
struct Pose {
  std::array<Limb, 2> legs;
  std::array<Limb, 2> arms;
  std::array<Point, 2> toes;
  Point head;
};

/// 1 for the left side and -1 for the right.
inline double get_lateral_sign(int side) { return side == 0 ? 1 : -1; }

/// The trunk above `pelvis`, leaning forward by `lean` radians, with the limbs unset.
Pose make_trunk_pose(const Body& body, Point pelvis, double lean);

/// Bends a leg so that the ankle is at `forward` and `lift` above its standing height. The toes
/// point `pitch` radians down, limited by the ground.
void position_foot(Pose& pose, const Body& body, int side, double forward, double lift = 0,
                   double pitch = 0);

/// Swings an arm forward from hanging, and bends the elbow, both in radians.
void swing_arm(Pose& pose, const Body& body, int side, double swing, double bend);

/// Bends a limb of two equal parts towards `bend` so that it ends at `target`, or points there.
void solve_limb(Limb& limb, double length, Point target, Point bend);

/// The pose with its left and right exchanged.
Pose mirror_pose(Pose pose);

}  // namespace spikemotion::figures
