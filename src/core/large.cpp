#include "spikemotion/core/large.h"

#include <sys/mman.h>

#include <cstdint>

namespace spikemotion {

void advise_huge_pages(void* start, size_t bytes) {
  constexpr size_t kHugePage = 2 << 20;
  const size_t skipped = -reinterpret_cast<uintptr_t>(start) % kHugePage;
  if (bytes < skipped + kHugePage) return;
  madvise(static_cast<char*>(start) + skipped, (bytes - skipped) / kHugePage * kHugePage,
          MADV_HUGEPAGE);
}

}  // namespace spikemotion
