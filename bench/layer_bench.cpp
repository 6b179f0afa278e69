// Does the layer keep its speed on every kind of shape and input, and with AVX2? One thread.

#include <benchmark/benchmark.h>

#include "spikemotion/core/parallel.h"
#include "workload.h"

namespace spikemotion {
namespace {

using benchmark::State;

constexpr Shape kClip{10, 72, 90, 2};
constexpr Extent kCells{2, 20, 20};

void measure(State& state, const std::function<void(Activity&)>& work) {
  state.SetLabel(select_target(state.range(0) == 1));
  Activity activity;
  with_threads(1, [&] {
    while (state.KeepRunning()) work(activity);
  });
  if (activity.neurons > 0) state.counters["firing%"] = 100.0 * activity.spikes / activity.neurons;
}

void measure_pooled(State& state, const Layer& layer, const Spikes& input, Extent cells) {
  measure(state, [&](Activity& sum) { fire_and_pool(layer, input, kTargetTime, cells, sum); });
}

void dense(State& state, Extent kernel, int channels, int filters) {
  const Spikes input = latency_code(make_textured_scene({10, 72, 90, channels}));
  measure_pooled(state, train_paper_layer(input, kernel, filters), input, kCells);
}

void sparse_inhibited(State& state, double active_fraction, int channels, int filters) {
  const Spikes input = latency_code(make_textured_scene({80, 72, 90, channels}, active_fraction));
  measure_pooled(state, train_inhibited_layer(input, {2, 5, 5}, filters), input, {1, 3, 3});
}

void unpooled(State& state, int filters) {
  const Spikes input = latency_code(make_textured_scene(kClip));
  const Layer layer = train_paper_layer(input, {1, 5, 5}, filters);
  measure(state, [&](Activity& sum) { fire(layer, input, sum); });
}

void two_layers(State& state, decltype(train_paper_layer) train) {
  const Spikes input = latency_code(make_textured_scene(kClip));
  const Layer first = train(input, {1, 5, 5}, 16);
  const auto hidden = [&](Activity& sum) { return fire(first, input, {1, 2, 2}, sum); };
  Activity ignored;
  const Layer second = train(hidden(ignored), {1, 5, 5}, 64);
  measure(state,
          [&](Activity& sum) { fire_and_pool(second, hidden(sum), kTargetTime, kCells, sum); });
}

void coding(State& state, int frames, double active_fraction) {
  const Volume<float> responses = make_textured_scene({frames, 72, 90, 2}, active_fraction);
  measure(state, [&](Activity&) { latency_code(responses); });
}

void stdp(State& state, double active_fraction, int channels) {
  const Spikes input = latency_code(make_textured_scene({10, 72, 90, channels}, active_fraction));
  Layer start{.kernel = {2, 5, 5}, .channels = channels};
  Random random(1);
  randomize(start, 64, 5, 1, random);
  const Matrix patches = draw_patches(input, start.kernel, PatchChoice::kByActivity, 40000);
  measure(state, [&](Activity&) {
    Layer layer = start;
    train_stdp(layer, patches, 100, {.threshold_rate = 0.3});
  });
}

#define CASE(...) \
  BENCHMARK_CAPTURE(__VA_ARGS__)->ArgName("avx2")->Arg(0)->Arg(1)->Unit(benchmark::kMillisecond)

CASE(dense, 5x5_64_filters, {1, 5, 5}, 2, 64);
CASE(dense, 5x5_16_filters, {1, 5, 5}, 2, 16);
CASE(dense, 5x5_256_filters, {1, 5, 5}, 2, 256);
CASE(dense, 3x3_64_filters, {1, 3, 3}, 2, 64);
CASE(dense, 9x9_64_filters, {1, 9, 9}, 2, 64);
CASE(dense, 5x5x2_64_filters, {2, 5, 5}, 2, 64);
CASE(dense, 5x5_6_channels, {1, 5, 5}, 6, 64);
CASE(sparse_inhibited, 5_percent_64_filters, 0.05, 2, 64);
CASE(sparse_inhibited, 20_percent_32_filters, 0.2, 2, 32);
CASE(sparse_inhibited, 20_percent_128_filters, 0.2, 2, 128);
CASE(sparse_inhibited, 10_percent_4_channels, 0.1, 4, 64);
CASE(two_layers, paper, train_paper_layer);
CASE(two_layers, inhibited, train_inhibited_layer);
CASE(coding, dense_10_frames, 10, 1);
CASE(coding, sparse_80_frames, 80, 0.1);
CASE(stdp, dense, 1, 2);
CASE(stdp, sparse_4_channels, 0.1, 4);
CASE(unpooled, 5x5_64_filters, 64);

}  // namespace
}  // namespace spikemotion
