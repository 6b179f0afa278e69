#pragma once

#include <cstddef>
#include <vector>

namespace spikemotion {

/// 0 to count - 1.
std::vector<size_t> make_indices(size_t count);

}  // namespace spikemotion
