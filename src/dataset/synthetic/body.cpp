#include "synthetic/body.h"

#include <algorithm>
#include <cmath>

namespace spikemotion::figures {
namespace {

// Backgrounds are mid grey, so a figure is darker or lighter than that.
double draw_contrasting_grey(Random& random) {
  return random.uniform_index(2) ? random.uniform(20, 70) : random.uniform(185, 235);
}

Point get_hanging_direction(double angle) { return {std::sin(angle), -std::cos(angle), 0}; }

}  // namespace

Body::Body(Random random)
    : stature(random.uniform(0.9, 1.1)),
      leg(random.uniform(0.46, 0.51)),
      arm(random.uniform(0.32, 0.36)),
      thickness(random.uniform(0.85, 1.25)),
      tempo(random.uniform(0.9, 1.1)),
      stride(random.uniform(0.9, 1.1)),
      amplitude(random.uniform(0.8, 1.2)),
      forward_lean(random.uniform(-0.02, 0.07)),
      shirt(draw_contrasting_grey(random)),
      trousers(draw_contrasting_grey(random)),
      skin(draw_contrasting_grey(random) * 0.7 + 45),
      hair(random.uniform(15, 60)),
      long_sleeves(random.uniform_index(2) == 0) {}

Pose make_trunk_pose(const Body& body, Point pelvis, double lean) {
  const Point neck = pelvis - get_hanging_direction(-lean) * body.torso();
  Pose pose;
  pose.head = neck - get_hanging_direction(-0.1 - 0.6 * lean) * (0.18 - body.head_radius());
  for (const int side : {0, 1}) {
    const Point out(0, 0, get_lateral_sign(side) * std::sqrt(body.thickness));
    pose.legs[side].root = pelvis + out * 0.048;
    pose.arms[side].root = neck + out * 0.095 - Point(0, 0.015, 0);
  }
  return pose;
}

void position_foot(Pose& pose, const Body& body, int side, double forward, double lift,
                   double pitch) {
  constexpr double kFoot = 0.085;
  constexpr double kToeHeight = 0.015;
  Limb& leg = pose.legs[side];
  solve_limb(leg, body.leg, {forward, kAnkleHeight + lift, leg.root.z * 1.15}, {1, 0.3, 0});
  const double drop = std::min(kFoot * std::sin(pitch + 0.25), leg.end.y - kToeHeight);
  pose.toes[side] =
      leg.end + Point(std::sqrt(kFoot * kFoot - drop * drop), -drop, get_lateral_sign(side) * 0.02);
}

void swing_arm(Pose& pose, const Body& body, int side, double swing, double bend) {
  Limb& arm = pose.arms[side];
  const Point out(0, 0, get_lateral_sign(side));
  arm.middle = arm.root + (get_hanging_direction(swing) * 0.98 + out * 0.2) * (body.arm / 2);
  arm.end = arm.middle + get_hanging_direction(swing + bend) * (body.arm / 2);
}

void solve_limb(Limb& limb, double length, Point target, Point bend) {
  const Point along = (target - limb.root) / cv::norm(target - limb.root);
  const double span = std::min(cv::norm(target - limb.root), length);
  const Point across = bend - along * bend.dot(along);
  limb.end = limb.root + along * span;
  limb.middle = (limb.root + limb.end) / 2 +
                across * (std::sqrt(length * length - span * span) / 2 / cv::norm(across));
}

Pose mirror_pose(Pose pose) {
  for (std::array<Limb, 2>* limbs : {&pose.legs, &pose.arms}) {
    std::swap(limbs->front(), limbs->back());
    for (Limb& limb : *limbs) {
      for (Point* point : {&limb.root, &limb.middle, &limb.end}) point->z = -point->z;
    }
  }
  std::swap(pose.toes[0], pose.toes[1]);
  for (Point* point : {&pose.toes[0], &pose.toes[1], &pose.head}) point->z = -point->z;
  return pose;
}

}  // namespace spikemotion::figures
