// Compiled once for each vector target, so the guard toggles.
#if defined(SPIKEMOTION_SNN_CPU_INTEGER_NEURONS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIKEMOTION_SNN_CPU_INTEGER_NEURONS_INL_H
#undef SPIKEMOTION_SNN_CPU_INTEGER_NEURONS_INL_H
#else
#define SPIKEMOTION_SNN_CPU_INTEGER_NEURONS_INL_H
#endif

#include <algorithm>

#include "cpu/float_neurons-inl.h"
#include "cpu/rank_lookup-inl.h"

// Neurons with 16-bit potentials, for QuantizedWeights. Filters lie across the lanes.
HWY_BEFORE_NAMESPACE();
namespace spikemotion::HWY_NAMESPACE {

/// Predicts the rank by which all neurons have fired at about nine positions in ten. No exit is
/// tested before it, since a mispredicted branch costs more than a few unneeded spikes.
struct EarlyExitPredictor {
  /// Past the predicted rank, the spikes between exit tests.
  static constexpr size_t kExitInterval = 4;

  /// Called after each tile. Changes are rare, since each is mispredicted too.
  void update(size_t reached_rank) {
    if (rank == 0) rank = reached_rank;
    if (run_count < 64) return;
    if (overrun_count * 2 > run_count) rank += 1 + rank / 8;
    if (overrun_count * 12 > run_count) ++rank;
    stable_update_count = overrun_count * 64 < run_count ? stable_update_count + 1 : 0;
    if (stable_update_count >= 16 && rank > 0) --rank;
    run_count = overrun_count = 0;
  }

  size_t rank = 0;
  size_t run_count = 0;
  size_t overrun_count = 0;
  size_t stable_update_count = 0;
};

/// kFilters filters at a few adjacent positions, without inhibition. Each neuron counts the spikes
/// that leave its potential negative, which gives the rank of the spike that fires it.
template <class Keys, size_t kFilters>
struct RankCounter {
  using Key = typename Keys::Key;
  using Tag = hn::CappedTag<int16_t, kFilters>;
  using Vec = hn::Vec<Tag>;
  /// Independent vectors of neurons, whose additions overlap.
  static constexpr size_t kSlots = 4;
  /// A period of four needs more registers, and is faster only with a three-input XOR.
  static constexpr size_t kPeriod = HWY_TARGET <= HWY_AVX3 ? 4 : 2;
  static constexpr size_t kVectors = kFilters / hn::MaxLanes(Tag());
  static constexpr size_t kPositions = kSlots / kVectors;
  static constexpr size_t kRankStride = kTileWidth<Keys>;

  static constexpr size_t get_position(size_t slot) { return slot / kVectors; }
  static constexpr size_t get_filter(size_t slot) { return slot % kVectors * hn::MaxLanes(Tag()); }

  /// Integrates ranks up to at most `end_rank`, and returns how many it counted. Counts begin at
  /// `first_rank` and continue past the end of a field.
  HWY_INLINE size_t run(size_t first_rank, size_t end_rank, EarlyExitPredictor& predictor) {
    size_t rank = std::clamp(predictor.rank, first_rank, end_rank);
    add_spikes<false>(first_rank);
    add_spikes_by_period(rank - first_rank);
    ++predictor.run_count;
    if (HWY_LIKELY(rank == end_rank || have_all_fired())) return rank - first_rank;
    ++predictor.overrun_count;
    do {
      const size_t count = std::min(EarlyExitPredictor::kExitInterval, end_rank - rank);
      add_spikes<true>(count);
      rank += count;
    } while (rank < end_rank && !have_all_fired());
    return rank - first_rank;
  }

  static HWY_INLINE Vec get_sign_bit(Vec v) {
    return hn::BitCast(Tag(), hn::ShiftRight<15>(hn::BitCast(hn::RebindToUnsigned<Tag>(), v)));
  }

  /// Adds the spike of one rank to one slot, and returns its potentials.
  HWY_INLINE Vec add_spike(const Key* rank_keys, size_t slot) {
    const size_t synapse = Keys::get_synapse(rank_keys[get_position(slot)]);
    const auto* row = reinterpret_cast<const int16_t*>(weight_bytes + (synapse << row_byte_bits));
    const Vec weights = hn::Load(Tag(), row + get_filter(slot));
    return potentials[slot] = pin_to_register(hn::SaturatedAdd(potentials[slot], weights));
  }

  template <bool kCountsRanks>
  HWY_INLINE void add_spikes(size_t count) {
    for (const auto* end = keys + count * kRankStride; keys != end; keys += kRankStride) {
      SPIKEMOTION_UNROLL
      for (size_t slot = 0; slot < kSlots; ++slot) {
        const Vec potential = add_spike(keys, slot);
        if (kCountsRanks) ranks[slot] = hn::Add(ranks[slot], get_sign_bit(potential));
      }
    }
  }

  /// The first counted spikes. Only every kPeriod-th sign is added. A sign changes at most once, so
  /// the parities of the odd and of the even signs give the remainder, as a Gray code.
  HWY_INLINE void add_spikes_by_period(size_t count) {
    Vec odd[kSlots];
    Vec even[kSlots];
    SPIKEMOTION_UNROLL
    for (size_t slot = 0; slot < kSlots; ++slot) odd[slot] = even[slot] = hn::Zero(Tag());
    const Key* const end = keys + count / kPeriod * kPeriod * kRankStride;
    for (; keys != end; keys += kPeriod * kRankStride) {
      SPIKEMOTION_UNROLL
      for (size_t slot = 0; slot < kSlots; ++slot) {
        const Vec first = add_spike(keys, slot);
        const Vec second = add_spike(keys + kRankStride, slot);
        if constexpr (kPeriod == 4) {
          odd[slot] = hn::Xor3(odd[slot], first, add_spike(keys + 2 * kRankStride, slot));
          even[slot] = hn::Xor3(even[slot], second, add_spike(keys + 3 * kRankStride, slot));
        } else {
          odd[slot] = pin_to_register(hn::Xor(odd[slot], first));
        }
        ranks[slot] = pin_to_register(hn::Add(ranks[slot], get_sign_bit(potentials[slot])));
      }
    }
    SPIKEMOTION_UNROLL
    for (size_t i = 0; i < kPeriod - 1; ++i, keys += kRankStride) {
      if (i == count % kPeriod) break;
      Vec* const parity = i % 2 == 0 ? odd : even;
      SPIKEMOTION_UNROLL
      for (size_t slot = 0; slot < kSlots; ++slot) {
        parity[slot] = hn::Xor(parity[slot], add_spike(keys, slot));
      }
    }
    SPIKEMOTION_UNROLL
    for (size_t slot = 0; slot < kSlots; ++slot) {
      // With a period of two, the even signs are those that were added.
      const Vec evens = kPeriod == 4 ? hn::BroadcastSignBit(even[slot]) : ranks[slot];
      const Vec remainder =
          hn::Xor(hn::And(evens, hn::Set(Tag(), kPeriod - 1)), get_sign_bit(odd[slot]));
      ranks[slot] = hn::Add(hn::ShiftLeft<std::countr_zero(kPeriod)>(ranks[slot]), remainder);
    }
  }

  HWY_INLINE bool have_all_fired() const {
    const Vec any =
        hn::Or(hn::Or(potentials[0], potentials[1]), hn::Or(potentials[2], potentials[3]));
    return hn::AllFalse(Tag(), hn::Lt(any, hn::Zero(Tag())));
  }

  /// Addressed in bytes, since a scaled index is slower.
  const std::byte* weight_bytes;
  int row_byte_bits;
  /// The keys of the next rank.
  const Key* keys;
  Vec potentials[kSlots];
  Vec ranks[kSlots];
};

/// Decodes neurons from their firing ranks and lookup(position, ranks).
template <class Lookup>
struct RankDecoder {
  HWY_INLINE DecodedSpikes operator()(size_t position, size_t filter) const {
    const hn::Rebind<int16_t, Ints> shorts;
    const auto rank = hn::PromoteTo(Ints(), hn::Load(shorts, ranks + position * pitch + filter));
    return {hn::RebindMask(Floats(), hn::Lt(rank, hn::Set(Ints(), end_ranks[position]))),
            lookup(position, rank)};
  }

  const int16_t* ranks;
  size_t pitch;
  const int32_t* end_ranks;
  Lookup lookup;
};

class IntegerNeurons final : public NeuronKernel {
 public:
  IntegerNeurons(const LayerPass& pass, BandOutput& output)
      : NeuronKernel(pass, output),
        weights_(*pass.integer_weights),
        sum_output_(dynamic_cast<SumPoolingOutput*>(&output)),
        first_rank_(pass.min_spike_count - 1),
        pitch_(weights_.initial_potentials.size()),
        ranks_(kLanes * pitch_),
        tables_(kLanes * hwy::RoundUpTo(std::min(pass.layer.synapses(), NarrowKeys::kMaxSynapses),
                                        kUnrolledRanks)) {}

  void fire(const Tile<NarrowKeys>& tile) override {
    if (pass_.layer.inhibition) return fire_inhibited(tile);
    const size_t rank_count = find_ranks(tile);
    build_tables(tile.keys + first_rank_ * kLanes, rank_count,
                 sum_output_ ? KeyDecoder::make_value_decoder(sum_output_->get_slope())
                             : KeyDecoder::make_time_decoder(),
                 tables_.data());
    const TableLookup<NarrowKeys::kMaxSynapses> lookup{tables_.data(), rank_count};
    if (!sum_output_) return write_times(tile, lookup);
    if (rank_count <= kLanes) return write_sums(tile, TableLookup<kLanes>{tables_.data()});
    if (rank_count <= 2 * kLanes) return write_sums(tile, TableLookup<2 * kLanes>{tables_.data()});
    write_sums(tile, lookup);
  }

  void fire(const Tile<WideKeys>& tile) override {
    if (pass_.layer.inhibition) return fire_inhibited(tile);
    const size_t rank_count = find_ranks(tile);
    write_times(tile, GatherLookup{tile.keys + first_rank_ * kTileWidth<WideKeys>, rank_count});
  }

 private:
  using Shorts = hn::ScalableTag<int16_t>;
  static constexpr size_t kShortLanes = hn::MaxLanes(Shorts());

  /// Fills ranks_ and end_ranks_, and returns the number of ranks that were counted.
  template <class Keys>
  HWY_INLINE size_t find_ranks(const Tile<Keys>& tile) {
    constexpr size_t kMaxGroup = std::min(8 * kLanes, kPanelWidth);
    const size_t filter_count = pass_.output.channels;
    size_t rank_count = 0;
    for (size_t filter = 0; filter < filter_count; filter += kMaxGroup) {
      const size_t remaining = filter_count - filter;
      const auto count = remaining > kMaxGroup / 2 ? &IntegerNeurons::count_ranks<Keys, kMaxGroup>
                         : remaining > kMaxGroup / 4
                             ? &IntegerNeurons::count_ranks<Keys, kMaxGroup / 2>
                             : &IntegerNeurons::count_ranks<Keys, kMaxGroup / 4>;
      rank_count = std::max(rank_count, (this->*count)(tile, filter));
    }
    predictor_.update(first_rank_ + rank_count);
    // An inactive position's end rank is at most 0, so its stale ranks mean no spike.
    const auto counts = hn::BitCast(Ints(), hn::Load(Words(), tile.spike_counts));
    hn::Store(hn::Sub(counts, hn::Set(Ints(), first_rank_)), Ints(), end_ranks_);
    return rank_count;
  }

  template <class Keys, size_t kFilters>
  HWY_NOINLINE size_t count_ranks(const Tile<Keys>& tile, size_t first_filter) {
    using Counter = RankCounter<Keys, kFilters>;
    const typename Counter::Tag d;
    // Local copies, which the stores cannot alias.
    const auto* const weight_bytes = reinterpret_cast<const std::byte*>(
        &weights_.weights[get_filter_offset(first_filter, weights_.panel_size)]);
    const int row_byte_bits = weights_.row_bits + 1;
    const int16_t* const potentials = &weights_.initial_potentials[first_filter];
    const int16_t* const quarter_ranks = &weights_.initial_quarter_ranks[first_filter];
    int16_t* const ranks = &ranks_[first_filter];
    const size_t pitch = pitch_;
    const size_t first_rank = first_rank_;
    const size_t end_rank = tile.max_spike_count;
    EarlyExitPredictor predictor = predictor_;
    size_t rank_count = 0;
    for (uint32_t mask = tile.active_mask; mask != 0;) {
      const size_t position = std::countr_zero(mask) / Counter::kPositions * Counter::kPositions;
      mask &= ~0U << (position + Counter::kPositions);
      Counter counter{weight_bytes, row_byte_bits, tile.keys + position};
      SPIKEMOTION_UNROLL
      for (size_t slot = 0; slot < Counter::kSlots; ++slot) {
        counter.potentials[slot] = hn::Load(d, potentials + Counter::get_filter(slot));
        const auto quarters = hn::Load(d, quarter_ranks + Counter::get_filter(slot));
        counter.ranks[slot] = Counter::kPeriod == 4 ? quarters : hn::Add(quarters, quarters);
      }
      rank_count = std::max(rank_count, counter.run(first_rank, end_rank, predictor));
      SPIKEMOTION_UNROLL
      for (size_t slot = 0; slot < Counter::kSlots; ++slot) {
        int16_t* const row = ranks + (position + Counter::get_position(slot)) * pitch;
        hn::StoreU(counter.ranks[slot], d, row + Counter::get_filter(slot));
      }
    }
    predictor_ = predictor;
    return rank_count;
  }

  template <class Lookup>
  HWY_INLINE void write_sums(const Tile<NarrowKeys>& tile, Lookup lookup) {
    const IndexRange positions{std::countr_zero(tile.active_mask),
                               32 - std::countl_zero(tile.active_mask)};
    sum_output_->add_decoded(tile.origin, positions,
                             RankDecoder<Lookup>{ranks_.data(), pitch_, end_ranks_, lookup});
  }

  template <class Keys, class Lookup>
  HWY_INLINE void write_times(const Tile<Keys>& tile, Lookup lookup) {
    const RankDecoder<Lookup> decode{ranks_.data(), pitch_, end_ranks_, lookup};
    const size_t filter_count = pass_.output.channels;
    for (uint32_t mask = tile.active_mask; mask != 0; mask &= mask - 1) {
      const size_t position = std::countr_zero(mask);
      float* const times = &output_times_[position * pass_.padded_filter_count];
      for (size_t filter = 0; filter < filter_count; filter += kLanes) {
        const DecodedSpikes spikes = decode(position, filter);
        hn::Store(hn::IfThenElse(spikes.fired, spikes.values, hn::Set(Floats(), kNoSpike)),
                  Floats(), times + filter);
      }
    }
    output_.add_times(tile.origin, tile.active_mask, output_times_.data());
  }

  /// The search for the filters that cross first on one field.
  template <class Keys>
  struct WinnerTakeAll {
    const typename Keys::Key* keys;
    size_t x;
    /// Initially the field's spike count, and then how many spikes the winners needed.
    size_t best_count;
    Spike* begin;
    Spike* end;
  };

  template <class Keys>
  HWY_NOINLINE void fire_inhibited(const Tile<Keys>& tile) {
    // Eight vectors fit the registers of every target.
    constexpr bool kHasPanelPairs = 2 * kPanelWidth <= 8 * kShortLanes;
    const size_t panel_count = pitch_ / kPanelWidth;
    Spike* end = output_spikes_.data();
    for (uint32_t mask = tile.active_mask; mask != 0; mask &= mask - 1) {
      const size_t position = std::countr_zero(mask);
      WinnerTakeAll<Keys> search{tile.keys + position, tile.origin.x + position,
                                 tile.spike_counts[position], end, end};
      size_t panel = 0;
      if constexpr (kHasPanelPairs) {
        for (; panel + 2 <= panel_count; panel += 2) search_panels<2>(panel, search);
      }
      for (; panel < panel_count; ++panel) search_panels<1>(panel, search);
      end = search.end;
    }
    output_.add_spikes(tile.origin.row, {output_spikes_.data(), end});
  }

  /// Integrates no more spikes than the winners so far needed.
  template <size_t kPanels, class Keys>
  HWY_INLINE void search_panels(size_t first_panel, WinnerTakeAll<Keys>& search) const {
    constexpr size_t kPanelVectors = kPanelWidth / kShortLanes;
    constexpr size_t kVectors = kPanels * kPanelVectors;
    const Shorts d;
    const size_t panel_size = weights_.panel_size;
    const int16_t* const weights = &weights_.weights[first_panel * panel_size];
    const int16_t* const initial = &weights_.initial_potentials[first_panel * kPanelWidth];
    hn::Vec<Shorts> potentials[kVectors];
    SPIKEMOTION_UNROLL
    for (size_t v = 0; v < kVectors; ++v) potentials[v] = hn::Load(d, initial + v * kShortLanes);
    // Returns a vector that is negative in the lanes where no filter has fired.
    const auto add_spike = [&](size_t rank) HWY_ATTR {
      const size_t synapse = Keys::get_synapse(search.keys[rank * kTileWidth<Keys>]);
      const int16_t* row = weights + synapse * kPanelWidth;
      auto signs = hn::Set(d, -1);
      SPIKEMOTION_UNROLL
      for (size_t v = 0; v < kVectors; ++v) {
        const size_t offset = v / kPanelVectors * panel_size + v % kPanelVectors * kShortLanes;
        potentials[v] = hn::SaturatedAdd(potentials[v], hn::Load(d, row + offset));
        signs = hn::And(signs, potentials[v]);
      }
      return signs;
    };
    size_t count = 0;
    for (; count < first_rank_; ++count) add_spike(count);
    do {
      if (count == search.best_count) return;
    } while (hn::AllTrue(d, hn::Lt(add_spike(count++), hn::Zero(d))));
    if (count < search.best_count) search.end = search.begin;
    search.best_count = count;
    const float time = Keys::get_time(search.keys[(count - 1) * kTileWidth<Keys>]);
    SPIKEMOTION_UNROLL
    for (size_t panel = 0; panel < kPanels; ++panel) {
      uint64_t mask = 0;
      SPIKEMOTION_UNROLL
      for (size_t v = 0; v < kPanelVectors; ++v) {
        const auto fired = hn::Gt(potentials[panel * kPanelVectors + v], hn::Set(d, -1));
        mask |= get_mask_bits(d, fired) << v * kShortLanes;
      }
      search.end =
          write_winners(mask, search.x, (first_panel + panel) * kPanelWidth, time, search.end);
    }
  }

  const QuantizedWeights& weights_;
  /// Null for another kind of output.
  SumPoolingOutput* sum_output_;
  /// The lowest rank that can fire a neuron. ranks_ and end_ranks_ are relative to it.
  size_t first_rank_;
  size_t pitch_;
  EarlyExitPredictor predictor_;
  /// The rank that fires each (position, filter).
  AlignedVector<int16_t> ranks_;
  AlignedVector<uint32_t> tables_;
  alignas(sizeof(hn::Vec<Ints>)) int32_t end_ranks_[kLanes] = {};
};

}  // namespace spikemotion::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
