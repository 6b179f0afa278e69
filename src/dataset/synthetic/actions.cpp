#include "synthetic/actions.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace spikemotion::figures {
namespace {

// A fraction of the leg length, so that knees stay slightly bent.
constexpr double kMaxLegExtension = 0.992;

double get_fractional_part(double cycles) { return cycles - std::floor(cycles); }
double compute_cycle_cosine(double cycles) { return std::cos(2 * kPi * cycles); }

// Rises smoothly from 0 at `from` to 1 at `to`.
double smoothstep(double value, double from = 0, double to = 1) {
  const double part = std::clamp((value - from) / (to - from), 0.0, 1.0);
  return part * part * (3 - 2 * part);
}

double compute_cycle_count(const Take& take, double rate, double time) {
  return take.phase + rate * take.speed_factor * time;
}

// From 0 to 1 over a movement that happens once, inside the clip.
double compute_progress(const Take& take, double nominal_seconds, double time) {
  const double length = std::min(nominal_seconds / take.speed_factor, 0.85 * take.seconds);
  const double start = (take.seconds - length) * (0.2 + 0.6 * take.phase);
  return std::clamp((time - start) / length, 0.0, 1.0);
}

struct Gait {
  // Cycles of two steps a second, and the distance that one covers.
  double rate;
  double stride;
  // The fraction of a cycle that a foot is on the ground.
  double stance;
  // How high a foot swings, and how early it is highest: 0 is half way.
  double lift;
  double kick;
  double lean;
  double arm_swing;
  double elbow_bend;
};

constexpr Gait kWalk{0.95, 0.64, 0.6, 0.04, 0.6, 0.03, 0.36, 0.3};
constexpr Gait kMarch{0.95, 0.46, 0.54, 0.21, -0.3, -0.03, 0.95, 0.12};
constexpr Gait kRun{1.35, 0.86, 0.34, 0.17, 0.7, 0.17, 0.65, 1.5};

template <const Gait& gait>
double compute_gait_speed(const Take& take) {
  return gait.rate * take.speed_factor * gait.stride * take.body.stride;
}

// At mid-stance the pelvis is highest in a walk and lowest in a run.
double compute_pelvis_height(const Gait& gait, const Body& body, double half_step, double cycle) {
  const double mid_stance = compute_cycle_cosine(2 * cycle - gait.stance);
  const double straight = body.leg * kMaxLegExtension;
  const double at_landing = std::sqrt(straight * straight - half_step * half_step);
  const double landing = compute_cycle_cosine(gait.stance);
  const double rise = gait.stance > 0.5 ? (straight - at_landing) / (1 - landing) : -0.024;
  return kAnkleHeight + at_landing + rise * (mid_stance - landing);
}

template <const Gait& gait>
Pose compute_gait_pose(const Take& take, double time) {
  const Body& body = take.body;
  const double stride = gait.stride * body.stride;
  const double half_step = stride * gait.stance / 2;
  const double cycle = compute_cycle_count(take, gait.rate, time);
  Pose pose = make_trunk_pose(body, {0, compute_pelvis_height(gait, body, half_step, cycle), 0},
                              gait.lean * body.amplitude + body.forward_lean);
  for (const int side : {0, 1}) {
    const double phase = get_fractional_part(cycle + 0.5 * side);
    const double swing = std::max(0.0, (phase - gait.stance) / (1 - gait.stance));
    // The foot stands still on the ground, then moves on by one stride.
    const double forward = half_step + stride * (smoothstep(swing) - phase);
    const double arc = std::sin(kPi * swing) * (1 + gait.kick * std::cos(kPi * swing));
    const double heel =
        smoothstep(phase, 0.6 * gait.stance, gait.stance) * (1 - smoothstep(swing, 0.2, 0.9));
    position_foot(pose, body, side, forward, gait.lift * body.amplitude * arc + 0.035 * heel, heel);
    const double arm = -compute_cycle_cosine(phase + 0.04) * gait.arm_swing * body.amplitude;
    swing_arm(pose, body, side, arm - 0.2 * gait.elbow_bend, gait.elbow_bend + 0.25 * (arm + 0.2));
  }
  return pose;
}

Pose compute_still_pose(const Take& take, double /*time*/) {
  const Body& body = take.body;
  Pose pose =
      make_trunk_pose(body, {0, kAnkleHeight + body.leg * kMaxLegExtension, 0}, body.forward_lean);
  for (const int side : {0, 1}) {
    position_foot(pose, body, side, 0);
    swing_arm(pose, body, side, 0, 0.2);
  }
  return pose;
}

Pose compute_wave_pose(const Take& take, double time) {
  Pose pose = compute_still_pose(take, time);
  const double sway =
      take.body.amplitude * compute_cycle_cosine(compute_cycle_count(take, 1.4, time));
  const auto raised = [&](double angle) {
    return Point(0, -std::cos(angle), get_lateral_sign(take.hand) * std::sin(angle)) *
           (take.body.arm / 2);
  };
  Limb& arm = pose.arms[take.hand];
  arm.middle = arm.root + raised(2.0 + 0.35 * sway);
  arm.end = arm.middle + raised(2.75 + 0.75 * sway);
  return pose;
}

Pose compute_jump_pose(const Take& take, double time) {
  constexpr double kFlight = 0.42;
  const Body& body = take.body;
  const double phase = get_fractional_part(compute_cycle_count(take, 1.15, time));
  const double air = std::min(phase / kFlight, 1.0);
  const double height = 0.13 * body.amplitude * 4 * air * (1 - air);
  const double crouch = std::sin(kPi * std::max(0.0, (phase - kFlight) / (1 - kFlight)));
  const Point pelvis(-0.07 * crouch,
                     kAnkleHeight + body.leg * kMaxLegExtension + height - 0.14 * crouch, 0);
  Pose pose = make_trunk_pose(body, pelvis, body.forward_lean + 0.5 * crouch * crouch);
  for (const int side : {0, 1}) {
    position_foot(pose, body, side, 0.015 * get_lateral_sign(side), 1.1 * height, 0.7);
    swing_arm(
        pose, body, side,
        0.4 + body.amplitude * compute_cycle_cosine(phase - 0.15) + 0.08 * get_lateral_sign(side),
        0.5);
  }
  return pose;
}

Pose compute_sit_down_pose(const Take& take, double time) {
  const Body& body = take.body;
  const double seated = smoothstep(compute_progress(take, 1.4, time));
  const double bow = std::sin(kPi * seated) * body.amplitude;
  const double thigh = seated * kPi / 2 + 0.1 * (1 - seated);
  const double shin = 0.1 + 0.25 * bow;
  const Point pelvis =
      Point(std::sin(shin) - std::sin(thigh), std::cos(shin) + std::cos(thigh), 0) *
          (body.leg / 2) +
      Point(0, kAnkleHeight, 0);
  Pose pose = make_trunk_pose(body, pelvis, body.forward_lean + 0.6 * bow + 0.1 * seated);
  for (const int side : {0, 1}) {
    position_foot(pose, body, side, 0.015 * get_lateral_sign(side));
    swing_arm(pose, body, side, 0.2 * seated + 0.3 * bow, 0.2 + 0.8 * seated);
  }
  return pose;
}

Pose compute_stand_up_pose(const Take& take, double time) {
  return compute_sit_down_pose(take, take.seconds - time);
}

// Towards the right of the image, which is the left of a figure that faces the camera.
Pose compute_swipe_right_pose(const Take& take, double time) {
  Pose pose = compute_still_pose(take, time);
  const double part = compute_progress(take, 1.6, time);
  const double raised = smoothstep(part, 0, 0.25) - smoothstep(part, 0.75, 1);
  const double out = get_lateral_sign(take.hand);
  const double angle = (2 * smoothstep(part, 0.2, 0.8) - 1) * (1.1 + 0.3 * take.body.amplitude);
  Limb& arm = pose.arms[take.hand];
  const Point held = Point(0.9 * std::cos(angle), 0.15 + 0.3 * std::cos(angle), std::sin(angle)) *
                     (0.95 * take.body.arm);
  const Point towards = held * raised + (arm.end - arm.root) * (1 - raised);
  // The shoulder follows the hand across the chest.
  arm.root.z += 0.03 * raised * (std::sin(angle) - out);
  solve_limb(arm, take.body.arm, arm.root + towards, {-0.3, -0.6 * raised, 0.4 * out});
  return pose;
}

Pose compute_swipe_left_pose(const Take& take, double time) {
  return mirror_pose(compute_swipe_right_pose(take, time));
}

constexpr Action kActions[] = {
    {"walk", false, compute_gait_pose<kWalk>, compute_gait_speed<kWalk>},
    {"march", false, compute_gait_pose<kMarch>, compute_gait_speed<kMarch>},
    {"run", false, compute_gait_pose<kRun>, compute_gait_speed<kRun>},
    {"wave", true, compute_wave_pose, nullptr},
    {"jump", false, compute_jump_pose, nullptr},
    {"sit-down", false, compute_sit_down_pose, nullptr},
    {"stand-up", false, compute_stand_up_pose, nullptr},
    {"swipe-left", true, compute_swipe_left_pose, nullptr},
    {"swipe-right", true, compute_swipe_right_pose, nullptr},
    {"still", true, compute_still_pose, nullptr},
};

}  // namespace

Take::Take(const Body& actor, Random random, double length)
    : body(actor),
      seconds(length),
      speed_factor(actor.tempo * random.uniform(0.88, 1.12)),
      phase(random.uniform()),
      hand(static_cast<int>(random.uniform_index(2))) {}

std::span<const Action> get_actions() { return kActions; }

}  // namespace spikemotion::figures
