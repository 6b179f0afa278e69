#include "spikemotion/events/reader.h"

#include <array>

#include "decoder.h"
#include "spikemotion/core/large.h"
#include "spikemotion/core/text.h"

namespace spikemotion {
namespace {

struct EventFormat {
  std::string_view extension;
  events::Decoder (*open)(const events::ByteSource&);
};

constexpr auto kEventFormats = std::to_array<EventFormat>({{".aedat", events::open_aedat},
                                                           {".aedat4", events::open_aedat},
                                                           {".bin", events::open_nmnist},
                                                           {".csv", events::open_csv},
                                                           {".dat", events::open_dat},
                                                           {".npy", events::open_npy},
                                                           {".npz", events::open_npz},
                                                           {".raw", events::open_raw}});

const EventFormat* find_event_format(const std::filesystem::path& path) {
  const auto format = std::ranges::find(kEventFormats, to_lowercase(path.extension().string()),
                                        &EventFormat::extension);
  return format == kEventFormats.end() ? nullptr : &*format;
}

events::Decoder open_decoder(const events::ByteSource& source, const std::filesystem::path& path) {
  if (const EventFormat* format = find_event_format(path)) return format->open(source);
  fail("expected the extension .aedat, .aedat4, .bin, .csv, .dat, .npy, .npz or .raw, got '{}'",
       path.extension().string());
}

}  // namespace

struct EventReader::State {
  State(const events::ByteSource& source, const std::filesystem::path& path,
        const ReadOptions& read_options, Monitor callbacks)
      : name(path.string()),
        file_size(source.size),
        options(read_options),
        monitor(std::move(callbacks)),
        decoder(open_decoder(source, path)),
        bounds{.width = std::max(decoder.width, 1),
               .height = std::max(decoder.height, 1),
               .start = decoder.start.value_or(0),
               .end = decoder.end.value_or(0),
               .has_stated_size = decoder.width > 0},
        selection(bounds, options) {}

  // The decoder's next chunk; none at the end of the file or of its valid part.
  std::optional<std::span<Event>> decode_chunk() {
    try {
      if (iterator) {
        ++*iterator;
      } else {
        iterator.emplace(decoder.chunks.begin());
      }
      if (*iterator != std::default_sentinel) return **iterator;
    } catch (const events::CorruptDataError& error) {
      if (event_count == 0) fail("{}; read 0 events", error.what());
      monitor.warn(std::format("{}: {}; read {} events in {:.3f} s", name, error.what(),
                               event_count, 1e-6 * (last_time - bounds.start)));
    }
    return std::nullopt;
  }

  // Returns the corrected time of an event that is earlier than its predecessor.
  int64_t correct_timestamp(int64_t time, int64_t previous, size_t index) {
    // Cameras read rows out slightly out of order.
    const int64_t max_jitter = decoder.requires_order ? 1000 : 100'000;
    const int64_t step_back = previous - time;
    if (step_back <= max_jitter) return previous;
    const int64_t period = decoder.timestamp_period;
    if (step_back > period - period / 8 && step_back <= period) {
      time_offset += period;
      return time + period;
    }
    if (decoder.requires_order) {
      fail("expected events in order of time, got t={} us after {} us at event {}", time, previous,
           index + 1);
    }
    if (time_offset > events::kMaxTimestamp) fail("corrupt timestamps at event {}", index + 1);
    ++reset_count;
    time_offset += step_back;
    return previous;
  }

  // Makes timestamps non-decreasing, drops events outside the sensor, and updates `bounds`.
  std::span<Event> normalize(std::span<Event> chunk) {
    if (chunk.empty()) return chunk;
    if (event_count == 0) {
      last_time = chunk[0].t;
      bounds.origin = decoder.is_zero_based ? events::choose_origin(last_time) : last_time;
      bounds.start = std::min(decoder.start.value_or(last_time), last_time);
      selection = events::Selection(bounds, options);
    }
    int64_t previous = last_time;
    int64_t offset = time_offset;
    uint16_t max_x = 0;
    uint16_t max_y = 0;
    for (Event& event : chunk) {
      int64_t time = event.t + offset;
      if (time < previous) [[unlikely]] {
        time = correct_timestamp(time, previous, event_count + (&event - chunk.data()));
        offset = time_offset;
      }
      event.t = previous = time;
      max_x = std::max(max_x, event.x);
      max_y = std::max(max_y, event.y);
    }
    last_time = previous;
    event_count += chunk.size();
    bounds.end = std::max(decoder.end.value_or(last_time), last_time + 1);

    if (max_x < bounds.width && max_y < bounds.height) return chunk;
    if (!bounds.has_stated_size) {
      bounds.width = std::max(bounds.width, max_x + 1);
      bounds.height = std::max(bounds.height, max_y + 1);
      events::validate_sensor_size(bounds.width, bounds.height);
      return chunk;
    }
    const size_t outside_count = std::ranges::remove_if(chunk, [&](const Event& event) {
                                   return event.x >= bounds.width || event.y >= bounds.height;
                                 }).size();
    dropped_count += outside_count;
    return chunk.first(chunk.size() - outside_count);
  }

  void finish() {
    is_finished = true;
    if (dropped_count > 0) {
      monitor.warn(std::format("{}: dropped {} of {} events that lie outside the {}x{} sensor",
                               name, dropped_count, event_count, bounds.width, bounds.height));
    }
    if (reset_count > 0) {
      monitor.warn(std::format("{}: timestamps jump back {} times in {} events; joined the parts",
                               name, reset_count, event_count));
    }
    selection.require_overlap(bounds);
  }

  std::span<const Event> read_chunk() {
    while (!is_finished) {
      // An unstated size is that of the whole file, so that all of its excerpts agree.
      const bool is_past_range = event_count > 0 && last_time >= selection.get_end() &&
                                 (bounds.has_stated_size || options.crop);
      const std::optional<std::span<Event>> chunk = is_past_range ? std::nullopt : decode_chunk();
      if (!chunk) {
        finish();
        break;
      }
      const std::span<Event> normalized = normalize(*chunk);
      const std::span<Event> selected = selection.apply_crop(selection.select_times(normalized));
      if (!selected.empty()) return selected;
    }
    return {};
  }

  std::string name;
  uint64_t file_size;
  ReadOptions options;
  Monitor monitor;
  events::Decoder decoder;
  std::optional<std::ranges::iterator_t<events::EventChunks>> iterator;
  // Of all events decoded so far.
  EventStream bounds;
  events::Selection selection;
  int64_t last_time = 0;
  int64_t time_offset = 0;
  size_t event_count = 0;
  size_t dropped_count = 0;
  size_t reset_count = 0;
  bool is_finished = false;
};

EventReader::EventReader(const std::filesystem::path& path, const ReadOptions& options,
                         const Monitor& monitor) try
    : state_(std::make_unique<State>(events::ByteSource::from_file(path), path, options, monitor)) {
} catch (const InputError& error) {
  fail("{}: {}", path.string(), error.what());
}

EventReader::EventReader(std::string_view bytes, const std::string& name,
                         const ReadOptions& options, const Monitor& monitor) try
    : state_(
          std::make_unique<State>(events::ByteSource::from_memory(bytes), name, options, monitor)) {
} catch (const InputError& error) {
  fail("{}: {}", name, error.what());
}

EventReader::~EventReader() = default;

std::span<const Event> EventReader::read_chunk() try {
  return state_->read_chunk();
} catch (const InputError& error) {
  state_->is_finished = true;
  fail("{}: {}", state_->name, error.what());
}

EventStream EventReader::get_bounds() const {
  return state_->selection.restrict_bounds(state_->bounds);
}

EventStream EventReader::read_all() {
  std::vector<Event> events;
  // Growing costs more than decoding. Capacity that stays unused is never paged in.
  if (state_->options == ReadOptions()) {
    reserve_large(events, std::min<size_t>(state_->file_size / 2, kMaxEventCount / 8));
  }
  for (auto chunk = read_chunk(); !chunk.empty(); chunk = read_chunk()) {
    if (events.size() + chunk.size() > kMaxEventCount) {
      fail("{}: more than the limit of {} events; select a time range", state_->name,
           kMaxEventCount);
    }
    events.append_range(chunk);
  }
  if (events.capacity() > 2 * events.size()) events.shrink_to_fit();
  EventStream stream = get_bounds();
  stream.events = std::move(events);
  return stream;
}

EventStream read_events(const std::filesystem::path& path, const ReadOptions& options,
                        const Monitor& monitor) {
  return EventReader(path, options, monitor).read_all();
}

EventStream scan_event_bounds(const std::filesystem::path& path, const ReadOptions& options) {
  EventReader reader(path, options);
  while (!reader.read_chunk().empty()) {
  }
  return reader.get_bounds();
}

bool has_event_extension(const std::filesystem::path& path) {
  return find_event_format(path) != nullptr;
}

}  // namespace spikemotion
