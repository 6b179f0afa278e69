#include <array>
#include <bit>

#include "decoder.h"
#include "spikemotion/events/writer.h"

namespace spikemotion {
namespace events {
namespace {

constexpr uint32_t kTimeHighType = 8;
constexpr uint32_t kCoordinateMask = 0x7FF;
constexpr int kEvt2TimeLowBits = 6;

// The high bits of the time, unwrapped. Events before the first TIME_HIGH word have no time.
template <int kBits, int kShift>
struct TimeBase {
  int64_t value = 0;
  bool is_known = false;

  void update(uint32_t high_bits) {
    constexpr int64_t kPeriod = int64_t{1} << (kBits + kShift);
    const int64_t previous = value;
    value = (value & -kPeriod) + (int64_t{high_bits} << kShift);
    if (value < previous - kPeriod / 2) value += kPeriod;
    is_known = true;
  }
};

struct Evt2State {
  TimeBase<28, kEvt2TimeLowBits> time;

  bool operator()(const char* record, Event& event) {
    const auto word = load<uint32_t>(record);
    const uint32_t type = word >> 28;
    if (type == kTimeHighType) time.update(word & 0x0FFFFFFF);
    event.t = time.value + (word >> 22 & 0x3F);
    event.x = word >> 11 & kCoordinateMask;
    event.y = word & kCoordinateMask;
    event.p = type;
    return type <= 1 && time.is_known;
  }
};

struct Evt3State {
  enum WordType : uint8_t { kY = 0, kX = 2, kVectorBase, kVector12, kVector8, kTimeLow };
  static constexpr size_t kMaxEventsPerWord = 12;

  TimeBase<12, 12> time;
  int64_t t = 0;
  uint32_t y = 0;
  uint32_t vector_x = 0;
  uint32_t vector_polarity = 0;
};

std::span<Event> decode_evt3_block(std::string_view bytes, Evt3State& saved_state, Event* output) {
  Evt3State state = saved_state;
  Event* next = output;
  const auto store_event = [&](uint32_t x, uint32_t polarity) {
    next->t = state.t;
    next->x = x;
    next->y = state.y;
    next->p = polarity;
  };
  for (size_t i = 0; i < bytes.size(); i += 2) {
    const uint32_t word = load<uint16_t>(&bytes[i]);
    const uint32_t type = word >> 12;
    const uint32_t payload = word & 0xFFF;
    // X, Y and vector base words alternate unpredictably, so they are decoded without branches.
    const auto select_if = [&](uint32_t expected_type, uint32_t value, uint32_t otherwise) {
      return otherwise ^ ((value ^ otherwise) & -static_cast<uint32_t>(type == expected_type));
    };
    state.y = select_if(Evt3State::kY, payload & kCoordinateMask, state.y);
    store_event(payload & kCoordinateMask, payload >> 11);
    next += type == Evt3State::kX;
    if (type <= Evt3State::kX) [[likely]]
      continue;

    if (type == Evt3State::kVectorBase) {
      state.vector_x = payload & kCoordinateMask;
      state.vector_polarity = payload >> 11;
    } else if (type == Evt3State::kVector12 || type == Evt3State::kVector8) {
      const int bit_count = type == Evt3State::kVector12 ? 12 : 8;
      for (uint32_t bits = payload & ((1U << bit_count) - 1); bits != 0; bits &= bits - 1, ++next) {
        store_event(state.vector_x + std::countr_zero(bits), state.vector_polarity);
      }
      state.vector_x += bit_count;
    } else if (type == Evt3State::kTimeLow) {
      state.t = state.time.value + payload;
    } else if (type == kTimeHighType) {
      if (!state.time.is_known) next = output;
      const int64_t previous = state.time.value;
      state.time.update(payload);
      // Cameras repeat this word, which must not clear the low bits.
      if (state.time.value != previous) state.t = state.time.value;
    }
  }
  saved_state = state;
  return {output, state.time.is_known ? next : output};
}

EventChunks decode_evt3(ByteReader input) {
  constexpr size_t kWordCount = kChunkSize / 2;
  std::vector<Event> chunk(kWordCount * Evt3State::kMaxEventsPerWord);
  Evt3State state;
  while (true) {
    const std::string_view bytes = input.read_records(2, kWordCount);
    if (bytes.empty()) break;
    co_yield decode_evt3_block(bytes, state, chunk.data());
  }
}

struct DatRecord {
  bool operator()(const char* record, Event& event) const {
    const auto address = load<uint32_t>(record + 4);
    event = {load<uint32_t>(record), static_cast<uint16_t>(address & 0x3FFF),
             static_cast<uint16_t>(address >> 14 & 0x3FFF), address >> 28 != 0};
    return true;
  }
};

void parse_sensor_size(std::string_view header, Decoder& decoder) {
  // Old recordings name only the plugin, and with it the sensor. Later statements take precedence.
  if (header.contains("plugin_gen3")) set_sensor_size(decoder, 640, 480);
  if (header.contains("plugin_gen4") || header.contains("plugin_imx636")) {
    set_sensor_size(decoder, 1280, 720);
  }
  if (header.contains("plugin_genx320")) set_sensor_size(decoder, 320, 320);
  if (const size_t position = header.find("% geometry"); position != std::string_view::npos) {
    const std::string_view geometry = header.substr(position);
    set_sensor_size(decoder, find_integer(geometry, "geometry"), find_integer(geometry, "x"));
  }
  set_sensor_size(decoder, find_integer(header, "% width"), find_integer(header, "% height"));
  set_sensor_size(decoder, find_integer(header, ";width="), find_integer(header, ";height="));
}

}  // namespace

Decoder open_raw(const ByteSource& source) {
  ByteReader input(source.open(0));
  const std::string header = read_text_header(input, '%', "% end");
  const bool is_evt3 = header.contains("% evt 3.0") || header.contains("% format evt3");
  const bool is_evt2 = header.contains("% evt 2.0") ||
                       (header.contains("% format evt2") && !header.contains("% format evt21"));
  if (!is_evt2 && !is_evt3) fail("expected a Prophesee header that states EVT 2.0 or EVT 3.0");
  Decoder decoder{is_evt3 ? decode_evt3(std::move(input))
                          : decode_records<4>(std::move(input), Evt2State())};
  parse_sensor_size(header, decoder);
  const int64_t start = find_integer(header, "% spikemotion_start_us").value_or(-1);
  const int64_t end = find_integer(header, "% spikemotion_end_us").value_or(-1);
  if (start >= 0 && start <= end && end <= kMaxTimestamp) {
    decoder.is_zero_based = true;
    decoder.start = start;
    decoder.end = end;
  }
  return decoder;
}

Decoder open_dat(const ByteSource& source) {
  ByteReader input(source.open(0));
  const std::string header = read_text_header(input, '%', "% end");
  const int64_t version = find_integer(header, "% version").value_or(0);
  if (version != 2) fail("expected a Prophesee DAT header of version 2, got version {}", version);
  const auto [type, size] = load<std::array<uint8_t, 2>>(input.read(2).data());
  if ((type != 0 && type != 12) || size != 8) {
    fail("expected DAT events of type 0 or 12 and 8 bytes, got type {} and {} bytes", type, size);
  }
  Decoder decoder{.chunks = decode_records<8>(std::move(input), DatRecord()),
                  .timestamp_period = int64_t{1} << 32,
                  .is_zero_based = true};
  parse_sensor_size(header, decoder);
  return decoder;
}

}  // namespace events

std::string encode_evt2(const EventStream& stream) {
  const int64_t start = stream.start - stream.origin;
  const int64_t end = stream.end - stream.origin;
  if (std::max(stream.width, stream.height) > 2048 || start < 0 || end > int64_t{1} << 34) {
    fail("EVT 2.0 holds at most 2048x2048 pixels and 0 to 2^34 us, got {}x{} and {} to {} us",
         stream.width, stream.height, start, end);
  }
  std::string bytes = std::format(
      "% evt 2.0\n% format EVT2;height={1};width={0}\n% geometry {0}x{1}\n"
      "% spikemotion_start_us {2}\n% spikemotion_end_us {3}\n% end\n",
      stream.width, stream.height, start, end);
  const auto append_word = [&](uint32_t word) {
    bytes.append_range(std::bit_cast<std::array<char, 4>>(word));
  };
  int64_t time_high = -1;
  for (const Event& event : stream.events) {
    const int64_t t = event.t - stream.origin;
    if (t >> events::kEvt2TimeLowBits != time_high) {
      time_high = t >> events::kEvt2TimeLowBits;
      append_word(events::kTimeHighType << 28 | time_high);
    }
    append_word(event.p << 28 | (t & 0x3F) << 22 | event.x << 11 | event.y);
  }
  return bytes;
}

}  // namespace spikemotion
