#include <array>
#include <cmath>

#include "decoder.h"

namespace spikemotion {
namespace events {
namespace {

int64_t to_timestamp(double seconds, int64_t origin) {
  return origin + std::llround(std::min(seconds * 1e6, 4.0 * kMaxTimestamp));
}

}  // namespace

int64_t choose_origin(int64_t first_timestamp) {
  constexpr int64_t kMinUnixTime = 100'000'000'000'000;
  return first_timestamp >= kMinUnixTime ? first_timestamp : 0;
}

Selection::Selection(const EventStream& bounds, const ReadOptions& options) : crop_(options.crop) {
  if (options.frames != FrameRange()) {
    fail("events have no frames; use start_time and end_time in place of start and end");
  }
  const auto [start, end] = options.times;
  if (start < 0 || !(start <= end)) {
    fail("expected 0 <= start_time <= end_time, got {} and {}", start, end);
  }
  start_ = start == 0 ? INT64_MIN : to_timestamp(start, bounds.origin);
  end_ = to_timestamp(end, bounds.origin);
  if (!crop_) return;
  const int width = bounds.has_stated_size ? bounds.width : kMaxSensorSize;
  const int height = bounds.has_stated_size ? bounds.height : kMaxSensorSize;
  if (std::min(crop_->x, crop_->y) < 0 || std::min(crop_->width, crop_->height) < 1 ||
      crop_->width > width - crop_->x || crop_->height > height - crop_->y) {
    fail("expected a crop within {}x{} pixels, got {},{},{},{}", width, height, crop_->x, crop_->y,
         crop_->width, crop_->height);
  }
}

std::span<Event> Selection::apply_crop(std::span<Event> events) const {
  if (!crop_) return events;
  size_t count = 0;
  for (Event event : events) {
    // Coordinates left of or above the crop wrap around to large values.
    event.x -= crop_->x;
    event.y -= crop_->y;
    if (event.x < crop_->width && event.y < crop_->height) events[count++] = event;
  }
  return events.first(count);
}

EventStream Selection::restrict_bounds(const EventStream& bounds) const {
  return {.width = crop_ ? crop_->width : bounds.width,
          .height = crop_ ? crop_->height : bounds.height,
          .start = std::clamp(start_, bounds.start, bounds.end),
          .end = std::clamp(end_, bounds.start, bounds.end),
          .origin = bounds.origin,
          .has_stated_size = bounds.has_stated_size || crop_};
}

void Selection::require_overlap(const EventStream& bounds) const {
  if (start_ < bounds.end || bounds.start == bounds.end) return;
  fail("expected start_time below the duration of {:g} s, got {:g} s",
       1e-6 * (bounds.end - bounds.origin), 1e-6 * (start_ - bounds.origin));
}

}  // namespace events

EventStream make_event_stream(std::vector<Event> events, int width, int height,
                              const std::string& source_name) try {
  EventStream stream{.has_stated_size = width != 0 || height != 0};
  for (const Event& event : events) {
    if (event.p > 1 || event.t > events::kMaxTimestamp || event.t < -events::kMaxTimestamp) {
      fail("expected p of 0 or 1 and t below 2^53, got p={}, t={}", event.p, event.t);
    }
    stream.width = std::max(stream.width, event.x + 1);
    stream.height = std::max(stream.height, event.y + 1);
  }
  if (stream.has_stated_size) {
    if (stream.width > width || stream.height > height) {
      fail("expected events within {}x{} pixels, got {}x{}", width, height, stream.width,
           stream.height);
    }
    stream.width = width;
    stream.height = height;
  }
  events::validate_sensor_size(stream.width, stream.height);
  if (!std::ranges::is_sorted(events, {}, &Event::t))
    std::ranges::stable_sort(events, {}, &Event::t);
  if (!events.empty()) {
    stream.start = events.front().t;
    stream.end = events.back().t + 1;
    stream.origin = events::choose_origin(stream.start);
  }
  stream.events = std::move(events);
  return stream;
} catch (const InputError& error) {
  fail("{}: {}", source_name, error.what());
}

EventStream slice_events(const EventStream& stream, const ReadOptions& options) {
  const events::Selection selection(stream, options);
  selection.require_overlap(stream);
  EventStream result = selection.restrict_bounds(stream);
  result.events.assign_range(selection.select_times(std::span(stream.events)));
  result.events.resize(selection.apply_crop(result.events).size());
  return result;
}

int remove_hot_pixels(EventStream& stream) {
  constexpr uint32_t kMinHotCount = 32;
  constexpr uint32_t kMinHotRatio = 8;
  // With a border, so that every pixel has 8 neighbours.
  const int stride = stream.width + 2;
  const auto get_index = [&](const Event& event) { return (event.y + 1) * stride + event.x + 1; };
  std::vector<uint32_t> counts(static_cast<size_t>(stride) * (stream.height + 2));
  std::vector<int> candidates;
  for (const Event& event : stream.events) {
    if (++counts[get_index(event)] == kMinHotCount) candidates.push_back(get_index(event));
  }
  std::erase_if(candidates, [&](int index) {
    std::array neighbours = {counts[index - stride - 1], counts[index - stride],
                             counts[index - stride + 1], counts[index - 1],
                             counts[index + 1],          counts[index + stride - 1],
                             counts[index + stride],     counts[index + stride + 1]};
    std::ranges::sort(neighbours, std::greater());
    // The second largest, so that two adjacent hot pixels do not hide each other.
    return counts[index] <= kMinHotRatio * (neighbours[1] + 1);
  });
  if (candidates.empty()) return 0;
  for (const int index : candidates) counts[index] = 0;
  std::erase_if(stream.events, [&](const Event& event) { return counts[get_index(event)] == 0; });
  return static_cast<int>(candidates.size());
}

}  // namespace spikemotion
