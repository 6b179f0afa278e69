#include "spikemotion/experiment/timeline_excerpts.h"

#include <algorithm>

#include "spikemotion/core/parallel.h"
#include "spikemotion/events/reader.h"

namespace spikemotion {
namespace {

constexpr double kExcerptSeconds = 0.05;

TimeRange get_excerpt_times(const Segment& bout) {
  const double middle = (bout.start + bout.end) / 2;
  return {middle, std::min(bout.end, middle + kExcerptSeconds)};
}

// An event file cannot seek, so one pass serves all bouts.
void read_event_excerpts(const Sample& source, std::span<const Segment> bouts,
                         std::span<std::optional<Recording>> excerpts) {
  const EventStream bounds = scan_event_bounds(source.path, source.get_read_options());
  EventReader reader(source.path, source.get_read_options());
  std::span<const Event> chunk = reader.read_chunk();
  for (auto [bout, excerpt] : std::views::zip(bouts, excerpts)) {
    EventStream stream = bounds;
    const auto [start, end] = get_excerpt_times(bout);
    stream.start = bounds.origin + std::llround(start * 1e6);
    stream.end = bounds.origin + std::llround(end * 1e6);
    for (; !chunk.empty(); chunk = reader.read_chunk()) {
      stream.events.insert(stream.events.end(),
                           std::ranges::lower_bound(chunk, stream.start, {}, &Event::t),
                           std::ranges::lower_bound(chunk, stream.end, {}, &Event::t));
      if (chunk.back().t >= stream.end) break;
    }
    excerpt = std::move(stream);
  }
}

void read_excerpts(Sample source, std::span<const Segment> bouts,
                   std::span<std::optional<Recording>> excerpts) {
  if (!source.clip && !source.recording) {
    std::error_code missing;
    if (source.path == "-" || is_other(source.path, missing)) return;
    const InputType type = get_input_type(source);
    if (type == InputType::kEvents) return read_event_excerpts(source, bouts, excerpts);
    if (type == InputType::kPose) {
      source.recording = std::make_shared<const Recording>(load_recording(source));
    }
  }
  parallel_for(bouts.size(), [&](size_t i) {
    Sample excerpt = source;
    excerpt.times = get_excerpt_times(bouts[i]);
    excerpts[i] = load_recording(excerpt, {.frames = 1, .size = 128, .color = true});
  });
}

}  // namespace

std::vector<std::optional<Recording>> load_bout_excerpts(const Sample& source,
                                                         std::span<const Segment> bouts) {
  std::vector<std::optional<Recording>> excerpts(bouts.size());
  try {
    if (!bouts.empty()) read_excerpts(source, bouts, excerpts);
  } catch (const InputError&) {
    // The timeline must not be lost because a thumbnail is.
    return excerpts;
  }
  return excerpts;
}

}  // namespace spikemotion
