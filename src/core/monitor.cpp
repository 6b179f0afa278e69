#include "spikemotion/core/monitor.h"

#include <utility>

namespace spikemotion {

Progress::Progress(const Monitor& monitor, std::string task, size_t total)
    : monitor_(monitor), task_(std::move(task)), total_(total) {
  advance(0);
}

void Progress::advance(size_t steps) {
  const std::lock_guard lock(mutex_);
  done_ += steps;
  if (monitor_.on_progress) monitor_.on_progress(task_, done_, total_);
}

}  // namespace spikemotion
