#include <bit>

#include "decoder.h"
#include "spikemotion/core/text.h"

namespace spikemotion::events {
namespace {

constexpr int kDvs128Size = 128;

struct Dvs128Record {
  bool operator()(const char* record, Event& event) const {
    const uint32_t address = std::byteswap(load<uint32_t>(record));
    event = {std::byteswap(load<uint32_t>(record + 4)), static_cast<uint16_t>(address >> 1 & 0x7F),
             // Stray high bits give a y outside the sensor, which EventReader reports.
             static_cast<uint16_t>(address >> 16 != 0 ? kDvs128Size : address >> 8 & 0x7F),
             static_cast<uint8_t>(address & 1)};
    // Bit 15 marks an external trigger.
    return (address & 0x8000) == 0;
  }
};

Decoder open_aedat2(ByteReader input) {
  const std::string header = read_text_header(input, '#', "#End Of ASCII Header");
  if (const size_t position = header.find("aechip:"); position != std::string::npos) {
    const std::string chip =
        header.substr(position, header.find_first_of("\r\n", position) - position);
    if (!chip.contains("dvs128") && !chip.contains("tmpdiff128")) {
      fail("expected AEDAT 2.0 from a DVS128, got {}; convert it to AEDAT 4",
           escape_unprintable(chip.substr(0, 100)));
    }
  }
  return {decode_records<8>(std::move(input), Dvs128Record()), kDvs128Size, kDvs128Size,
          int64_t{1} << 32};
}

struct Aedat3PacketHeader {
  int16_t type;
  int16_t source;
  uint32_t event_size;
  uint32_t timestamp_offset;
  uint32_t timestamp_overflow;
  uint32_t capacity;
  uint32_t event_count;
  uint32_t valid_count;
};

EventChunks decode_aedat3(ByteReader input) {
  constexpr int16_t kPolarityType = 1;
  constexpr size_t kEventSize = 8;
  std::vector<Event> chunk;
  std::optional<int16_t> first_source;
  while (!input.peek(1).empty()) {
    const auto packet = load<Aedat3PacketHeader>(input.read(sizeof(Aedat3PacketHeader)).data());
    const bool is_polarity = packet.type == kPolarityType;
    if (packet.type < 0 || packet.event_count > packet.capacity ||
        packet.timestamp_overflow > 1 << 20 || (is_polarity && packet.event_size != kEventSize)) {
      throw CorruptDataError("corrupt AEDAT 3.1 packet header");
    }
    if (is_polarity && !first_source) first_source = packet.source;
    const uint32_t event_count =
        is_polarity && packet.source == first_source ? packet.event_count : 0;
    for (size_t remaining = event_count; remaining > 0;) {
      std::string_view bytes = input.read_records(kEventSize, std::min(remaining, kChunkSize));
      if (bytes.empty()) throw CorruptDataError("truncated within a packet");
      chunk.clear();
      for (; !bytes.empty(); bytes.remove_prefix(kEventSize), --remaining) {
        const auto data = load<uint32_t>(bytes.data());
        if ((data & 1) == 0) continue;
        chunk.push_back({int64_t{packet.timestamp_overflow} << 31 | load<uint32_t>(&bytes[4]),
                         static_cast<uint16_t>(data >> 17),
                         static_cast<uint16_t>(data >> 2 & 0x7FFF),
                         static_cast<uint8_t>(data >> 1 & 1)});
      }
      co_yield chunk;
    }
    input.skip(uint64_t{packet.capacity - event_count} * packet.event_size);
  }
}

Decoder open_aedat3(ByteReader input) {
  const std::string header = read_text_header(input, '#', "#!END-HEADER");
  if (!header.contains("#!end-header")) fail("truncated: the AEDAT 3.1 header has no #!END-HEADER");
  if (header.contains("#format:") && !header.contains("#format: raw")) {
    fail("expected AEDAT 3.1 with Format: RAW, got a compressed format");
  }
  Decoder decoder{decode_aedat3(std::move(input))};
  if (header.contains(": dvs128")) set_sensor_size(decoder, kDvs128Size, kDvs128Size);
  if (header.contains(": davis240")) set_sensor_size(decoder, 240, 180);
  if (header.contains(": davis346")) set_sensor_size(decoder, 346, 260);
  return decoder;
}

}  // namespace

Decoder open_aedat(const ByteSource& source) {
  ByteReader input(source.open(0));
  const std::string version(trim(input.peek_line()));
  input.consume(input.peek_line().size());
  if (version == "#!AER-DAT2.0") return open_aedat2(std::move(input));
  if (version == "#!AER-DAT3.1") return open_aedat3(std::move(input));
  if (version == "#!AER-DAT4.0") return open_aedat4(std::move(input));
  fail("expected #!AER-DAT2.0, 3.1 or 4.0 on line 1, got '{}'",
       escape_unprintable(version.substr(0, 16)));
}

}  // namespace spikemotion::events
