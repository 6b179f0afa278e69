// Rounded weights, and the integer neurons that run on them.

#include "snn/equations.h"
#include "snn/weights.h"

namespace spikemotion {
namespace {

using testing::ElementsAre;

TEST(layer, tied_filters) {
  Random random(1);
  for (const int filters : {16, 48, 64, 65, 130, 200, 450}) {
    Layer layer = make_random_layer({1, 3, 3}, 2, filters, 3, random);
    // Integers, so that potentials meet thresholds exactly and filters cross together.
    for (float& weight : layer.weights.values) weight = weight > 0.7 ? 1 : 0;
    for (float& threshold : layer.thresholds) threshold = random.uniform_index(20) == 0 ? 2 : 4;
    // The first runs in integers. The second is not quantized, and runs in floats.
    for (const float first_weight : {0.0F, 1e-9F}) {
      layer.weights.at(0, 0) = first_weight;
      for (const bool inhibition : {false, true}) {
        layer.inhibition = inhibition;
        // Eighths fit narrow keys, and sevenths do not.
        for (const int steps : {8, 7}) {
          EXPECT_TRUE(
              matches_equations(layer, make_random_times({1, 4, 22, 2}, 0.5, steps, random)))
              << filters;
        }
      }
    }
  }
}

TEST(layer, every_firing_rank) {
  Random random(17);
  for (int synapses = 1; synapses <= 36; ++synapses) {
    const auto times = make_random_times({1, 1, 35, synapses}, 0.97, 64, random);
    for (const int filters : {11, 27}) {
      Layer layer = make_random_layer({1, 1, 1}, synapses, filters, 1, random);
      // From the first spike to none.
      for (int i = 0; i < filters; ++i) layer.thresholds[i] = 0.01 + 0.7 * synapses * i / filters;
      round_weights(layer);
      EXPECT_TRUE(matches_equations(layer, times)) << synapses << " " << filters;
    }
  }
}

TEST(layer, early_exit_prediction) {
  Random random(10);
  const auto times = make_mostly_full_rows(1, 24, 70, random);
  for (const int filters : {9, 30, 70}) {
    Layer layer = make_random_layer({1, 5, 3}, 2, filters, 3.5, random);
    round_weights(layer);
    EXPECT_TRUE(matches_equations(layer, times, 0.6F, {1, 3, 9})) << filters;
  }
}

TEST(layer, round_weights) {
  Random random(11);
  Layer layer = make_random_layer({1, 3, 3}, 2, 9, 1, random);
  layer.thresholds = {1, 0.3, 2 - 0x1p-14F, 2 - 0x1p-15F, 2, 7.3, 1e-40F, 1e5, 3e38};
  std::ranges::transform(layer.weights.row(8), layer.weights.row(8).begin(),
                         [](float w) { return w * 2e38F; });
  const Layer trained = layer;
  EXPECT_FALSE(quantize_weights(layer) != nullptr);
  round_weights(layer);
  EXPECT_TRUE(quantize_weights(layer) != nullptr);
  EXPECT_EQ(layer.thresholds, trained.thresholds);
  for (size_t i = 0; i < layer.weights.values.size(); ++i) {
    EXPECT_NEAR(layer.weights.values[i], trained.weights.values[i],
                layer.thresholds[i / 18] / 32767.0);
  }
  EXPECT_TRUE(matches_equations(layer, make_random_times({1, 6, 20, 2}, 0.8, 64, random)));
}

TEST(layer, exact_quantized_threshold) {
  Layer layer{.kernel = {1, 1, 2}, .channels = 1, .weights = Matrix(4, 2)};
  layer.weights.values = {0.5, 0.5, 0.5, 0.5 - 0x1p-14F, 0.5, 0.5, 9, 0};
  layer.thresholds = {1, 1, 1 + 0x1p-20F, 2 - 0x1p-14F};
  ASSERT_TRUE(quantize_weights(layer) != nullptr);
  const Spikes input = from_spike_times(make_volume({1, 1, 2, 1}, {0.25, 0.5}));
  run_on_every_target([&] {
    Activity activity;
    EXPECT_THAT(to_spike_times(fire(layer, input, activity)).values,
                ElementsAre(0.5, kNoSpike, kNoSpike, 0.25));
  });
}

TEST(layer, max_quantized_synapses) {
  Random random(15);
  for (const int synapses : {QuantizedWeights::kMaxSynapses, QuantizedWeights::kMaxSynapses + 1}) {
    Layer layer = make_random_layer({1, 1, 1}, synapses, 3, 1, random);
    std::ranges::fill(layer.weights.values, 1);
    layer.weights.at(0, 0) = 1e6;
    layer.thresholds = {9, 1.0F * synapses, synapses + 1.0F};
    EXPECT_EQ(quantize_weights(layer) != nullptr, synapses == QuantizedWeights::kMaxSynapses);
    EXPECT_TRUE(matches_equations(layer, make_random_times({1, 1, 1, synapses}, 1, 0, random)));
  }
}

}  // namespace
}  // namespace spikemotion
