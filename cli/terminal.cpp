#include "terminal.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <print>
#include <sstream>

#include "spikemotion/core/error.h"

namespace spikemotion::cli {
namespace {

std::mutex terminal_mutex;
// Tasks nest, and the bar follows the outermost that has several steps.
std::string shown_task;
std::string shown_bar;

void draw_bar(const std::string& bar) {
  if (bar != shown_bar) std::print(stderr, "\r{}\033[K", bar);
  shown_bar = bar;
}

void show_progress(std::string_view task, size_t done, size_t total) {
  constexpr size_t kWidth = 30;
  const std::lock_guard lock(terminal_mutex);
  if (shown_task.empty() && total > 1) shown_task = task;
  if (task != shown_task) return;
  if (done >= total) {
    shown_task.clear();
    return draw_bar("");
  }
  const size_t filled = kWidth * done / total;
  draw_bar(std::format("[{:.<{}}] {}/{} {}", std::string(filled, '#'), kWidth, done, total, task));
}

}  // namespace

Monitor make_terminal_monitor(bool quiet) {
  Monitor monitor;
  monitor.on_warning = [](const std::string& message) { print_message(message, "warning"); };
  if (!quiet && isatty(STDERR_FILENO) != 0) monitor.on_progress = show_progress;
  return monitor;
}

void print_result(std::string_view text) {
  const std::lock_guard lock(terminal_mutex);
  draw_bar("");
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail("standard output: cannot write: {}", std::strerror(errno));
  }
}

void print_message(std::string_view message, std::string_view kind) {
  const std::lock_guard lock(terminal_mutex);
  draw_bar("");
  std::istringstream lines{std::string(message)};
  for (std::string line; std::getline(lines, line);) {
    // Messages quote damaged files, whose bytes must not control the terminal.
    std::ranges::replace_if(line, [](unsigned char byte) { return byte < ' '; }, '?');
    std::fputs(std::format("spikemotion: {}: {}\n", kind, line).c_str(), stderr);
  }
}

}  // namespace spikemotion::cli
