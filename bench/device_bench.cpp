// What does a GPU gain over one thread and over all, with the copies to it and back?

#include <benchmark/benchmark.h>

#include "spikemotion/core/error.h"
#include "spikemotion/core/parallel.h"
#include "spikemotion/snn/device.h"
#include "workload.h"

namespace spikemotion {
namespace {

using benchmark::State;

void measure(State& state, const Layer& layer, const Spikes& input, Extent cells) {
  try {
    use_device(state.range(0) == 1 ? "cuda" : "cpu");
  } catch (const InputError& error) {
    return state.SkipWithError(error.what());
  }
  Activity activity;
  with_threads(static_cast<int>(state.range(1)), [&] {
    // The first call initialises the GPU.
    fire_and_pool(layer, input, kTargetTime, cells, activity);
    while (state.KeepRunning()) fire_and_pool(layer, input, kTargetTime, cells, activity);
  });
}

void dense(State& state, Shape shape, int side, int filters) {
  const Spikes input = latency_code(make_textured_scene(shape));
  measure(state, train_paper_layer(input, {1, side, side}, filters), input, {2, 20, 20});
}

void sparse_inhibited(State& state) {
  const Spikes input = latency_code(make_textured_scene({80, 72, 90, 2}, 0.2));
  measure(state, train_inhibited_layer(input, {4, 5, 5}, 128), input, {3, 4, 4});
}

/// 0 threads means one for each core.
void add_device_arguments(benchmark::internal::Benchmark* cases) {
  cases->ArgNames({"cuda", "threads"})->Args({0, 1})->Args({0, 0})->Args({1, 1});
  cases->UseRealTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(dense, 90x72_3x3_16_filters, {10, 72, 90, 2}, 3, 16)->Apply(add_device_arguments);
BENCHMARK_CAPTURE(dense, 90x72_5x5_64_filters, {10, 72, 90, 2}, 5, 64)->Apply(add_device_arguments);
BENCHMARK_CAPTURE(dense, 90x72_9x9_256_filters, {10, 72, 90, 2}, 9, 256)
    ->Apply(add_device_arguments);
BENCHMARK_CAPTURE(dense, 1080p_5x5_64_filters, {2, 1080, 1920, 2}, 5, 64)
    ->Apply(add_device_arguments);
BENCHMARK(sparse_inhibited)->Apply(add_device_arguments);

}  // namespace
}  // namespace spikemotion
