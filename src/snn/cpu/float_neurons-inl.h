// Compiled once for each vector target, so the guard toggles.
#if defined(SPIKEMOTION_SNN_CPU_FLOAT_NEURONS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIKEMOTION_SNN_CPU_FLOAT_NEURONS_INL_H
#undef SPIKEMOTION_SNN_CPU_FLOAT_NEURONS_INL_H
#else
#define SPIKEMOTION_SNN_CPU_FLOAT_NEURONS_INL_H
#endif

#include <algorithm>
#include <span>
#include <vector>

#include "cpu/keys.h"
#include "cpu/outputs-inl.h"

// Neurons with float potentials, for weights that are not quantized and for training.
HWY_BEFORE_NAMESPACE();
namespace spikemotion::HWY_NAMESPACE {

/// The sorted spikes of one receptive field.
struct SortedField {
  uint32_t get_offset(size_t rank) const { return offsets[rank * stride]; }
  float get_time(size_t rank) const { return times[rank * stride]; }

  /// Synapse index times FilterBank::pitch.
  const uint32_t* offsets;
  const float* times;
  size_t stride;
  size_t spike_count;
  /// No neuron can fire on fewer spikes. From 1 to spike_count.
  size_t min_spike_count;
};

/// kVectors vectors of filters at one position, in registers.
template <size_t kVectors>
struct FloatNeuronGroup {
  /// Integrates the first field.min_spike_count spikes.
  HWY_INLINE FloatNeuronGroup(const FilterBank& bank, size_t first_filter, const SortedField& field)
      : weights(bank.weights.data() + get_filter_offset(first_filter, bank.panel_size)) {
    SPIKEMOTION_UNROLL
    for (size_t v = 0; v < kVectors; ++v) {
      thresholds[v] = hn::Load(Floats(), bank.thresholds.data() + first_filter + v * kLanes);
      potentials[v] = hn::Load(Floats(), weights + field.get_offset(0) + v * kLanes);
    }
    for (size_t rank = 1; rank < field.min_spike_count; ++rank) add_spike(field.get_offset(rank));
  }

  HWY_INLINE void add_spike(uint32_t offset) {
    SPIKEMOTION_UNROLL
    for (size_t v = 0; v < kVectors; ++v) {
      potentials[v] = hn::Add(potentials[v], hn::Load(Floats(), weights + offset + v * kLanes));
    }
  }
  HWY_INLINE auto has_fired(size_t v) const { return hn::Ge(potentials[v], thresholds[v]); }
  HWY_INLINE bool has_any_fired() const {
    auto any = has_fired(0);
    SPIKEMOTION_UNROLL
    for (size_t v = 1; v < kVectors; ++v) any = hn::Or(any, has_fired(v));
    return !hn::AllFalse(Floats(), any);
  }

  const float* weights;
  hn::Vec<Floats> thresholds[kVectors];
  hn::Vec<Floats> potentials[kVectors];
};

/// Without inhibition: writes each filter's firing time, or kNoSpike.
HWY_NOINLINE inline void fire_all(const FilterBank& bank, const SortedField& field, float* out) {
  // The exit is mispredicted, so it is tested only after this many spikes.
  constexpr size_t kExitInterval = 8;
  for_each_group(bank.filter_count, [&]<size_t kVectors>(size_t first_filter) HWY_ATTR {
    FloatNeuronGroup<kVectors> group(bank, first_filter, field);
    hn::Vec<Floats> times[kVectors];
    SPIKEMOTION_UNROLL
    for (auto& time : times) time = hn::Set(Floats(), field.get_time(field.min_spike_count - 1));
    for (size_t rank = field.min_spike_count; rank < field.spike_count; ++rank) {
      // A neuron keeps the time of the last spike that arrived while it was subthreshold.
      const auto time = hn::Set(Floats(), field.get_time(rank));
      auto any = hn::FirstN(Floats(), 0);
      SPIKEMOTION_UNROLL
      for (size_t v = 0; v < kVectors; ++v) {
        const auto is_subthreshold = hn::Lt(group.potentials[v], group.thresholds[v]);
        times[v] = hn::IfThenElse(is_subthreshold, time, times[v]);
        any = hn::Or(any, is_subthreshold);
      }
      if (rank % kExitInterval == 0 && hn::AllFalse(Floats(), any)) break;
      group.add_spike(field.get_offset(rank));
    }
    SPIKEMOTION_UNROLL
    for (size_t v = 0; v < kVectors; ++v) {
      hn::Store(hn::IfThenElse(group.has_fired(v), times[v], hn::Set(Floats(), kNoSpike)), Floats(),
                out + first_filter + v * kLanes);
    }
  });
}

/// With inhibition: writes the spikes of the filters that cross first, and returns their end.
HWY_NOINLINE inline Spike* fire_winners(const FilterBank& bank, const SortedField& field, size_t x,
                                        Spike* out) {
  Spike* end = out;
  // A group integrates no more spikes than the winners so far needed.
  size_t best_count = field.spike_count;
  for_each_group(bank.filter_count, [&]<size_t kVectors>(size_t first_filter) HWY_ATTR {
    FloatNeuronGroup<kVectors> group(bank, first_filter, field);
    size_t count = field.min_spike_count;
    for (; !group.has_any_fired(); ++count) {
      if (count == best_count) return;
      group.add_spike(field.get_offset(count));
    }
    uint64_t mask = 0;
    SPIKEMOTION_UNROLL
    for (size_t v = 0; v < kVectors; ++v) {
      mask |= get_mask_bits(Floats(), group.has_fired(v)) << v * kLanes;
    }
    end = write_winners(mask, x, first_filter, field.get_time(count - 1),
                        count < best_count ? out : end);
    best_count = count;
  });
  return end;
}

/// Receives sorted tiles and passes their output spikes to a BandOutput.
class NeuronKernel {
 public:
  NeuronKernel(const LayerPass& pass, BandOutput& output)
      : pass_(pass),
        output_(output),
        output_times_(pass.layer.inhibition ? 0 : kLanes * pass.padded_filter_count),
        output_spikes_(pass.layer.inhibition ? kLanes * pass.padded_filter_count : 0) {}
  virtual ~NeuronKernel() = default;

  virtual void fire(const Tile<NarrowKeys>& tile) = 0;
  virtual void fire(const Tile<WideKeys>& tile) = 0;

 protected:
  const LayerPass& pass_;
  BandOutput& output_;
  /// The arguments of BandOutput::add_times() and add_spikes().
  AlignedVector<float> output_times_;
  std::vector<Spike> output_spikes_;
};

class FloatNeurons final : public NeuronKernel {
 public:
  FloatNeurons(const LayerPass& pass, BandOutput& output)
      : NeuronKernel(pass, output),
        bank_(*pass.float_weights),
        offsets_(pass.layer.synapses() * kLanes),
        times_(offsets_.size()) {}

  void fire(const Tile<NarrowKeys>& tile) override { fire_tile(tile); }
  void fire(const Tile<WideKeys>& tile) override { fire_tile(tile); }

 private:
  /// Fills offsets_ and times_, as (rank, position).
  template <class Keys>
  HWY_INLINE void unpack_keys(const Tile<Keys>& tile) {
    const hn::ScalableTag<typename Keys::Key> d;
    const hn::Rebind<uint32_t, decltype(d)> words;
    const hn::Rebind<float, decltype(d)> floats;
    const auto pitch = hn::Set(words, bank_.pitch);
    for (size_t i = 0; i < tile.max_spike_count * kTileWidth<Keys>; i += kTileWidth<Keys>) {
      const auto key = hn::Load(d, tile.keys + i);
      const auto time_bits = hn::ShiftRight<Keys::kSynapseBits>(key);
      if constexpr (std::is_same_v<Keys, NarrowKeys>) {
        const auto ticks = hn::ConvertTo(floats, hn::BitCast(Ints(), time_bits));
        hn::Store(hn::Mul(ticks, hn::Set(floats, 1 / Keys::kTicks)), floats, &times_[i]);
        hn::Store(hn::Mul(hn::And(key, hn::Set(d, ~Keys::kEmpty)), pitch), words, &offsets_[i]);
      } else {
        const auto time = hn::Sub(hn::TruncateTo(words, time_bits), hn::Set(words, Keys::kBias));
        hn::Store(hn::BitCast(floats, time), floats, &times_[i]);
        hn::Store(hn::Mul(hn::TruncateTo(words, key), pitch), words, &offsets_[i]);
      }
    }
  }

  template <class Keys>
  HWY_INLINE void fire_tile(const Tile<Keys>& tile) {
    unpack_keys(tile);
    Spike* end = output_spikes_.data();
    for (uint32_t mask = tile.active_mask; mask != 0; mask &= mask - 1) {
      const size_t position = std::countr_zero(mask);
      const SortedField field{&offsets_[position], &times_[position], kTileWidth<Keys>,
                              tile.spike_counts[position], pass_.min_spike_count};
      if (pass_.layer.inhibition) {
        end = fire_winners(bank_, field, tile.origin.x + position, end);
      } else {
        fire_all(bank_, field, &output_times_[position * pass_.padded_filter_count]);
      }
    }
    if (pass_.layer.inhibition) {
      output_.add_spikes(tile.origin.row, {output_spikes_.data(), end});
    } else {
      output_.add_times(tile.origin, tile.active_mask, output_times_.data());
    }
  }

  const FilterBank& bank_;
  AlignedVector<uint32_t> offsets_;
  AlignedVector<float> times_;
};

/// Sorts a training patch by counting the spikes before each one, with no branch on the data.
HWY_INLINE void sort_patch(size_t pitch, cpu::WinnerTakeAllBuffers& buffers) {
  const size_t count = buffers.spike_count;
  const float* times = buffers.times.data();
  for (size_t first = 0; first < count; first += kLanes) {
    const size_t end = std::min(count, first + kLanes);
    const auto current = hn::Load(Floats(), times + first);
    auto ranks = hn::Zero(Ints());
    for (size_t i = 0; i < count; ++i) {
      const auto other = hn::Set(Floats(), times[i]);
      auto is_after = i < first ? hn::Ge(current, other) : hn::Gt(current, other);
      if (i >= first && i < end) {
        is_after = hn::Or(is_after,
                          hn::AndNot(hn::FirstN(Floats(), i - first + 1), hn::Eq(current, other)));
      }
      ranks = hn::Sub(ranks, hn::VecFromMask(Ints(), hn::RebindMask(Ints(), is_after)));
    }
    HWY_ALIGN int32_t rank[kLanes];
    hn::Store(ranks, Ints(), rank);
    for (size_t i = first; i < end; ++i) {
      buffers.offsets[rank[i - first]] = buffers.synapses[i] * pitch;
      buffers.sorted_times[rank[i - first]] = times[i];
    }
  }
}

inline const Spike* find_winner(const FilterBank& bank, std::span<const float> patch,
                                cpu::WinnerTakeAllBuffers& buffers) {
  size_t count = 0;
  for (uint32_t synapse = 0; synapse < patch.size(); ++synapse) {
    buffers.synapses[count] = synapse;
    buffers.times[count] = patch[synapse];
    count += patch[synapse] < kNoSpike ? 1 : 0;
  }
  hn::StoreU(hn::Set(Floats(), kNoSpike), Floats(), &buffers.times[count]);
  buffers.spike_count = count;
  if (count == 0) return nullptr;
  sort_patch(bank.pitch, buffers);
  Spike* const winners = buffers.winners.data();
  const SortedField field{buffers.offsets.data(), buffers.sorted_times.data(), 1, count, 1};
  return fire_winners(bank, field, 0, winners) == winners ? nullptr : winners;
}

}  // namespace spikemotion::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
