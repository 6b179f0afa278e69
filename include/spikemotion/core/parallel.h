#pragma once

#include <cstddef>
#include <functional>

namespace spikemotion {

/// Calls body(0) to body(count - 1) on the thread pool. Loops may nest.
void parallel_for(size_t count, const std::function<void(size_t)>& body);

/// Runs `work` with at most `threads` threads; 0 means one for each core.
void with_threads(int threads, const std::function<void()>& work);

}  // namespace spikemotion
