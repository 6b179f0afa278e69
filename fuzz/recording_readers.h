#pragma once

#include <cstdlib>
#include <string>
#include <string_view>

#include "spikemotion/events/reader.h"
#include "spikemotion/pose/joints.h"

namespace spikemotion::fuzz {

inline void read_joints(std::string_view bytes) {
  normalize_body_poses(parse_pose(bytes, "f"), 20, true);
}

inline void read_pose(std::string_view bytes) {
  PoseSequence pose = parse_pose(bytes, "f");
  if (std::ssize(pose.times) != pose.joints.shape.frames) std::abort();
  fill_gaps(pose);
}

/// Aborts unless the result has the invariants of an EventStream.
inline void read_events(const std::string& extension, std::string_view bytes) {
  const EventStream stream = EventReader(bytes, "f." + extension, {}, {}).read_all();
  int64_t previous = stream.start;
  for (const Event& event : stream.events) {
    if (event.t < previous || event.t >= stream.end || event.x >= stream.width ||
        event.y >= stream.height || event.p > 1) {
      std::abort();
    }
    previous = event.t;
  }
}

}  // namespace spikemotion::fuzz
