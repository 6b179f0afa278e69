#pragma once

#include <cstddef>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>

namespace spikemotion {

/// How a long call reports to its caller. The callbacks run on any thread, and may throw to stop
/// the call.
struct Monitor {
  std::function<void(std::string_view task, size_t done, size_t total)> on_progress;
  std::function<void(const std::string& message)> on_warning;

  void warn(const std::string& message) const {
    if (on_warning) on_warning(message);
  }
};

/// Counts the finished steps of one task, from any thread.
class Progress {
 public:
  Progress(const Monitor& monitor, std::string task, size_t total);
  void advance(size_t steps = 1);

 private:
  const Monitor& monitor_;
  std::string task_;
  size_t total_;
  size_t done_ = 0;
  std::mutex mutex_;
};

}  // namespace spikemotion
