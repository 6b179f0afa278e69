// Compiled once for each vector target, so the guard toggles.
#if defined(SPIKEMOTION_SNN_CPU_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIKEMOTION_SNN_CPU_SIMD_INL_H
#undef SPIKEMOTION_SNN_CPU_SIMD_INL_H
#else
#define SPIKEMOTION_SNN_CPU_SIMD_INL_H
#endif

#include "cpu/targets.h"

// After the choice of targets.
#include <hwy/highway.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "spikemotion/snn/spikes.h"

HWY_BEFORE_NAMESPACE();
namespace spikemotion::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Ints = hn::ScalableTag<int32_t>;
using Words = hn::ScalableTag<uint32_t>;
inline constexpr size_t kLanes = hn::MaxLanes(Floats());

/// A tile is one vector of adjacent output positions.
template <class Keys>
inline constexpr size_t kTileWidth = hn::MaxLanes(hn::ScalableTag<typename Keys::Key>());

struct TileOrigin {
  /// Indexes the rows of a band, through all its frames.
  int row = 0;
  int x = 0;
};

/// The sorted receptive fields of a tile. A spike's rank is its index in a sorted field.
template <class Keys>
struct Tile {
  /// (rank, position). Past the end of a field, keys still hold a valid synapse index.
  const typename Keys::Key* keys = nullptr;
  TileOrigin origin;
  /// A bit for each position that has enough spikes to fire.
  uint32_t active_mask = 0;
  size_t max_spike_count = 0;
  alignas(sizeof(hn::Vec<Words>)) uint32_t spike_counts[kLanes] = {};
};

/// Forces GCC to compute `v` here. It otherwise sinks the computation and spills its operands.
template <class V>
HWY_INLINE V pin_to_register(V v) {
#if HWY_TARGET <= HWY_AVX2
  asm("" : "+v"(v.raw));
#endif
  return v;
}

/// Only AVX-512 can mask an addition. Elsewhere a blend would lengthen the dependency chain.
template <class V>
HWY_INLINE V add_masked(hn::Mask<hn::DFromV<V>> mask, V sums, V values) {
  return HWY_TARGET <= HWY_AVX3 ? hn::IfThenElse(mask, hn::Add(sums, values), sums)
                                : hn::Add(sums, hn::IfThenElseZero(mask, values));
}

template <class D>
HWY_INLINE uint64_t get_mask_bits(D d, hn::Mask<D> mask) {
  uint64_t bits = 0;
  hn::StoreMaskBits(d, mask, reinterpret_cast<uint8_t*>(&bits));
  return bits;
}

static_assert(sizeof(Spike) == 8 && std::endian::native == std::endian::little);

/// The first 32 bits of a Spike.
inline uint32_t pack_address(uint32_t x, uint32_t channel) { return x | channel << 16; }

/// Writes the lanes that fired as spikes and returns their end. `out` needs capacity for kLanes.
HWY_INLINE Spike* write_spikes(hn::Mask<Floats> fired, hn::Vec<Words> addresses,
                               hn::Vec<Floats> times, Spike* out) {
  const Words d;
  const auto mask = hn::RebindMask(d, fired);
  const auto time_bits = hn::BitCast(d, times);
#if HWY_TARGET <= HWY_AVX3
  hn::StoreInterleaved2(hn::Compress(addresses, mask), hn::Compress(time_bits, mask), d,
                        reinterpret_cast<uint32_t*>(out));
  return out + hn::CountTrue(d, mask);
#else
  // Without an instruction for it, Highway 1.0 copies a table at each Compress().
  uint32_t words[2 * kLanes];
  hn::StoreInterleaved2(addresses, time_bits, d, words);
  const uint64_t mask_bits = get_mask_bits(d, mask);
  SPIKEMOTION_UNROLL
  for (size_t lane = 0; lane < kLanes; ++lane) {
    std::memcpy(static_cast<void*>(out), words + 2 * lane, sizeof(Spike));
    out += mask_bits >> lane & 1;
  }
  return out;
#endif
}

/// Writes a spike for filter `first_filter + i` for each bit i of `mask`, and returns their end.
HWY_INLINE Spike* write_winners(uint64_t mask, size_t x, size_t first_filter, float time,
                                Spike* out) {
  for (; mask != 0; mask &= mask - 1) {
    *out++ = {static_cast<uint16_t>(x),
              static_cast<uint16_t>(first_filter + std::countr_zero(mask)), time};
  }
  return out;
}

/// Calls body<vector count>(first filter) on groups of filters that fit the registers.
template <class Body>
HWY_INLINE void for_each_group(size_t filter_count, const Body& body) {
  size_t filter = 0;
  for (; filter + 3 * kLanes < filter_count; filter += 4 * kLanes) {
    body.template operator()<4>(filter);
  }
  for (; filter < filter_count; filter += kLanes) body.template operator()<1>(filter);
}

}  // namespace spikemotion::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
