#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "spikemotion/core/read_options.h"
#include "spikemotion/core/volume.h"

namespace spikemotion {

/// The maximum width and height of a sensor, in pixels.
inline constexpr int kMaxSensorSize = 4096;
/// The maximum number of events in an EventStream. EventReader has no limit.
inline constexpr size_t kMaxEventCount = size_t{1} << 27;

/// A change of brightness at one pixel of an event camera.
struct Event {
  /// Microseconds, as the file stores them, with wrap-around undone.
  int64_t t = 0;
  uint16_t x = 0;
  uint16_t y = 0;
  /// 1 for an increase, 0 for a decrease.
  uint8_t p = 0;

  bool operator==(const Event&) const = default;
};

/// Events in order of time, with x < width, y < height and start <= t < end.
struct EventStream {
  int width = 1;
  int height = 1;
  std::vector<Event> events;
  /// The interval that the stream covers, on the clock of Event::t.
  int64_t start = 0;
  int64_t end = 0;
  /// The timestamp of second 0 in a TimeRange and in times shown to users.
  int64_t origin = 0;
  /// False if `width` and `height` are only the bounds of the events in the whole recording.
  bool has_stated_size = true;

  bool operator==(const EventStream&) const = default;
};

/// Validates and sorts events from an array. A `width` and `height` of 0 select the events' bounds.
/// Errors name `source_name`.
EventStream make_event_stream(std::vector<Event> events, int width, int height,
                              const std::string& source_name);

/// The events within `options.times` and `options.crop`. Coordinates become relative to the crop;
/// timestamps are unchanged. Takes time proportional to the events in the time range.
EventStream slice_events(const EventStream& stream, const ReadOptions& options);

/// Removes the events of each pixel that fires far more often than its neighbours. Returns the
/// number of such pixels.
int remove_hot_pixels(EventStream& stream);

/// Simulates an event camera on grey `frames` at `rate` frames a second: a pixel emits an event
/// whenever its log intensity, interpolated between frames, has changed by `contrast_threshold`.
EventStream simulate_events(const Volume<uint8_t>& frames, double rate,
                            double contrast_threshold = 0.2);

}  // namespace spikemotion
