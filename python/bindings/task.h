#pragma once

#include <nanobind/nanobind.h>

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spikemotion/core/monitor.h"

namespace spikemotion::python {

namespace nb = nanobind;

/// Decodes UTF-8 and escapes invalid bytes, which file names and damaged files may have.
nb::str decode_text(std::string_view text);

/// Makes a Python object. It is called once, with the GIL.
using Converter = std::function<nb::object()>;

template <class T>
Converter make_converter(T value) {
  return [stored = std::make_shared<T>(std::move(value))] { return nb::cast(std::move(*stored)); };
}

/// A result that becomes a str through decode_text().
struct Text {
  std::string value;
};

inline Converter make_converter(Text text) {
  return [value = std::move(text.value)] { return decode_text(value); };
}

/// What a task's threads share with the Python thread. They never take the GIL.
class TaskChannel {
 public:
  TaskChannel();
  ~TaskChannel();

  /// Its on_progress throws once the task is cancelled.
  const Monitor monitor;

  /// Sends `request` to the Python thread, and blocks until that responds.
  template <class Response, class Request>
  Response call_python(Request request) {
    std::optional<Response> response;
    await_response(make_converter(std::move(request)),
                   [&](nb::handle value) { response.emplace(nb::cast<Response>(value)); });
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): await_response() has set it.
    return std::move(response.value());
  }

 private:
  friend class Task;

  void record_progress(std::string_view stage, size_t done, size_t total);
  void await_response(Converter request, std::function<void(nb::handle)> store_response);

  int event_descriptor_;
  std::mutex mutex_;
  std::condition_variable responded_;
  std::atomic<bool> is_cancelled_ = false;
  bool is_done_ = false;
  std::string stage_;
  size_t done_count_ = 0;
  size_t total_count_ = 0;
  std::vector<std::string> warnings_;
  Converter request_;
  std::function<void(nb::handle)> store_response_;
  Converter result_;
  std::exception_ptr error_;
};

/// Work for a background thread, which spikemotion._runner starts and polls. All waiting is in
/// Python code: at exit CPython ends a daemon thread by unwinding its stack, which aborts the
/// process in a C++ frame.
///
/// A cancelled task runs until its next progress report, so `work` must own all that it uses, and
/// hold no Python object.
class Task {
 public:
  template <std::invocable<TaskChannel&> Work>
  explicit Task(Work work)
      : work_([owned = std::move(work)](TaskChannel& channel) mutable {
          return make_converter(owned(channel));
        }) {}

  static void bind(nb::module_& module);

 private:
  int start(int thread_count);
  nb::tuple poll();
  void respond(nb::handle response);
  nb::object take_result();
  static void cancel(TaskChannel& channel);
  static bool join_cancelled_tasks();
  static void stop_tasks_at_exit();

  std::function<Converter(TaskChannel&)> work_;
  std::shared_ptr<TaskChannel> channel_ = std::make_shared<TaskChannel>();
};

}  // namespace spikemotion::python
