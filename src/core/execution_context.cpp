#include "spikemotion/core/execution_context.h"

#include <atomic>

#include "spikemotion/core/parallel.h"

namespace spikemotion {
namespace {

std::atomic<Device> default_device = Device::kCpu;

}  // namespace

Device get_default_device() { return default_device; }

void set_default_device(Device device) { default_device = device; }

void ExecutionContext::run(const std::function<void()>& work) const {
  if (thread_count == 0) return work();
  with_threads(thread_count, work);
}

}  // namespace spikemotion
