#pragma once

#include <functional>
#include <utility>

#include "spikemotion/core/monitor.h"

namespace spikemotion {

enum class Device { kCpu, kCuda };

/// The device of a new ExecutionContext: kCpu until use_device() selects another.
Device get_default_device();
void set_default_device(Device device);

/// How a call runs. No member changes its result.
struct ExecutionContext {
  /// Receives progress and warnings, and cancels the call by throwing.
  Monitor monitor;
  Device device = get_default_device();
  /// 0 keeps the limit of an enclosing with_threads(), or else uses all cores.
  int thread_count = 0;

  ExecutionContext() = default;
  ExecutionContext(Monitor callbacks) : monitor(std::move(callbacks)) {}

  /// Calls `work` with at most `thread_count` threads.
  void run(const std::function<void()>& work) const;
};

}  // namespace spikemotion
