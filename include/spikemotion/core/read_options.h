#pragma once

#include <limits>
#include <optional>

namespace spikemotion {

/// Frames `first` to `last` of a file, both included, counted from 1. A `last` of 0 is the end.
struct FrameRange {
  int first = 1;
  int last = 0;

  bool operator==(const FrameRange&) const = default;
};

/// The half-open interval [start, end), in seconds as a player shows them.
struct TimeRange {
  double start = 0;
  double end = std::numeric_limits<double>::infinity();

  bool operator==(const TimeRange&) const = default;
};

/// A rectangle of the upright frame or of the sensor, in pixels from its top left corner.
struct Region {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  bool operator==(const Region&) const = default;
};

/// Which part of a file to read, for every input type.
struct ReadOptions {
  FrameRange frames;
  TimeRange times;
  /// Applies to video and events.
  std::optional<Region> crop;
  /// Frames a second of an input that stores no timestamps; 0 selects the reader's default.
  double input_rate = 0;

  bool operator==(const ReadOptions&) const = default;
};

}  // namespace spikemotion
