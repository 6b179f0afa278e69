#pragma once

#include <cstddef>
#include <new>
#include <vector>

namespace spikemotion {

/// Floats in the widest vector of any target.
inline constexpr size_t kMaxLanes = 16;

template <class T>
struct AlignedAllocator {
  using value_type = T;
  static constexpr std::align_val_t kAlignment{kMaxLanes * sizeof(float)};

  T* allocate(size_t count) { return static_cast<T*>(operator new(count * sizeof(T), kAlignment)); }
  void deallocate(T* items, size_t /*count*/) { operator delete(items, kAlignment); }
  bool operator==(const AlignedAllocator&) const = default;
};

template <class T>
using AlignedVector = std::vector<T, AlignedAllocator<T>>;

}  // namespace spikemotion
