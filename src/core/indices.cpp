#include "spikemotion/core/indices.h"

#include <ranges>

namespace spikemotion {

std::vector<size_t> make_indices(size_t count) {
  return std::views::iota(size_t{0}, count) | std::ranges::to<std::vector>();
}

}  // namespace spikemotion
