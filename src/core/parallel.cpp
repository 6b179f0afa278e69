#include "spikemotion/core/parallel.h"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <future>

namespace spikemotion {

void parallel_for(size_t count, const std::function<void(size_t)>& body) {
  if (count == 1) return body(0);
#ifdef __SANITIZE_THREAD__
  // ThreadSanitizer cannot see the synchronization inside oneTBB, so use standard threads.
  const auto run_alternate_indices = [&](size_t first) {
    for (size_t i = first; i < count; i += 2) body(i);
  };
  std::future<void> odd = std::async(std::launch::async, run_alternate_indices, 1);
  run_alternate_indices(0);
  odd.get();
#else
  const auto loop = [&] {
    // Otherwise an exception in a sibling loop cancels this one, and its caller gets partial
    // results.
    tbb::task_group_context context(tbb::task_group_context::isolated);
    tbb::parallel_for(size_t{0}, count, body, context);
  };
  // A thread that waits inside a step must not start another outer step, with all the memory it
  // holds. Outside any step it stays free to help the last steps with their own loops.
  if (tbb::task::current_context() == nullptr) return loop();
  tbb::this_task_arena::isolate(loop);
#endif
}

void with_threads(int threads, const std::function<void()>& work) {
  const int cores = tbb::info::default_concurrency();
  tbb::task_arena(threads > 0 ? std::min(threads, cores) : cores).execute(work);
}

}  // namespace spikemotion
