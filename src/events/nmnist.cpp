#include <array>

#include "decoder.h"

namespace spikemotion::events {
namespace {

struct NmnistState {
  // A record with this y is no event: it advances the clock by 2^13 us.
  static constexpr uint8_t kOverflowY = 240;
  int64_t offset = 0;

  bool operator()(const char* record, Event& event) {
    const auto bytes = load<std::array<uint8_t, 5>>(record);
    if (bytes[1] == kOverflowY) offset += 1 << 13;
    event = {offset + ((bytes[2] & 0x7F) << 16 | bytes[3] << 8 | bytes[4]), bytes[0], bytes[1],
             bytes[2] >= 0x80};
    return bytes[1] != kOverflowY;
  }
};

}  // namespace

Decoder open_nmnist(const ByteSource& source) {
  // The format has no signature, so only the order of its timestamps tells it from other files.
  return {.chunks = decode_records<5>(ByteReader(source.open(0)), NmnistState()),
          .timestamp_period = 1 << 23,
          .is_zero_based = true,
          .requires_order = true};
}

}  // namespace spikemotion::events
