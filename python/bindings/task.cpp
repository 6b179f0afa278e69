#include "task.h"

#include <oneapi/tbb/global_control.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <system_error>
#include <utility>

#include "bindings.h"
#include "spikemotion/core/parallel.h"

namespace spikemotion::python {
namespace {

// A task that is blocked on a pipe never notices its cancellation.
constexpr std::chrono::seconds kCancellationTimeout(5);

struct Cancelled {};

struct RunningTask {
  std::shared_ptr<TaskChannel> channel;
  std::future<void> thread;
};

// Guarded by the GIL. Never destroyed, since that would join threads which a forked child lacks.
struct TaskRegistry {
  std::vector<RunningTask> tasks;
  // False in a child that was forked while oneTBB had workers: it would wait for them forever.
  bool can_join_workers = true;
  bool has_workers = false;
};
TaskRegistry* registry = nullptr;

}  // namespace

nb::str decode_text(std::string_view text) {
  return nb::steal<nb::str>(
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is passed.
      PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
}

TaskChannel::TaskChannel()
    : monitor{std::bind_front(&TaskChannel::record_progress, this),
              [this](const std::string& message) {
                const std::lock_guard lock(mutex_);
                warnings_.push_back(message);
              }},
      event_descriptor_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (event_descriptor_ < 0) throw std::system_error(errno, std::generic_category(), "eventfd");
}

TaskChannel::~TaskChannel() { close(event_descriptor_); }

void TaskChannel::record_progress(std::string_view stage, size_t done, size_t total) {
  if (is_cancelled_) throw Cancelled();
  const std::lock_guard lock(mutex_);
  // Stages nest, and only the outermost is shown.
  if (done_count_ >= total_count_) stage_ = stage;
  if (stage != stage_) return;
  done_count_ = done;
  total_count_ = total;
}

void TaskChannel::await_response(Converter request,
                                 std::function<void(nb::handle)> store_response) {
  std::unique_lock lock(mutex_);
  request_ = std::move(request);
  store_response_ = std::move(store_response);
  eventfd_write(event_descriptor_, 1);
  responded_.wait(lock, [&] { return is_cancelled_ || !store_response_; });
  if (std::exchange(store_response_, nullptr)) throw Cancelled();
}

int Task::start(int thread_count) {
  std::erase_if(registry->tasks, [](const RunningTask& task) {
    return task.thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  });
  auto run = [channel = channel_, thread_count, work = std::move(work_)]() mutable {
    Converter result;
    std::exception_ptr error;
    try {
      with_threads(thread_count, [&] { result = std::exchange(work, nullptr)(*channel); });
    } catch (...) {
      error = std::current_exception();
    }
    const std::lock_guard lock(channel->mutex_);
    channel->result_ = std::move(result);
    channel->error_ = error;
    channel->is_done_ = true;
    eventfd_write(channel->event_descriptor_, 1);
  };
  registry->has_workers = true;
  registry->tasks.push_back({channel_, std::async(std::launch::async, std::move(run))});
  return channel_->event_descriptor_;
}

nb::tuple Task::poll() {
  TaskChannel& channel = *channel_;
  std::unique_lock lock(channel.mutex_);
  eventfd_t event_count = 0;
  eventfd_read(channel.event_descriptor_, &event_count);
  const auto [is_done, stage, done, total] =
      std::tuple(channel.is_done_, channel.stage_, channel.done_count_, channel.total_count_);
  const std::vector<std::string> messages = std::exchange(channel.warnings_, {});
  const Converter request = std::exchange(channel.request_, nullptr);
  lock.unlock();
  nb::list warnings;
  for (const std::string& message : messages) warnings.append(decode_text(message));
  return nb::make_tuple(is_done, nb::make_tuple(decode_text(stage), done, total), warnings,
                        request ? request() : nb::none());
}

void Task::respond(nb::handle response) {
  const std::lock_guard lock(channel_->mutex_);
  channel_->store_response_(response);
  channel_->store_response_ = nullptr;
  channel_->responded_.notify_all();
}

nb::object Task::take_result() {
  if (channel_->error_) std::rethrow_exception(channel_->error_);
  return std::exchange(channel_->result_, nullptr)();
}

void Task::cancel(TaskChannel& channel) {
  const std::lock_guard lock(channel.mutex_);
  channel.is_cancelled_ = true;
  channel.responded_.notify_all();
}

// Returns whether no task is left.
bool Task::join_cancelled_tasks() {
  const auto deadline = std::chrono::steady_clock::now() + kCancellationTimeout;
  std::erase_if(registry->tasks, [&](const RunningTask& task) {
    return task.channel->is_cancelled_ &&
           task.thread.wait_until(deadline) == std::future_status::ready;
  });
  return registry->tasks.empty();
}

void Task::stop_tasks_at_exit() {
  for (const RunningTask& task : registry->tasks) cancel(*task.channel);
  if (join_cancelled_tasks()) return;
  // The last handler runs first, so no static object is destroyed under a running task.
  const auto exit_immediately = [](int status, void*) {
    std::fflush(nullptr);
    std::_Exit(status);
  };
  on_exit(exit_immediately, nullptr);
}

void Task::bind(nb::module_& module) {
  registry = new TaskRegistry;
  Py_AtExit(stop_tasks_at_exit);
  nb::class_<Task>(module, "Task")
      .def("start", &Task::start)
      .def("poll", &Task::poll)
      .def("respond", &Task::respond, nb::arg("response").none())
      .def("take_result", &Task::take_result)
      .def("cancel", [](Task& self) { cancel(*self.channel_); });
  // A lock that another thread holds during fork() stays locked in the child.
  module.def("prepare_fork", [] {
    if (!join_cancelled_tasks() || !registry->has_workers || !registry->can_join_workers) return;
    tbb::task_scheduler_handle scheduler{tbb::attach()};
    registry->has_workers = !tbb::finalize(scheduler, std::nothrow);
  });
  module.def("reset_after_fork", [] {
    registry = new TaskRegistry{{}, registry->can_join_workers && !registry->has_workers};
  });
}

}  // namespace spikemotion::python
