#pragma once

#include <span>
#include <string_view>

#include "synthetic/body.h"

namespace spikemotion::figures {

/// The parameters of one take by one subject, which are the same for every action.
struct Take {
  Take(const Body& actor, Random random, double length);

  Body body;
  double seconds;
  /// Multiplies the speed of all movement.
  double speed_factor;
  /// From 0 to 1: where a cycle starts, or how late a single movement comes.
  double phase;
  /// The arm that gestures.
  int hand;
};

struct Action {
  std::string_view name;
  bool faces_camera;
  Pose (*pose)(const Take& take, double time);
  /// In body heights per second; null for a stationary action.
  double (*speed)(const Take& take);
};

std::span<const Action> get_actions();

}  // namespace spikemotion::figures
