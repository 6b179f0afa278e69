#include <fcntl.h>
#include <oneapi/tbb/info.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cmath>
#include <thread>

#include "spikemotion/core/parallel.h"
#include "spikemotion/core/random.h"
#include "support/support.h"

namespace spikemotion {
namespace {

using ::testing::HasSubstr;

TEST(random, splitmix_reference) {
  Random random(1234567);
  EXPECT_EQ(random.bits(), 6457827717110365317U);
  EXPECT_EQ(random.bits(), 3203168211198807973U);
}

TEST(random, normal_moments) {
  Random random(1);
  double sum = 0;
  double squares = 0;
  for (int i = 0; i < 20000; ++i) {
    const double offset = random.normal(5, 2) - 5;
    sum += offset;
    squares += offset * offset;
  }
  EXPECT_NEAR(sum / 20000, 0, 0.05);
  EXPECT_NEAR(std::sqrt(squares / 20000), 2, 0.05);
}

TEST(files, replaces_link_target) {
  const TemporaryDirectory directory;
  std::filesystem::create_symlink(directory.write("real", "old"), directory / "link");
  write_file(directory / "link", "new");
  EXPECT_EQ(read_file(directory / "real", 3), "new");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(directory.path()), {}), 2);
}

TEST(files, appends_to_descriptor) {
  const TemporaryDirectory directory;
  for (const int mode : {O_APPEND, O_TRUNC}) {
    const int descriptor = open(directory.write("output", "old ").c_str(), O_WRONLY | mode);
    std::filesystem::remove(directory / "link");
    std::filesystem::create_symlink(std::format("/dev/fd/{}", descriptor), directory / "link");
    EXPECT_EQ(write(descriptor, "a", 1), 1);
    write_file(directory / "link", "b");
    EXPECT_EQ(write(descriptor, "c", 1), 1);
    close(descriptor);
    EXPECT_EQ(read_file(directory / "output", 9), mode == O_APPEND ? "old abc" : "abc");
  }
}

TEST(files, rejects_read_only) {
  const TemporaryDirectory directory;
  const auto path = directory.write("model", "old");
  std::filesystem::permissions(path, std::filesystem::perms::owner_read);
  EXPECT_THAT(capture_error_message([&] { require_writable(path); }), HasSubstr("read-only"));
  EXPECT_THAT(capture_error_message([&] { write_file(path, "new"); }), HasSubstr("read-only"));
  EXPECT_EQ(read_file(path, 3), "old");
}

TEST(files, error_messages) {
  const TemporaryDirectory directory;
  EXPECT_THAT(capture_error_message([&] { read_file(directory / "gone", 9); }),
              HasSubstr("gone: cannot read: No"));
  EXPECT_THAT(capture_error_message([&] { read_file(directory.write("big", "1234"), 3); }),
              HasSubstr("limit of 3"));
  EXPECT_THAT(capture_error_message([&] { read_file(directory.path(), 9); }),
              HasSubstr("Is a directory"));
  EXPECT_THAT(capture_error_message([&] { require_writable(directory / "no/x"); }),
              HasSubstr("no/x: cannot write"));
}

TEST(parallel, sibling_exception) {
  std::atomic<int> missing_steps = 0;
  const auto outer_step = [&](size_t outer) {
    if (outer == 5) throw InputError("stop");
    std::atomic<int> steps = 0;
    parallel_for(20000, [&](size_t) { ++steps; });
    missing_steps += 20000 - steps;
  };
  EXPECT_EQ(capture_error_message([&] { parallel_for(8, outer_step); }), "stop");
  EXPECT_EQ(missing_steps, 0);
}

/// Increments `arrived`, and returns whether it reaches 2 before the timeout.
bool wait_for_second_thread(std::atomic<int>& arrived) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  ++arrived;
  while (arrived < 2 && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  return arrived == 2;
}

TEST(parallel, caller_joins_inner_loop) {
  if (tbb::info::default_concurrency() < 2) GTEST_SKIP() << "needs two cores";
  const std::thread::id caller = std::this_thread::get_id();
  std::atomic<int> outer = 0;
  std::atomic<int> inner = 0;
  std::atomic<int> rendezvous_count = 0;
  with_threads(2, [&] {
    parallel_for(2, [&](size_t) {
      if (!wait_for_second_thread(outer) || std::this_thread::get_id() == caller) return;
      parallel_for(2, [&](size_t) { rendezvous_count += wait_for_second_thread(inner) ? 1 : 0; });
    });
  });
  EXPECT_EQ(rendezvous_count, 2);
}

}  // namespace
}  // namespace spikemotion
