#pragma once

#include <cstddef>
#include <ranges>
#include <vector>

namespace spikemotion {

/// Union-find over 0 to parents.size() - 1.
struct DisjointSets {
  std::vector<size_t> parents;

  size_t find_root(size_t i) {
    while (parents[i] != i) i = parents[i] = parents[parents[i]];
    return i;
  }
  /// Keeps the root of `first`.
  void merge(size_t first, size_t second) {
    const size_t root = find_root(first);
    parents[find_root(second)] = root;
  }
  const std::vector<size_t>& find_roots() {
    for (const size_t i : std::views::iota(0UZ, parents.size())) parents[i] = find_root(i);
    return parents;
  }
};

}  // namespace spikemotion
