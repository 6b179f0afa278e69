#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

namespace spikemotion {

// A key has a time in its high bits and a synapse index in its low bits, so keys sort by (time,
// synapse). Keys from kEmpty up mean no spike; adding a synapse index to kEmpty cannot overflow.

/// 24 bits of fixed-point time and 8 of synapse index. A vector holds twice as many as of WideKeys.
struct NarrowKeys {
  using Key = uint32_t;
  static constexpr int kSynapseBits = 8;
  static constexpr int kMaxSynapses = 1 << kSynapseBits;
  static constexpr Key kEmpty = 0xffffff00;
  static constexpr float kTicks = 0x1p24F;

  static Key encode_time(float time) {
    return static_cast<Key>(static_cast<int32_t>(time * kTicks)) << kSynapseBits;
  }
  static uint8_t get_synapse(Key key) { return static_cast<uint8_t>(key); }
  static float get_time(Key key) {
    return static_cast<float>(static_cast<int32_t>(key >> kSynapseBits)) / kTicks;
  }

  /// 1 if a key cannot hold `time` exactly, else 0, as for every output of latency_code(). Floats
  /// from 0.5 to 1 are one tick apart, so 1 - time is exact only for a multiple of a tick.
  static int is_inexact(float time) {
    return static_cast<int>(1 - (1 - time) != time) | static_cast<int>(time >= 1 - 1 / kTicks);
  }
};

/// The 32 bits of any time and 32 of synapse index.
struct WideKeys {
  using Key = uint64_t;
  static constexpr int kSynapseBits = 32;
  /// Keys may be compared as doubles. The bias keeps them out of the subnormal range, which a
  /// process may flush to zero.
  static constexpr uint32_t kBias = 1 << 20;
  static constexpr Key kEmpty = Key{std::bit_cast<uint32_t>(2.0F) + kBias} << kSynapseBits;

  static Key encode_time(float time) {
    return Key{std::bit_cast<uint32_t>(std::abs(time)) + kBias} << kSynapseBits;
  }
  static uint32_t get_synapse(Key key) { return static_cast<uint32_t>(key); }
  static float get_time(Key key) {
    return std::bit_cast<float>(static_cast<uint32_t>(key >> kSynapseBits) - kBias);
  }
};

}  // namespace spikemotion
