#pragma once

#include <cstddef>
#include <vector>

namespace spikemotion {

/// Requests transparent huge pages for the aligned part of the range.
void advise_huge_pages(void* start, size_t bytes);

/// Reserves capacity that is about to be filled. Page faults on 4 KB pages can take longer than
/// computing the values.
template <class T>
void reserve_large(std::vector<T>& values, size_t count) {
  values.reserve(count);
  advise_huge_pages(values.data(), count * sizeof(T));
}

}  // namespace spikemotion
