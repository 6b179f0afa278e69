// Compiled once for each vector target, so the guard toggles.
#if defined(SPIKEMOTION_SNN_CPU_SORT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIKEMOTION_SNN_CPU_SORT_INL_H
#undef SPIKEMOTION_SNN_CPU_SORT_INL_H
#else
#define SPIKEMOTION_SNN_CPU_SORT_INL_H
#endif

#include <array>
#include <type_traits>
#include <utility>

#include "cpu/simd-inl.h"
#include "cpu/sorting_network.h"

// Sorts arrays of key vectors, each lane independently, with no branch on the data.
HWY_BEFORE_NAMESPACE();
namespace spikemotion::HWY_NAMESPACE {

/// The lane type in which keys are compared. Only AVX-512 has a minimum of 64-bit integers, and
/// positive doubles sort like their bits.
template <class Keys, class Key = typename Keys::Key>
using CompareTag =
    hn::ScalableTag<std::conditional_t<sizeof(Key) == 4 || HWY_TARGET <= HWY_AVX3, Key, double>>;

/// A writable view of key vectors, in ascending or descending order of address.
template <class Keys>
struct KeyBuffer {
  using Key = typename Keys::Key;
  using Tag = hn::ScalableTag<Key>;

  HWY_INLINE Key* at(size_t rank) const { return first + static_cast<ptrdiff_t>(rank) * step; }
  HWY_INLINE KeyBuffer slice_from(size_t rank) const { return {at(rank), step}; }
  HWY_INLINE KeyBuffer reverse_from(size_t rank) const { return {at(rank), -step}; }
  HWY_INLINE auto load(size_t rank) const { return hn::Load(Tag(), at(rank)); }
  template <class V>
  HWY_INLINE void store(size_t rank, V keys) const {
    hn::Store(hn::BitCast(Tag(), keys), Tag(), at(rank));
  }

  Key* first;
  ptrdiff_t step = kTileWidth<Keys>;
};

/// Sorted key vectors, and the offset that makes their synapse indices relative to a field.
template <class Keys>
struct KeyRun {
  using Key = typename Keys::Key;
  using Tag = hn::ScalableTag<Key>;

  HWY_INLINE auto load(size_t rank) const {
    return hn::Add(hn::Load(Tag(), keys + rank * kTileWidth<Keys>), hn::Set(Tag(), synapse_offset));
  }
  HWY_INLINE void copy_to(size_t count, KeyBuffer<Keys> out) const {
    for (size_t i = 0; i < count; ++i) out.store(i, load(i));
  }

  const Key* keys;
  Key synapse_offset;
};

template <class V>
HWY_INLINE void compare_exchange(V& low, V& high) {
  const V first = low;
  low = hn::Min(first, high);
  if constexpr (HWY_TARGET <= HWY_AVX3 && sizeof(hn::TFromV<V>) == 8) {
    // Twice the throughput of a 64-bit maximum.
    high = hn::Xor3(first, high, low);
  } else {
    high = hn::Max(first, high);
  }
}

/// Reads input i from load(i) and passes output i to store(i, vector). Output i may alias input i.
template <class Keys, const SortingNetwork& kNetwork, class Load, class Store>
HWY_INLINE void run_network(const Load& load, const Store& store) {
  const hn::ScalableTag<typename Keys::Key> d;
  hn::Vec<CompareTag<Keys>> wires[kNetwork.wire_count];
  SPIKEMOTION_UNROLL
  for (size_t i = 0; i < kNetwork.step_count; ++i) {
    const auto [action, wire, other] = kNetwork.steps[i];
    if (action == SortingNetwork::Step::kLoad) {
      wires[wire] = hn::BitCast(CompareTag<Keys>(), load(wire));
    } else if (action == SortingNetwork::Step::kCompare) {
      compare_exchange(wires[wire], wires[other]);
    } else {
      store(other, hn::BitCast(d, wires[wire]));
    }
  }
}

template <class Keys, const SortingNetwork& kNetwork, class Load>
HWY_INLINE void sort_into(const Load& load, KeyBuffer<Keys> out) {
  run_network<Keys, kNetwork>(load, [&](size_t i, auto v) HWY_ATTR { out.store(i, v); });
}

/// Merges sorted blocks of kSize vectors in place: Batcher's odd-even network, with a merge of two
/// blocks as its comparator. For few blocks it beats merge_runs(), since its merges overlap.
template <class Keys, size_t kSize>
HWY_INLINE void merge_blocks(size_t block_count, typename Keys::Key* keys) {
  const auto merge_pair = [=](size_t low, size_t high) HWY_ATTR {
    constexpr size_t kKeyCount = kSize * kTileWidth<Keys>;
    const KeyBuffer<Keys> pair[] = {{keys + low * kKeyCount}, {keys + high * kKeyCount}};
    run_network<Keys, kMergeNetwork<2, kSize>>(
        [&](size_t i) HWY_ATTR { return pair[i / kSize].load(i % kSize); },
        [&](size_t i, auto v) HWY_ATTR { pair[i / kSize].store(i % kSize, v); });
  };
  for (size_t run = 1; run < block_count; run *= 2) {
    for (size_t gap = run; gap > 0; gap /= 2) {
      for (size_t start = gap & (run - 1); start + gap < block_count; start += 2 * gap) {
        if ((start ^ (start + gap)) >= 2 * run) continue;
        for (size_t i = start; i < start + gap && i + gap < block_count; ++i) {
          merge_pair(i, i + gap);
        }
      }
    }
  }
}

/// Sorts keys that descend and then ascend, in place. The padding to a power of two counts as
/// maximal keys, which never move. Stores are the bottleneck, so a pass runs several rounds.
template <class Keys>
class BitonicMerger {
 public:
  static HWY_NOINLINE void sort(KeyBuffer<Keys> keys, size_t count) {
    if (count <= kWires) return kPasses[count](keys, 1, 0, 1);
    const size_t bits = (std::bit_width(count - 1) - 1) / kRounds * kRounds;
    const size_t block_size = size_t{1} << bits;
    const size_t block_count = count >> bits;
    const size_t remainder = count & (block_size - 1);
    if (remainder > 0) kPasses[block_count + 1](keys, block_size, 1, remainder);
    if (block_count > 1) {
      kPasses[block_count](keys.slice_from(remainder), block_size, 1, block_size - remainder);
    }
    if (block_size == kWires) {
      run_pass<kWires>(keys, 1, block_size, block_count);
    } else {
      for (size_t i = 0; i < block_count; ++i) sort(keys.slice_from(i * block_size), block_size);
    }
    if (remainder > 1) sort(keys.slice_from(count - remainder), remainder);
  }

 private:
  static constexpr size_t kRounds = 3;
  static constexpr size_t kWires = 1 << kRounds;

  /// Runs kRounds on each group of kCount ranks that lie `gap` apart.
  template <size_t kCount>
  static HWY_NOINLINE void run_pass(const KeyBuffer<Keys> keys, size_t gap, size_t group_stride,
                                    size_t group_count) {
    for (size_t i = 0; i < group_count; ++i) {
      const KeyBuffer<Keys> group = keys.slice_from(i * group_stride);
      hn::Vec<CompareTag<Keys>> wires[kWires];
      SPIKEMOTION_UNROLL
      for (size_t j = 0; j < kCount; ++j) {
        wires[j] = pin_to_register(hn::BitCast(CompareTag<Keys>(), group.load(j * gap)));
      }
      SPIKEMOTION_UNROLL
      for (size_t round = 1; round <= kRounds; ++round) {
        const size_t half = kWires >> round;
        SPIKEMOTION_UNROLL
        for (size_t j = 0; j < kCount; ++j) {
          if ((j & half) != 0) compare_exchange(wires[j - half], wires[j]);
        }
      }
      SPIKEMOTION_UNROLL
      for (size_t j = 0; j < kCount; ++j) group.store(j * gap, wires[j]);
    }
  }

  static constexpr auto kPasses = []<size_t... kCounts>(std::index_sequence<kCounts...>) {
    return std::array{&run_pass<kCounts>...};
  }(std::make_index_sequence<kWires + 1>());
};

/// Merges the sorted runs [first, last), of any lengths. Concatenated, run i would begin at rank
/// get_start(i). write_run(i, buffer) must store it.
template <class Keys, class GetStart, class WriteRun>
HWY_NOINLINE void merge_runs(size_t first, size_t last, const GetStart& get_start,
                             const WriteRun& write_run, KeyBuffer<Keys> out) {
  const size_t count = get_start(last) - get_start(first);
  if (count == 0) return;
  if (last - first == 1) return write_run(first, out);
  const size_t middle = (first + last) / 2;
  const size_t split = get_start(middle) - get_start(first);
  if (split > 0) merge_runs(first, middle, get_start, write_run, out.reverse_from(split - 1));
  if (split < count) merge_runs(middle, last, get_start, write_run, out.slice_from(split));
  BitonicMerger<Keys>::sort(out, count);
}

}  // namespace spikemotion::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
