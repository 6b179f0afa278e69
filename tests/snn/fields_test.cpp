// The sorters of receptive fields, and their keys.

#include "snn/cpu/kernel_selection.h"
#include "snn/equations.h"

namespace spikemotion {
namespace {

TEST(kernel_selection, sorter) {
  using enum SorterKind;
  const auto select_sorter = [](const Layer& layer, InputSummary input) {
    return select_kernels(layer, true, input, true).sorter;
  };
  constexpr InputSummary kOnOff{.density = 0.5};
  EXPECT_EQ(select_sorter({.kernel = {1, 5, 5}}, kOnOff), kSquare5);
  EXPECT_EQ(select_sorter({.kernel = {1, 3, 3}}, kOnOff), kSquare3);
  EXPECT_EQ(select_sorter({.kernel = {2, 5, 5}}, kOnOff), kNarrow);
  EXPECT_EQ(select_sorter({}, {.density = 0.5, .has_one_plane = false}), kNarrow);
  EXPECT_EQ(select_sorter({.kernel = {1, 7, 7}}, kOnOff), kNarrow);
  EXPECT_EQ(select_sorter({.stride = {1, 2, 1}}, kOnOff), kNarrow);
  EXPECT_EQ(select_sorter({}, {.density = 0.1}), kNarrow);
  EXPECT_EQ(select_sorter({.kernel = {}, .channels = 256}, kOnOff), kNarrow);
  EXPECT_EQ(select_sorter({.kernel = {}, .channels = 257}, kOnOff), kWide);
  EXPECT_EQ(select_sorter({}, {.density = 0.5, .has_exact_ticks = false}), kWide);
}

TEST(kernel_selection, neurons) {
  EXPECT_EQ(select_kernels({}, true, {}, true).neurons, NeuronKind::kInteger);
  EXPECT_EQ(select_kernels({}, false, {}, true).neurons, NeuronKind::kFloat);
  EXPECT_EQ(select_kernels({}, true, {}, false),
            (KernelSelection{SorterKind::kWide, NeuronKind::kFloat}));
}

TEST(layer, dense_input) {
  Random random(9);
  for (const Extent kernel : {Extent{1, 1, 3},
                              {1, 2, 3},
                              {1, 3, 3},
                              {1, 5, 5},
                              {2, 4, 5},

                              {1, 9, 9}}) {
    Layer layer = make_random_layer(kernel, 2, 5, kernel.count() * 0.3, random);
    const auto times = make_mostly_full_rows(kernel.frames + 1, kernel.height + 4, 27, random);
    EXPECT_TRUE(matches_equations(layer, times)) << kernel.count();
    round_weights(layer);
    layer.stride.width = kernel.height % 2 == 0 ? 2 : 1;
    EXPECT_TRUE(matches_equations(layer, times, 0.2F, {1, 2, 5})) << kernel.count();
  }
}

/// Each pixel has one spike.
Volume<float> make_one_spike_per_pixel(Shape shape, Random& random) {
  Volume<float> times(shape, kNoSpike);
  for (size_t i = 0; i < times.values.size(); i += shape.channels) {
    times.values[i + random.uniform_index(shape.channels)] = random.uniform_index(1024) / 1024.0F;
  }
  return times;
}

TEST(layer, on_off_input) {
  Random random(13);
  for (const int side : {3, 5, 7}) {
    // An odd count of tiles, and rows that are full or have one gap.
    Volume<float> times = make_one_spike_per_pixel({1, side + 2, side + 36, 2}, random);
    times.at(0, 1, 20, 0) = times.at(0, 1, 20, 1) = kNoSpike;
    for (const int filters : {7, 16, 29, 33}) {
      Layer layer = make_random_layer({1, side, side}, 2, filters, side * side * 0.35, random);
      round_weights(layer);
      EXPECT_TRUE(matches_equations(layer, times, 0.4F, {1, 2, 11})) << side << " " << filters;
    }
  }
}

TEST(layer, strides_and_empty_rows) {
  Random random(16);
  Layer layer = make_random_layer({1, 3, 3}, 2, 5, 2, random);
  round_weights(layer);
  for (const int width : {7, 40}) {
    // Two bands, of which the first has an odd count of rows.
    Volume<float> times = make_one_spike_per_pixel({3, 41, width, 2}, random);
    for (const int y : {0, 5, 6, 7, 20, 40}) std::fill_n(&times.at(2, y, 0), 2 * width, kNoSpike);
    for (const int stride : {1, 2}) {
      layer.stride = {stride, 1, stride};
      EXPECT_TRUE(matches_equations(layer, times, 0.4F, {1, 4, 3})) << width << " " << stride;
    }
  }
}

TEST(layer, dense_row_after_inactive_row) {
  Random random(12);
  Layer layer = make_random_layer({1, 3, 3}, 1, 4, 1, random);
  std::ranges::fill(layer.weights.values, 1);
  std::ranges::fill(layer.thresholds, 7);
  Volume<float> times = make_random_times({1, 4, 20, 1}, 1, 64, random);
  std::fill_n(times.values.begin(), 20, kNoSpike);
  EXPECT_TRUE(matches_equations(layer, times));
}

TEST(layer, field_sizes) {
  Random random(2);
  // One size in each count of blocks, across the limit of narrow keys.
  for (int synapses = 8; synapses <= 400; synapses += 8) {
    Layer layer = make_random_layer({1, 1, 1}, synapses, 8, synapses * 0.3, random);
    if (synapses % 16 == 0) round_weights(layer);
    EXPECT_TRUE(matches_equations(layer, make_random_times({1, 1, 4, synapses}, 1, 1024, random)))
        << synapses;
  }
}

TEST(layer, many_channels) {
  Random random(14);
  for (const auto& [kernel, channels] :
       {std::pair{Extent{1, 3, 3}, 16}, {{1, 5, 5}, 13}, {{2, 3, 3}, 20}, {{1, 7, 2}, 37}}) {
    Volume<float> times =
        make_random_times({kernel.frames, kernel.height + 1, 20, channels}, 0.9, 64, random);
    // Strips of other lengths, and none.
    std::fill_n(&times.at(0, 1, 0), 11 * channels, kNoSpike);
    std::fill_n(&times.at(0, 2, 9), 2 * channels, kNoSpike);
    Layer layer = make_random_layer(kernel, channels, 35, kernel.count() * channels * 0.35, random);
    round_weights(layer);
    for (const bool inhibition : {false, true}) {
      layer.inhibition = inhibition;
      EXPECT_TRUE(matches_equations(layer, times, 0.3F, {1, 2, 3})) << layer.synapses();
    }
  }
}

TEST(layer, narrow_key_boundaries) {
  Random random(4);
  const Layer layer = make_random_layer({1, 1, 3}, 1, 20, 1, random);
  for (const float edge : {1.0F, 1 - 0x1p-24F, 1 - 0x1p-23F, 0x1p-24F, 0x1p-25F, 1e-40F, -0.0F}) {
    const auto times = make_volume({1, 1, 6, 1}, {edge, 0, 0.5, edge, edge, kNoSpike});
    EXPECT_TRUE(matches_equations(layer, times)) << edge;
  }
}

TEST(layer, latency_code_fits_narrow_keys) {
  Random random(5);
  Volume<float> responses({1, 10, 100, 2});
  for (float& response : responses.values) response = std::exp(random.uniform(-20, 3));
  for (const Spike spike : latency_code(responses).events) {
    EXPECT_EQ(NarrowKeys::is_inexact(spike.time), 0) << spike.time;
  }
  EXPECT_EQ(NarrowKeys::is_inexact(0.1F), 1);
}

}  // namespace
}  // namespace spikemotion
