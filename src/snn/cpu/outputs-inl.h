// Compiled once for each vector target, so the guard toggles.
#if defined(SPIKEMOTION_SNN_CPU_OUTPUTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIKEMOTION_SNN_CPU_OUTPUTS_INL_H
#undef SPIKEMOTION_SNN_CPU_OUTPUTS_INL_H
#else
#define SPIKEMOTION_SNN_CPU_OUTPUTS_INL_H
#endif

#include <algorithm>
#include <span>
#include <vector>

#include "cpu/kernels.h"
#include "cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace spikemotion::HWY_NAMESPACE {

/// Receives the output spikes of a band, in row-major order. One virtual call a tile avoids
/// instantiating each neuron kernel for each kind of output.
class BandOutput {
 public:
  virtual ~BandOutput() = default;

  /// `times` is (position, padded filter), with kNoSpike for a silent neuron. Only the positions of
  /// `active_mask` are read.
  virtual void add_times(TileOrigin origin, uint32_t active_mask, const float* times) = 0;
  virtual void add_spikes(int row, std::span<const Spike> spikes) = 0;
};

/// Lists every spike.
class SpikeListOutput final : public BandOutput {
 public:
  SpikeListOutput(const LayerPass& pass, cpu::BandSpikes& result)
      : filter_count_(pass.output.channels), pitch_(pass.padded_filter_count), result_(result) {
    result.row_starts.clear();
    result.count = 0;
  }

  HWY_NOINLINE void add_times(TileOrigin origin, uint32_t active_mask,
                              const float* times) override {
    const Words d;
    const size_t filter_count = filter_count_;
    Spike* end = start_writing(origin.row);
    for (; active_mask != 0; active_mask &= active_mask - 1) {
      const size_t position = std::countr_zero(active_mask);
      const float* const row = times + position * pitch_;
      for (size_t filter = 0; filter < filter_count; filter += kLanes) {
        const auto time = hn::Load(Floats(), row + filter);
        const auto fired = hn::Lt(time, hn::Set(Floats(), kNoSpike));
        if (hn::AllFalse(Floats(), fired)) continue;
        const auto first = hn::Set(d, pack_address(origin.x + position, filter));
        end = write_spikes(fired, hn::Add(first, hn::ShiftLeft<16>(hn::Iota(d, 0))), time, end);
      }
    }
    result_.count = end - result_.events.data();
  }

  void add_spikes(int row, std::span<const Spike> spikes) override {
    std::ranges::copy(spikes, start_writing(row));
    result_.count += spikes.size();
  }

  /// Ends the rows before `row`.
  void advance_to_row(int row) { result_.row_starts.resize(row + 1, result_.count); }

 private:
  /// Reserves capacity for one tile.
  HWY_NOINLINE Spike* start_writing(int row) {
    advance_to_row(row);
    const size_t capacity = result_.count + pitch_ * kLanes;
    if (result_.events.size() < capacity) result_.events.resize(capacity + pitch_ * kLanes);
    return result_.events.data() + result_.count;
  }

  size_t filter_count_;
  size_t pitch_;
  cpu::BandSpikes& result_;
};

/// Accumulates spikes into an array of (cell row, cell column, padded filter).
class PoolingOutput : public BandOutput {
 protected:
  PoolingOutput(const LayerPass& pass, Band band)
      : filter_count_(pass.output.channels),
        pitch_(pass.padded_filter_count),
        rows_(band.count_rows()),
        columns_(pass.output.width) {}

  /// Replaces each accumulator by combine(accumulator, time), and returns the spike count.
  template <class Combine>
  HWY_INLINE size_t accumulate(TileOrigin origin, uint32_t active_mask, const float* times,
                               const Combine& combine) {
    const size_t filter_count = filter_count_;
    size_t count = 0;
    for (; active_mask != 0; active_mask &= active_mask - 1) {
      const size_t position = std::countr_zero(active_mask);
      const float* const row = times + position * pitch_;
      float* const cell = get_cell(origin.row, origin.x + position);
      for (size_t filter = 0; filter < filter_count; filter += kLanes) {
        const auto time = hn::Load(Floats(), row + filter);
        hn::Store(combine(hn::Load(Floats(), cell + filter), time), Floats(), cell + filter);
        count += hn::CountTrue(Floats(), hn::Lt(time, hn::Set(Floats(), kNoSpike)));
      }
    }
    return count;
  }

  float* get_cell(int row, size_t x) const { return rows_[row] + columns_[x]; }

  size_t filter_count_;
  size_t pitch_;
  /// The row of cells for each row of the band, and the offset in it for each x.
  std::vector<float*> rows_;
  std::vector<size_t> columns_;
  uint64_t spike_count_ = 0;
};

/// Keeps the earliest time of each filter in each pooling window.
class MinPoolingOutput final : public PoolingOutput {
 public:
  /// `band` must begin at a window, and its frames must lie in one.
  MinPoolingOutput(const LayerPass& pass, Band band, Extent window)
      : PoolingOutput(pass, band),
        shape_(pooled_shape({1, band.rows.size(), pass.output.width, static_cast<int>(pitch_)},
                            window)),
        times_(shape_.size(), kNoSpike) {
    for (int i = 0; i < band.count_rows(); ++i) {
      rows_[i] = get_window(i % band.rows.size() / window.height, 0);
    }
    for (int x = 0; x < pass.output.width; ++x) columns_[x] = x / window.width * pitch_;
  }

  void add_times(TileOrigin origin, uint32_t active_mask, const float* times) override {
    spike_count_ += accumulate(origin, active_mask, times, [](auto earliest, auto time) HWY_ATTR {
      return hn::Min(earliest, time);
    });
  }

  void add_spikes(int row, std::span<const Spike> spikes) override {
    for (const Spike spike : spikes) {
      float& earliest = get_cell(row, spike.x)[spike.channel];
      earliest = std::min(earliest, spike.time);
    }
    spike_count_ += spikes.size();
  }

  /// Passes the windows to `output` as its positions. Returns the spike count before pooling.
  uint64_t write_to(BandOutput& output) {
    for (int y = 0; y < shape_.height; ++y) {
      for (int x = 0; x < shape_.width; x += kLanes) {
        const size_t width = std::min<size_t>(kLanes, shape_.width - x);
        output.add_times({y, x}, (1U << width) - 1, get_window(y, x));
      }
    }
    return spike_count_;
  }

 private:
  float* get_window(size_t y, size_t x) { return &times_[(y * shape_.width + x) * pitch_]; }

  Shape shape_;
  AlignedVector<float> times_;
};

struct DecodedSpikes {
  hn::Mask<Floats> fired;
  hn::Vec<Floats> values;
};

/// Decodes each time as min((1 - time) * slope, 1) and adds it to its cell.
class SumPoolingOutput final : public PoolingOutput {
 public:
  SumPoolingOutput(const LayerPass& pass, Band band, float target_time, Extent cells,
                   BandSums& result)
      : PoolingOutput(pass, band), slope_(1 / (1 - target_time)) {
    const size_t height = band.rows.size();
    for (size_t i = 0; i < height; ++i) {
      const int cell = get_cell_index(band.rows.begin + i, pass.output.height, cells.height);
      rows_[i] = &result.sums[(cell - result.cell_rows.begin) * pitch_ * cells.width];
    }
    for (size_t i = height; i < rows_.size(); ++i) rows_[i] = rows_[i - height];
    for (int x = 0; x < pass.output.width; ++x) {
      columns_[x] = get_cell_index(x, pass.output.width, cells.width) * pitch_;
    }
  }

  void add_times(TileOrigin origin, uint32_t active_mask, const float* times) override {
    const auto one = hn::Set(Floats(), 1);
    const auto slope = hn::Set(Floats(), slope_);
    spike_count_ += accumulate(origin, active_mask, times, [&](auto sum, auto time) HWY_ATTR {
      return hn::Add(sum, hn::Clamp(hn::Mul(hn::Sub(one, time), slope), hn::Zero(Floats()), one));
    });
  }

  void add_spikes(int row, std::span<const Spike> spikes) override {
    for (const Spike spike : spikes) {
      get_cell(row, spike.x)[spike.channel] += std::min((1 - spike.time) * slope_, 1.0F);
    }
    spike_count_ += spikes.size();
  }

  /// Adds the DecodedSpikes of decode(position, first filter), with no intermediate array.
  template <class Decode>
  HWY_INLINE void add_decoded(TileOrigin origin, IndexRange positions, const Decode& decode) {
    for_each_group(filter_count_, [&]<size_t kVectors>(size_t filter) HWY_ATTR {
      add_group<kVectors>(origin, positions, filter, decode);
    });
  }

  float get_slope() const { return slope_; }
  uint64_t count_spikes() const {
    return spike_count_ + hn::GetLane(hn::SumOfLanes(Longs(), lane_spike_counts_));
  }

 private:
  using Longs = hn::ScalableTag<uint64_t>;

  /// The sums of a cell stay in registers while its positions are added.
  template <size_t kVectors, class Decode>
  HWY_NOINLINE void add_group(TileOrigin origin, IndexRange positions, size_t filter,
                              const Decode& decode_reference) {
    // A copy, which the stores cannot alias.
    const Decode decode = decode_reference;
    float* const row = rows_[origin.row] + filter;
    const size_t* const columns = columns_.data() + origin.x;
    size_t column = columns[positions.begin];
    hn::Vec<Floats> sums[kVectors];
    const auto load_sums = [&]() HWY_ATTR {
      SPIKEMOTION_UNROLL
      for (size_t v = 0; v < kVectors; ++v) sums[v] = hn::Load(Floats(), row + column + v * kLanes);
    };
    const auto store_sums = [&]() HWY_ATTR {
      SPIKEMOTION_UNROLL
      for (size_t v = 0; v < kVectors; ++v) hn::Store(sums[v], Floats(), row + column + v * kLanes);
    };
    auto counts = hn::Zero(Ints());
    load_sums();
    for (ptrdiff_t position = positions.begin; position < positions.end; ++position) {
      if (columns[position] != column) {
        store_sums();
        column = columns[position];
        load_sums();
      }
      SPIKEMOTION_UNROLL
      for (size_t v = 0; v < kVectors; ++v) {
        const DecodedSpikes spikes = decode(position, filter + v * kLanes);
        sums[v] = add_masked(spikes.fired, sums[v], spikes.values);
        counts = add_masked(hn::RebindMask(Ints(), spikes.fired), counts, hn::Set(Ints(), 1));
      }
    }
    store_sums();
    // Each count fits a byte.
    lane_spike_counts_ =
        hn::Add(lane_spike_counts_, hn::SumsOf8(hn::BitCast(hn::ScalableTag<uint8_t>(), counts)));
  }

  float slope_;
  /// Reduced once a band, since a reduction after each tile is slow.
  hn::Vec<Longs> lane_spike_counts_ = hn::Zero(Longs());
};

}  // namespace spikemotion::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
