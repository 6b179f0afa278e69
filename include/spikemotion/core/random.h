#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace spikemotion {

/// Seeded random numbers (SplitMix64). The standard distributions differ between standard
/// libraries, and a seed must mean the same everywhere.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  /// An independent generator for one purpose, so that results do not depend on the order of work.
  Random fork(std::string_view purpose) const;
  Random fork(uint64_t index) const;

  uint64_t bits();
  /// In [low, high).
  double uniform(double low = 0, double high = 1);
  /// In [0, bound); bound must be positive.
  size_t uniform_index(size_t bound);
  double normal(double mean = 0, double deviation = 1);

  template <class T>
  void shuffle(std::vector<T>& items) {
    for (size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[uniform_index(i)]);
  }

 private:
  uint64_t state_;
};

}  // namespace spikemotion
