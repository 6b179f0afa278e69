// Compiled once for each vector target, so the guard toggles.
#if defined(SPIKEMOTION_SNN_CPU_SQUARE_FIELDS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIKEMOTION_SNN_CPU_SQUARE_FIELDS_INL_H
#undef SPIKEMOTION_SNN_CPU_SQUARE_FIELDS_INL_H
#else
#define SPIKEMOTION_SNN_CPU_SQUARE_FIELDS_INL_H
#endif

#include "cpu/fields-inl.h"

HWY_BEFORE_NAMESPACE();
namespace spikemotion::HWY_NAMESPACE {

/// The sorted strips of all tiles in an input row of one plane.
template <size_t kWidth>
struct DenseStrips : KeyRun<NarrowKeys> {
  /// A strip's keys are followed by one vector of spike counts.
  static constexpr size_t kStripSize = (kWidth + 1) * kLanes;

  static HWY_INLINE void build(const KeyPlanes<NarrowKeys>& planes, size_t tile_count,
                               uint32_t channels, uint32_t* strip) {
    const Words d;
    const uint32_t* taps[kWidth];
    for (size_t tap = 0; tap < kWidth; ++tap) taps[tap] = planes.at(0, 0, tap);
    for (size_t x = 0; x < tile_count * kLanes; x += kLanes, strip += kStripSize) {
      auto counts = hn::Zero(d);
      const auto load = [&](size_t tap) HWY_ATTR {
        const auto key = hn::LoadU(d, taps[tap] + x);
        counts = add_masked(hn::Lt(key, hn::Set(d, NarrowKeys::kEmpty)), counts, hn::Set(d, 1));
        return hn::Add(key, hn::Set(d, tap * channels));
      };
      sort_into<NarrowKeys, kMergeNetwork<kWidth, 1>>(load, {strip});
      hn::Store(counts, d, strip + kWidth * kLanes);
    }
  }

  /// Merges the tile's strips of kCount rows.
  template <size_t kCount>
  static HWY_INLINE void merge(const DenseStrips* rows, size_t tile, KeyBuffer<NarrowKeys> out) {
    KeyRun<NarrowKeys> strips[kCount];
    for (size_t i = 0; i < kCount; ++i) strips[i] = rows[i].get_strip(tile);
    sort_into<NarrowKeys, kMergeNetwork<kCount, kWidth>>(
        [&](size_t i) HWY_ATTR { return strips[i / kWidth].load(i % kWidth); }, out);
  }

  HWY_INLINE KeyRun<NarrowKeys> get_strip(size_t tile) const {
    return {keys + tile * kStripSize, synapse_offset};
  }
  HWY_INLINE auto count_spikes(size_t tile) const {
    return hn::Load(Words(), keys + tile * kStripSize + kWidth * kLanes);
  }
};

/// A FieldSorter for a square 2D kernel at a vertical stride of 1, on dense input of one plane.
/// Empty keys are kept, so strips have a fixed length and a field needs only fixed merge networks.
/// Output rows are processed in pairs, which merge their shared strips once.
template <size_t kSide>
class SquareSorter {
 public:
  using Keys = NarrowKeys;
  using Key = Keys::Key;

  SquareSorter(const LayerPass& pass, Band band)
      : pass_(pass),
        band_rows_(band.rows),
        tile_count_(count_tiles<Keys>(pass)),
        planes_(pass),
        storage_(tile_count_ * (kSide * Strips::kStripSize + kSharedCount * kLanes)),
        merged_(storage_.data() + kSide * tile_count_ * Strips::kStripSize) {
    for (size_t dy = 0; dy < kSide; ++dy) {
      const Key synapse = dy * kSide * pass.layer.channels;
      rows_[dy] = {{storage_.data() + dy * tile_count_ * Strips::kStripSize, synapse}};
    }
  }

  HWY_NOINLINE bool start_row(int frame, int y) {
    const bool is_first = y == band_rows_.begin;
    if (is_first) load_row(frame, y);
    for (int row = is_first ? y : y + kSide - 1; row < y + int{kSide}; ++row) {
      Key* const oldest = storage_.data() + (rows_[0].keys - storage_.data());
      Strips::build(planes_, tile_count_, pass_.layer.channels, oldest);
      for (size_t dy = 0; dy + 1 < kSide; ++dy) rows_[dy].keys = rows_[dy + 1].keys;
      rows_[kSide - 1].keys = oldest;
      // One row ahead, since an unaligned load of recent stores fails store forwarding.
      if (row + 1 < pass_.input.shape.height) load_row(frame, row + 1);
    }
    is_lower_ = (y - band_rows_.begin) % 2 == 1;
    if (is_lower_) return true;
    for (size_t tile = 0; tile < tile_count_; ++tile) {
      Strips::template merge<kSide - 1>(rows_ + 1, tile, {merged_ + tile * kSharedCount * kLanes});
    }
    return true;
  }

  HWY_INLINE hn::Vec<Words> count_spikes(size_t tile) const {
    auto sum = rows_[0].count_spikes(tile);
    for (size_t dy = 1; dy < kSide; ++dy) sum = hn::Add(sum, rows_[dy].count_spikes(tile));
    return sum;
  }

  HWY_INLINE void sort_tile(size_t tile, Key* out) const {
    const KeyRun<Keys> shared{merged_ + tile * kSharedCount * kLanes,
                              is_lower_ ? -rows_[1].synapse_offset : 0};
    const KeyRun<Keys> exclusive = rows_[is_lower_ ? kSide - 1 : 0].get_strip(tile);
    const auto load = [&](size_t i) HWY_ATTR {
      return i < kSharedCount ? shared.load(i) : exclusive.load(i - kSharedCount);
    };
    sort_into<Keys, kMergeNetwork<1, kSharedCount, kSide>>(load, {out});
  }

 private:
  using Strips = DenseStrips<kSide>;
  /// The keys that both rows of a pair have in common.
  static constexpr size_t kSharedCount = (kSide - 1) * kSide;

  HWY_INLINE void load_row(int frame, int y) {
    planes_.load_row(pass_.input.row(frame * pass_.layer.stride.frames, y));
  }

  const LayerPass& pass_;
  IndexRange band_rows_;
  size_t tile_count_;
  KeyPlanes<Keys> planes_;
  AlignedVector<Key> storage_;
  /// The shared keys as (tile, rank, position), with the synapse indices of the upper row.
  Key* merged_;
  /// From the top of the kernel.
  Strips rows_[kSide];
  bool is_lower_ = false;
};

}  // namespace spikemotion::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
