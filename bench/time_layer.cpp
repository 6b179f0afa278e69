// Makes a clip and a trained layer, saves them for layer_vs_spyker.py, and prints our times as
// JSON.

#include <print>

#include <algorithm>
#include <ctime>
#include <limits>
#include <string>

#include "spikemotion/core/files.h"
#include "spikemotion/core/parallel.h"
#include "workload.h"

namespace spikemotion {
namespace {

void write_floats(const std::filesystem::path& path, const std::vector<float>& values) {
  write_file(path, {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)});
}

double measure_min_seconds(clockid_t clock, int runs, const std::function<void()>& work) {
  const auto now = [clock] {
    timespec time{};
    clock_gettime(clock, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
  };
  double best = std::numeric_limits<double>::infinity();
  for (int run = 0; run < runs; ++run) {
    const double start = now();
    work();
    best = std::min(best, now() - start);
  }
  return best;
}

void time_layer(const std::filesystem::path& directory, Shape shape, int kernel, int filters,
                int runs, clockid_t clock, bool avx2) {
  const Volume<float> responses =
      shape.channels == 2 ? make_textured_scene(shape) : make_first_layer_output(shape);
  const Spikes input = latency_code(responses);
  const Layer layer = train_paper_layer(input, {1, kernel, kernel}, filters);
  write_floats(directory / "responses", responses.values);
  write_floats(directory / "weights", layer.weights.values);
  write_floats(directory / "thresholds", layer.thresholds);

  Activity activity;
  const char* target = select_target(avx2);
  const double pooled = measure_min_seconds(
      clock, runs, [&] { fire_and_pool(layer, input, kTargetTime, {2, 20, 20}, activity); });
  const double unpooled = measure_min_seconds(clock, runs, [&] { fire(layer, input, activity); });
  std::print(R"({{"target": "{}", "pooled": {}, "unpooled": {}, "firing": {}}})", target, pooled,
             unpooled, 1.0 * activity.spikes / activity.neurons);
}

}  // namespace
}  // namespace spikemotion

// NOLINTNEXTLINE(bugprone-exception-escape): format strings are checked at compile time.
int main(int count, char** arguments) try {
  if (count != 11)
    throw std::invalid_argument(
        "expected DIRECTORY FRAMES WIDTH HEIGHT CHANNELS KERNEL FILTERS RUNS THREADS AVX2");
  const auto number = [&](int i) { return std::stoi(arguments[i]); };
  spikemotion::with_threads(number(9), [&] {
    spikemotion::time_layer(
        arguments[1], {number(2), number(4), number(3), number(5)}, number(6), number(7), number(8),
        number(9) == 1 ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC, number(10) == 1);
  });
} catch (const std::exception& error) {
  std::print(stderr, "time_layer: {}\n", error.what());
  return 1;
}
