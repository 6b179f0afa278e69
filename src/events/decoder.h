#pragma once

#include <algorithm>
#include <generator>
#include <optional>
#include <span>
#include <vector>

#include "byte_reader.h"
#include "spikemotion/events/event_stream.h"

namespace spikemotion::events {

/// Events a chunk; 64 KiB stay in the cache.
inline constexpr size_t kChunkSize = 4096;
inline constexpr int64_t kMaxTimestamp = int64_t{1} << 53;

using EventChunks = std::generator<std::span<Event>>;

/// A file whose header has been parsed. Errors leave the file's name to EventReader.
struct Decoder {
  /// In file order, with the stored timestamps. A chunk may be empty.
  EventChunks chunks;
  /// 0 if the file does not state them.
  int width = 0;
  int height = 0;
  /// The microseconds after which stored timestamps wrap around; 0 if they do not.
  int64_t timestamp_period = 0;
  /// Whether timestamps count from the start of the recording, not from the camera's power-on.
  bool is_zero_based = false;
  /// Whether decreasing timestamps are an error, rather than a reset of the camera's clock.
  bool requires_order = false;
  /// The interval, if the header states it.
  std::optional<int64_t> start;
  std::optional<int64_t> end;
};

Decoder open_aedat(const ByteSource& source);
/// `input` is positioned after the version line.
Decoder open_aedat4(ByteReader input);
Decoder open_dat(const ByteSource& source);
Decoder open_raw(const ByteSource& source);
Decoder open_nmnist(const ByteSource& source);
Decoder open_csv(const ByteSource& source);
Decoder open_npy(const ByteSource& source);
Decoder open_npz(const ByteSource& source);

/// Decodes fixed-size records to the end of `input`. `decode(record, event)` returns whether the
/// record is an event.
template <size_t kRecordSize, class Decode>
EventChunks decode_records(ByteReader input, Decode decode) {
  // Outside the coroutine's frame, and with a copy of its state, the loop runs in registers.
  const auto decode_block = [](std::string_view bytes, Decode& state, Event* output) {
    Decode local = state;
    size_t count = 0;
    for (size_t i = 0; i < bytes.size(); i += kRecordSize) count += local(&bytes[i], output[count]);
    state = local;
    return std::span(output, count);
  };
  std::vector<Event> chunk;
  while (true) {
    const std::string_view bytes = input.read_records(kRecordSize, kChunkSize);
    if (bytes.empty()) break;
    chunk.resize(bytes.size() / kRecordSize);
    co_yield decode_block(bytes, decode, chunk.data());
  }
}

/// Consumes the text lines that start with `marker`, up to `last_line`. Returns them in lower case.
std::string read_text_header(ByteReader& input, char marker, std::string_view last_line);

/// The integer that follows the first `key` in `text`.
std::optional<int64_t> find_integer(std::string_view text, std::string_view key);

/// Sets the decoder's size if both values are present. Throws InputError if it is out of range.
void set_sensor_size(Decoder& decoder, std::optional<int64_t> width, std::optional<int64_t> height);

/// Throws InputError unless both are from 1 to kMaxSensorSize.
void validate_sensor_size(int64_t width, int64_t height);

/// 0, or `first_timestamp` if that is a Unix time.
int64_t choose_origin(int64_t first_timestamp);

/// The part of a recording that a ReadOptions selects.
class Selection {
 public:
  /// Validates `options` against the size and origin of `bounds`.
  Selection(const EventStream& bounds, const ReadOptions& options);

  /// The subrange of sorted `events` within the time range.
  template <class T>
  std::span<T> select_times(std::span<T> events) const {
    return {std::ranges::lower_bound(events, start_, {}, &Event::t),
            std::ranges::lower_bound(events, end_, {}, &Event::t)};
  }
  /// Moves the events within the crop to the front, and returns them in the crop's coordinates.
  std::span<Event> apply_crop(std::span<Event> events) const;
  /// The size and interval of the selection, with no events.
  EventStream restrict_bounds(const EventStream& bounds) const;
  /// Throws InputError if the time range starts after a complete recording.
  void require_overlap(const EventStream& bounds) const;
  int64_t get_end() const { return end_; }

 private:
  int64_t start_;
  int64_t end_;
  std::optional<Region> crop_;
};

}  // namespace spikemotion::events
