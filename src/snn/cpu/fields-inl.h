// Compiled once for each vector target, so the guard toggles.
#if defined(SPIKEMOTION_SNN_CPU_FIELDS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIKEMOTION_SNN_CPU_FIELDS_INL_H
#undef SPIKEMOTION_SNN_CPU_FIELDS_INL_H
#else
#define SPIKEMOTION_SNN_CPU_FIELDS_INL_H
#endif

#include <algorithm>
#include <span>
#include <vector>

#include "cpu/keys.h"
#include "cpu/sort-inl.h"
#include "layer_pass.h"

// Turns rows of input spikes into tiles of sorted receptive fields.
HWY_BEFORE_NAMESPACE();
namespace spikemotion::HWY_NAMESPACE {

HWY_INLINE hn::Vec<Words> encode_narrow_keys(hn::Vec<Floats> times) {
#if HWY_TARGET <= HWY_AVX3
  // Highway 1.0 converts only to signed integers, and spends four instructions on overflow.
  return {_mm512_cvttps_epu32(hn::Mul(times, hn::Set(Floats(), 0x1p32F)).raw)};
#else
  const auto ticks = hn::ConvertTo(Ints(), hn::Mul(times, hn::Set(Floats(), NarrowKeys::kTicks)));
  return hn::ShiftLeft<NarrowKeys::kSynapseBits>(hn::BitCast(Words(), ticks));
#endif
}

/// One input row as arrays of keys. Plane p holds the p-th spike of each pixel.
template <class Keys>
class KeyPlanes {
 public:
  using Key = typename Keys::Key;

  HWY_NOINLINE explicit KeyPlanes(const LayerPass& pass) : columns_(pass.input.shape.width) {
    // Columns one stride apart are adjacent, so that a kernel tap is one load at any stride.
    const uint32_t width = columns_.size();
    const uint32_t stride = std::min<uint32_t>(pass.layer.stride.width, width);
    if (stride == 1 && width >= kLanes) full_row_size_ = width;
    const uint32_t phase_size = (width + stride - 1) / stride;
    for (uint32_t phase = 0; phase < stride; ++phase) {
      for (uint32_t x = phase, i = phase * phase_size; x < width; x += stride) columns_[x] = i++;
    }
    plane_size_ = phase_size * stride + kMaxLanes;
    keys_.resize(plane_size_, Keys::kEmpty);
  }

  /// Returns the number of planes in use, at least 1.
  HWY_INLINE size_t load_row(std::span<const Spike> spikes) {
    if constexpr (std::is_same_v<Keys, NarrowKeys>) {
      if (spikes.size() == full_row_size_ && copy_full_row(spikes)) return 1;
    }
    return scatter_row(spikes);
  }

  /// The keys under column `tap` of the kernel, for the output positions from `x` on.
  const Key* at(size_t plane, size_t x, size_t tap) const {
    return keys_.data() + plane * plane_size_ + x + columns_[tap];
  }

 private:
  /// Returns false unless each pixel has one spike. The last vector overlaps the previous one.
  HWY_INLINE bool copy_full_row(std::span<const Spike> spikes) {
    const Words d;
    const auto* const words = reinterpret_cast<const uint32_t*>(spikes.data());
    Key* const keys = keys_.data();
    auto mismatch = hn::Zero(d);
    const auto copy_vector = [&](size_t x) HWY_ATTR {
      hn::Vec<Words> address;
      hn::Vec<Words> time;
      hn::LoadInterleaved2(d, words + 2 * x, address, time);
      const auto key = encode_narrow_keys(hn::BitCast(Floats(), time));
      hn::StoreU(hn::Add(key, hn::ShiftRight<16>(address)), d, keys + x);
      mismatch = hn::Or(mismatch, hn::Xor(address, hn::Add(hn::Iota(d, 0), hn::Set(d, x))));
    };
    for (size_t x = 0; x + kLanes < spikes.size(); x += kLanes) copy_vector(x);
    copy_vector(spikes.size() - kLanes);
    return hn::AllTrue(d, hn::Eq(hn::ShiftLeft<16>(mismatch), hn::Zero(d)));
  }

  HWY_NOINLINE size_t scatter_row(std::span<const Spike> spikes) {
    const size_t plane_size = plane_size_;
    const uint32_t* columns = columns_.data();
    Key* keys = keys_.data();
    std::fill_n(keys, plane_size, Keys::kEmpty);
    size_t used_size = plane_size;
    size_t plane_offset = 0;
    int previous_x = -1;
    for (const Spike& spike : spikes) {
      plane_offset = (plane_offset + plane_size) & -static_cast<size_t>(spike.x == previous_x);
      previous_x = spike.x;
      if (plane_offset == used_size) [[unlikely]] {
        used_size += plane_size;
        if (keys_.size() < used_size) keys_.resize(used_size);
        keys = keys_.data();
        std::fill_n(keys + plane_offset, plane_size, Keys::kEmpty);
      }
      keys[plane_offset + columns[spike.x]] = Keys::encode_time(spike.time) + spike.channel;
    }
    return used_size / plane_size;
  }

  /// The index of each x in a plane.
  std::vector<uint32_t> columns_;
  /// The spike count at which copy_full_row() is tried.
  size_t full_row_size_ = SIZE_MAX;
  size_t plane_size_ = 0;
  std::vector<Key> keys_;
};

/// Caches a Row for each input row that the kernel revisits within a band.
template <class Row>
class RowCache {
 public:
  RowCache(const LayerPass& pass, Band band)
      : layer_(pass.layer),
        input_(pass.input),
        // A 2D kernel never returns to a row that it has left.
        ring_size_(std::bit_ceil<size_t>(
            layer_.kernel.height +
            (layer_.kernel.frames == 1 ? 0 : (band.rows.size() - 1) * layer_.stride.height))),
        entries_(layer_.kernel.frames * ring_size_) {}

  /// Calls visit(row, first synapse) for each non-empty input row under output row `y`, after
  /// fill(spikes, row) on a cache miss.
  template <class Fill, class Visit>
  HWY_INLINE void visit_rows(int frame, int y, const Fill& fill, const Visit& visit) {
    const Extent kernel = layer_.kernel;
    const uint32_t row_synapses = kernel.width * layer_.channels;
    const size_t first_y = y * layer_.stride.height;
    const size_t slot_mask = ring_size_ - 1;
    for (int df = 0; df < kernel.frames; ++df) {
      const size_t input_frame = frame * layer_.stride.frames + df;
      Entry* const ring =
          &entries_[(kernel.frames == 1 ? 0 : input_frame % kernel.frames) * ring_size_];
      const uint32_t* starts = &input_.row_starts[input_frame * input_.shape.height + first_y];
      for (int dy = 0; dy < kernel.height; ++dy) {
        if (starts[dy] == starts[dy + 1]) continue;
        Entry& entry = ring[(first_y + dy) & slot_mask];
        if (entry.tag != starts[dy + 1]) fill(input_.row(input_frame, first_y + dy), entry.row);
        entry.tag = starts[dy + 1];
        visit(entry.row, (df * kernel.height + dy) * row_synapses);
      }
    }
  }

 private:
  struct Entry {
    /// The end index of the row's spikes, which identifies a non-empty row.
    uint32_t tag = 0;
    Row row;
  };

  const Layer& layer_;
  const Spikes& input_;
  size_t ring_size_;
  /// A ring buffer over frames and y.
  std::vector<Entry> entries_;
};

template <class Keys>
size_t count_tiles(const LayerPass& pass) {
  return hwy::DivCeil<size_t, size_t>(pass.output.width, kTileWidth<Keys>);
}

/// Sorts the receptive fields of any layer, one position in each lane. Each input row is first
/// split into strips: the part under one tile, sorted and without empty keys. A strip is reused by
/// all output rows whose kernels cover it.
template <class KeyFormat>
class FieldSorter {
 public:
  using Keys = KeyFormat;
  using Key = typename Keys::Key;
  using Tag = hn::ScalableTag<Key>;

  FieldSorter(const LayerPass& pass, Band band)
      : layer_(pass.layer),
        tile_count_(count_tiles<Keys>(pass)),
        rows_(pass, band),
        planes_(pass),
        vectors_(layer_.synapses() + kBlockSize),
        synapse_offsets_(vectors_.size()),
        empty_keys_(kWidth, Keys::kEmpty),
        strip_ranks_(layer_.kernel.frames * layer_.kernel.height + 1) {}

  /// Moves to an output row. Returns false if none of its fields has a spike.
  HWY_NOINLINE bool start_row(int frame, int y) {
    sources_.clear();
    size_t key_count = 0;
    rows_.visit_rows(
        frame, y, [this](auto spikes, Row& row) HWY_ATTR { build_strips(spikes, row); },
        [&](const Row& row, uint32_t synapse) {
          key_count += row.strip_starts.back();
          sources_.push_back({&row, synapse});
        });
    has_long_strips_ = key_count >= sources_.size() * tile_count_ * kLongStrip * kWidth;
    return !sources_.empty();
  }

  /// The spikes in each field of the tile.
  HWY_INLINE hn::Vec<Tag> count_spikes(size_t tile) const {
    auto sum = hn::Zero(Tag());
    for (const Source& source : sources_) {
      sum = hn::Add(sum, hn::Load(Tag(), source.row->spike_counts.data() + tile * kWidth));
    }
    return sum;
  }

  /// Writes the tile's keys as (rank, position), and up to kBlockSize ranks of padding.
  void sort_tile(size_t tile, Key* out) {
    if (has_long_strips_) return merge_strips(tile, out);
    size_t count = 0;
    for (const Source& source : sources_) {
      const size_t length = source.row->get_strip(tile).size() / kWidth;
      const Key* strip = source.row->get_strip(tile).data();
      const Key synapse = source.first_synapse;
      // Complete blocks, since a loop of exactly `length` iterations is mispredicted.
      size_t rank = 0;
      do {
        for (size_t i = 0; i < kBlockSize; ++i) {
          vectors_[count + rank + i] = strip + (rank + i) * kWidth;
        }
        std::fill_n(&synapse_offsets_[count + rank], kBlockSize, synapse);
        rank += kBlockSize;
      } while (rank < length);
      count += length;
    }
    sort_vectors(count, out);
  }

 private:
  static constexpr size_t kWidth = kTileWidth<Keys>;
  /// Vectors that are sorted in registers.
  static constexpr size_t kBlockSize = 8;
  /// Strips of this mean length are merged. Shorter ones are sorted again, with fewer branches.
  static constexpr size_t kLongStrip = 2 * kBlockSize;

  struct Row {
    std::span<const Key> get_strip(size_t tile) const {
      return {strips.data() + strip_starts[tile], strips.data() + strip_starts[tile + 1]};
    }

    AlignedVector<Key> strips;
    /// One offset for each tile, and the end of the last.
    std::vector<size_t> strip_starts;
    /// This row's spikes in each position's field.
    AlignedVector<Key> spike_counts;
  };

  /// A non-empty row under the kernel.
  struct Source {
    const Row* row;
    uint32_t first_synapse;
  };

  HWY_NOINLINE void merge_strips(size_t tile, Key* out) {
    for (size_t i = 0; i < sources_.size(); ++i) {
      strip_ranks_[i + 1] = strip_ranks_[i] + sources_[i].row->get_strip(tile).size() / kWidth;
    }
    const auto write_run = [&](size_t i, KeyBuffer<Keys> buffer) HWY_ATTR {
      const std::span<const Key> strip = sources_[i].row->get_strip(tile);
      KeyRun<Keys>{strip.data(), sources_[i].first_synapse}.copy_to(strip.size() / kWidth, buffer);
    };
    const auto get_start = [this](size_t i) { return strip_ranks_[i]; };
    merge_runs<Keys>(0, sources_.size(), get_start, write_run, {out});
  }

  /// Sorts the first `count` of vectors_, each plus its entry of synapse_offsets_.
  HWY_NOINLINE void sort_vectors(size_t count, Key* out) {
    const Key** vectors = vectors_.data();
    Key* offsets = synapse_offsets_.data();
    std::fill_n(vectors + count, kBlockSize, empty_keys_.data());
    std::fill_n(offsets + count, kBlockSize, 0);
    for (size_t first = 0; first < count; first += kBlockSize) {
      const auto load = [=](size_t i) HWY_ATTR {
        return hn::Add(hn::LoadU(Tag(), vectors[first + i]), hn::Set(Tag(), offsets[first + i]));
      };
      sort_into<Keys, kMergeNetwork<kBlockSize, 1>>(load, {out + first * kWidth});
    }
    merge_blocks<Keys, kBlockSize>(hwy::DivCeil(count, kBlockSize), out);
  }

  void build_strips(std::span<const Spike> spikes, Row& row) {
    const Tag d;
    const auto empty = hn::Set(d, Keys::kEmpty);
    const size_t plane_count = planes_.load_row(spikes);
    const size_t tap_count = layer_.kernel.width;
    const size_t channels = layer_.channels;
    const auto reserve_keys = [&](size_t count) {
      count += kBlockSize * kWidth;
      if (row.strips.size() < count) row.strips.resize(count);
    };
    // Later planes may belong to a single pixel, so their capacity grows tile by tile.
    reserve_keys(tile_count_ * tap_count * std::min<size_t>(plane_count, 2) * kWidth);
    row.strip_starts.resize(tile_count_ + 1);
    row.spike_counts.resize(tile_count_ * kWidth);
    for (size_t tile = 0; tile < tile_count_; ++tile) {
      size_t vector_count = 0;
      auto counts = hn::Zero(d);
      for (size_t plane = 0; plane < plane_count; ++plane) {
        for (size_t tap = 0; tap < tap_count; ++tap) {
          const Key* keys = vectors_[vector_count] = planes_.at(plane, tile * kWidth, tap);
          synapse_offsets_[vector_count] = tap * channels;
          const auto is_spike = hn::Lt(hn::LoadU(d, keys), empty);
          counts = hn::Sub(counts, hn::VecFromMask(d, is_spike));
          vector_count += hn::AllFalse(d, is_spike) ? 0 : 1;
        }
      }
      hn::Store(counts, d, row.spike_counts.data() + tile * kWidth);
      const size_t length = hn::GetLane(hn::MaxOfLanes(d, counts));
      reserve_keys(row.strip_starts[tile] + vector_count * kWidth);
      sort_vectors(vector_count, row.strips.data() + row.strip_starts[tile]);
      row.strip_starts[tile + 1] = row.strip_starts[tile] + length * kWidth;
    }
  }

  const Layer& layer_;
  size_t tile_count_;
  RowCache<Row> rows_;
  std::vector<Source> sources_;
  KeyPlanes<Keys> planes_;
  std::vector<const Key*> vectors_;
  std::vector<Key> synapse_offsets_;
  AlignedVector<Key> empty_keys_;
  bool has_long_strips_ = false;
  /// The first rank of each strip in merge_strips().
  std::vector<size_t> strip_ranks_;
};

/// Calls consumer.fire(tile) in row-major order for each tile of `band` in which a neuron can fire.
/// Returns the number of spikes in all fields, including those of skipped tiles.
template <class Sorter, class Consumer>
HWY_NOINLINE uint64_t sort_band(const LayerPass& pass, Band band, Consumer& consumer) {
  using Keys = typename Sorter::Keys;
  using Key = typename Keys::Key;
  constexpr size_t kWidth = kTileWidth<Keys>;
  const hn::ScalableTag<Key> d;
  Sorter sorter(pass, band);
  // Sorters and lookup tables access up to kMaxLanes ranks past the last.
  AlignedVector<Key> keys((pass.layer.synapses() + kMaxLanes) * kWidth);
  Tile<Keys> tile{.keys = keys.data()};
  uint64_t total = 0;
  for (int frame = band.frames.begin; frame < band.frames.end; ++frame) {
    for (int y = band.rows.begin; y < band.rows.end; ++y, ++tile.origin.row) {
      if (!sorter.start_row(frame, y)) continue;
      // With narrow keys, a row has at most 2^24 spikes in its fields.
      auto row_total = hn::Zero(d);
      for (int x = 0; x < pass.output.width; x += kWidth) {
        const auto is_inside = hn::FirstN(d, std::min<size_t>(kWidth, pass.output.width - x));
        const auto counts = hn::IfThenElseZero(is_inside, sorter.count_spikes(x / kWidth));
        row_total = hn::Add(row_total, counts);
        tile.active_mask = get_mask_bits(d, hn::Gt(counts, hn::Set(d, pass.min_spike_count - 1)));
        if (tile.active_mask == 0) continue;
        HWY_ALIGN Key stored[kWidth];
        hn::Store(counts, d, stored);
        std::copy_n(stored, kWidth, tile.spike_counts);
        tile.origin.x = x;
        tile.max_spike_count = hn::GetLane(hn::MaxOfLanes(d, counts));
        sorter.sort_tile(x / kWidth, keys.data());
        consumer.fire(tile);
      }
      total += hn::GetLane(hn::SumOfLanes(d, row_total));
    }
  }
  return total;
}

}  // namespace spikemotion::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
