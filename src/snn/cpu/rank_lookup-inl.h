// Compiled once for each vector target, so the guard toggles.
#if defined(SPIKEMOTION_SNN_CPU_RANK_LOOKUP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIKEMOTION_SNN_CPU_RANK_LOOKUP_INL_H
#undef SPIKEMOTION_SNN_CPU_RANK_LOOKUP_INL_H
#else
#define SPIKEMOTION_SNN_CPU_RANK_LOOKUP_INL_H
#endif

#include "cpu/keys.h"
#include "cpu/simd-inl.h"

// Maps the rank of the spike that fires a neuron to its time or its decoded value, by permuting a
// table for each position. A gather is several times slower.
HWY_BEFORE_NAMESPACE();
namespace spikemotion::HWY_NAMESPACE {

/// Converts narrow keys to min((ticks - origin) * scale, 1). Only the product is rounded, as when a
/// time is decoded.
struct KeyDecoder {
  static KeyDecoder make_time_decoder() { return {0, 1 / NarrowKeys::kTicks}; }
  static KeyDecoder make_value_decoder(float slope) {
    return {NarrowKeys::kTicks, -slope / NarrowKeys::kTicks};
  }

  HWY_INLINE hn::Vec<Words> operator()(hn::Vec<Words> keys) const {
    const Floats d;
    const auto ticks =
        hn::ConvertTo(d, hn::BitCast(Ints(), hn::ShiftRight<NarrowKeys::kSynapseBits>(keys)));
    const auto value = HWY_NATIVE_FMA
                           ? hn::MulAdd(ticks, hn::Set(d, scale), hn::Set(d, -origin * scale))
                           : hn::Mul(hn::Sub(ticks, hn::Set(d, origin)), hn::Set(d, scale));
    const auto one = hn::BitCast(Ints(), hn::Set(d, 1));
    return hn::BitCast(Words(), hn::Min(hn::BitCast(Ints(), value), one));
  }

  float origin;
  float scale;
};

/// Replaces each pair of kCount rows that lie kGap apart by get_low(first, second) and
/// get_high(first, second).
template <size_t kCount, size_t kGap, class GetLow, class GetHigh>
HWY_INLINE void shuffle_rows(hn::Vec<Words>* rows, GetLow get_low, GetHigh get_high) {
  SPIKEMOTION_UNROLL
  for (size_t i = 0; i < kCount / 2; ++i) {
    hn::Vec<Words>* const pair = rows + i / kGap * 2 * kGap + i % kGap;
    const auto first = pair[0];
    pair[0] = get_low(first, pair[kGap]);
    pair[kGap] = get_high(first, pair[kGap]);
  }
}

/// The even or the odd 128-bit blocks of `a` and then `b`.
template <bool kOdd>
struct ConcatenateBlocks {
  template <class V>
  HWY_INLINE V operator()(V a, V b) const {
#if HWY_TARGET <= HWY_AVX3
    return {_mm512_shuffle_i32x4(a.raw, b.raw, kOdd ? 0xdd : 0x88)};
#else
    return kOdd ? hn::ConcatUpperUpper(Words(), b, a) : hn::ConcatLowerLower(Words(), b, a);
#endif
  }
};

/// Decodes at least `rank_count` ranks of (rank, position) keys, and at most kRanks, and stores
/// them as a square block of (position, rank). The other ranks of the block are unspecified.
template <size_t kRanks = kLanes>
HWY_INLINE void transpose_block(const uint32_t* keys, size_t rank_count, KeyDecoder decoder,
                                uint32_t* block) {
  if constexpr (kRanks > 4) {
    if (rank_count <= kRanks - 4)
      return transpose_block<kRanks - 4>(keys, rank_count, decoder, block);
  }
  const auto lower = [](auto a, auto b) HWY_ATTR { return hn::InterleaveLower(Words(), a, b); };
  const auto upper = [](auto a, auto b) HWY_ATTR { return hn::InterleaveUpper(Words(), a, b); };
  hn::Vec<Words> rows[kLanes];
  SPIKEMOTION_UNROLL
  for (size_t i = 0; i < kRanks; ++i) rows[i] = decoder(hn::Load(Words(), keys + i * kLanes));
  shuffle_rows<kRanks, 2>(rows, lower, upper);
  shuffle_rows<kRanks, 1>(rows, lower, upper);
  SPIKEMOTION_UNROLL
  for (size_t i = kRanks; i < kLanes; ++i) rows[i] = rows[i % 4];
  if constexpr (kLanes > 4) {
    shuffle_rows<kLanes, 4>(rows, ConcatenateBlocks<false>(), ConcatenateBlocks<true>());
  }
  if constexpr (kLanes > 8) {
    shuffle_rows<kLanes, 8>(rows, ConcatenateBlocks<false>(), ConcatenateBlocks<true>());
  }
  SPIKEMOTION_UNROLL
  for (size_t i = 0; i < kLanes; ++i) hn::Store(rows[i], Words(), block + i * kLanes);
}

/// Decodes the first `rank_count` ranks into tables of (block of kLanes ranks, position, rank).
HWY_NOINLINE inline void build_tables(const uint32_t* keys, size_t rank_count, KeyDecoder decoder,
                                      uint32_t* tables) {
  for (size_t first = 0; first < rank_count; first += kLanes) {
    transpose_block(keys + first * kLanes, rank_count - first, decoder, tables + first * kLanes);
  }
}

HWY_INLINE hn::Vec<Words> select_by_sign(hn::Vec<Ints> signs, hn::Vec<Words> if_negative,
                                         hn::Vec<Words> otherwise) {
  return hn::BitCast(Words(), hn::IfNegativeThenElse(signs, hn::BitCast(Ints(), if_negative),
                                                     hn::BitCast(Ints(), otherwise)));
}

/// table[rank % kRanks] for each lane.
template <size_t kRanks>
HWY_INLINE hn::Vec<Words> permute_table(const uint32_t* table, hn::Vec<Ints> rank) {
  if constexpr (kRanks == kLanes) {
    const auto entries = hn::Load(Words(), table);
#if HWY_TARGET <= HWY_AVX2
    // These instructions ignore the high bits.
    return hn::TableLookupLanes(entries, decltype(hn::IndicesFromVec(Words(), rank)){rank.raw});
#else
    const auto lanes = hn::IndicesFromVec(Words(), hn::And(rank, hn::Set(Ints(), kLanes - 1)));
    return hn::TableLookupLanes(entries, lanes);
#endif
#if HWY_TARGET <= HWY_AVX3
  } else if constexpr (kRanks == 2 * kLanes) {
    // Highway 1.0 has no lookup in two vectors.
    return {_mm512_permutex2var_epi32(hn::Load(Words(), table).raw, rank.raw,
                                      hn::Load(Words(), table + kLanes * kLanes).raw)};
#endif
  } else {
    constexpr size_t kHalf = kRanks / 2;
    return select_by_sign(hn::ShiftLeft<31 - std::countr_zero(kHalf)>(rank),
                          permute_table<kHalf>(table + kHalf * kLanes, rank),
                          permute_table<kHalf>(table, rank));
  }
}

/// The most ranks that are looked up with no loop.
inline constexpr size_t kUnrolledRanks = 4 * kLanes;

/// Reads build_tables() of at most kMaxRanks ranks.
template <size_t kMaxRanks>
struct TableLookup {
  HWY_INLINE hn::Vec<Floats> operator()(size_t position, hn::Vec<Ints> rank) const {
    const uint32_t* table = tables + position * kLanes;
    auto result = permute_table<std::min(kMaxRanks, kUnrolledRanks)>(table, rank);
    if constexpr (kMaxRanks > kUnrolledRanks) {
      for (size_t first = kUnrolledRanks; first < rank_count; first += 2 * kLanes) {
        result = select_by_sign(hn::Sub(rank, hn::Set(Ints(), first)), result,
                                permute_table<2 * kLanes>(table + first * kLanes, rank));
      }
    }
    return hn::BitCast(Floats(), result);
  }

  const uint32_t* tables;
  size_t rank_count;
};

/// Gathers times from wide keys, whose fields may be too long for tables.
struct GatherLookup {
  HWY_INLINE hn::Vec<Floats> operator()(size_t position, hn::Vec<Ints> rank) const {
    const auto* const high_halves = reinterpret_cast<const uint32_t*>(keys + position) + 1;
    const auto index =
        hn::ShiftLeft<std::countr_zero(kLanes)>(hn::Min(rank, hn::Set(Ints(), rank_count)));
    return hn::BitCast(Floats(), hn::Sub(hn::GatherIndex(Words(), high_halves, index),
                                         hn::Set(Words(), WideKeys::kBias)));
  }

  const WideKeys::Key* keys;
  size_t rank_count;
};

}  // namespace spikemotion::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
