// The layer's other tests also run on the GPU, against the equations. These are too large for that.

#include "spikemotion/snn/device.h"

#include "snn/cases.h"
#include "spikemotion/core/parallel.h"

namespace spikemotion {
namespace {

using testing::HasSubstr;

struct LayerResult {
  LayerResult(const Layer& layer, const Spikes& input, Extent cells)
      : spikes(fire(layer, input, activity)),
        sums(fire_and_pool(layer, input, 0.3F, cells, activity)) {}
  bool operator==(const LayerResult&) const = default;

  Activity activity;
  Spikes spikes;
  Volume<float> sums;
};

void expect_same_on_gpu(const Layer& layer, const Spikes& input, Extent cells) {
  const LayerResult expected(layer, input, cells);
  EXPECT_GT(expected.activity.spikes, 0U);
  run_on_gpu([&] { EXPECT_TRUE(LayerResult(layer, input, cells) == expected); });
}

TEST(device, unknown_name) {
  EXPECT_THAT(capture_error_message([] { use_device("gpu"); }),
              HasSubstr("cpu or cuda, not 'gpu'"));
}

TEST(device, unavailable_gpu) {
  if (get_gpu_error().empty()) GTEST_SKIP() << "there is a GPU";
  EXPECT_THAT(capture_error_message([] { use_device("cuda"); }), HasSubstr("device cuda: "));
  EXPECT_EQ(get_default_device(), Device::kCpu);
  Random random(1);
  const Layer layer = make_random_layer({}, 1, 1, 1, random);
  const Spikes input = from_spike_times(Volume<float>({1, 1, 1, 1}));
  Activity activity;
  EXPECT_THAT(capture_error_message([&] { fire(layer, input, activity, Device::kCuda); }),
              HasSubstr("device cuda: "));
}

class gpu : public testing::Test {
 protected:
  void SetUp() override {
    if (!get_gpu_error().empty()) GTEST_SKIP() << get_gpu_error();
  }

  Random random{1};
};

TEST_F(gpu, bands_across_chunks) {
  Layer layer = make_random_layer({2, 5, 5}, 2, 250, 12, random);
  round_weights(layer);
  const Spikes input =
      from_spike_times(make_random_times({21, 131, 150, 2}, 0.25, 1 << 24, random));
  for (const bool inhibition : {false, true}) {
    layer.inhibition = inhibition;
    expect_same_on_gpu(layer, input, {2, 3, 7});
  }
}

TEST_F(gpu, synapse_limit) {
  for (const int channels : {30, 31}) {
    // More rows than a warp has lanes.
    const Extent kernel{5, 10, 2};
    const Layer layer = make_random_layer(kernel, channels, 33, 30 * channels, random);
    expect_same_on_gpu(
        layer, from_spike_times(make_random_times({6, 11, 5, channels}, 0.9, 64, random)), {});
  }
}

TEST_F(gpu, concurrent_clips) {
  const Layer layer = make_random_layer({1, 3, 3}, 2, 40, 2, random);
  std::vector<Spikes> inputs;
  std::vector<LayerResult> expected;
  for (int i = 0; i < 64; ++i) {
    inputs.push_back(from_spike_times(make_random_times({3, 20 + i, 40, 2}, 0.4, 256, random)));
    expected.emplace_back(layer, inputs.back(), Extent{1, 4, 4});
  }
  run_on_gpu([&] {
    parallel_for(inputs.size(), [&](size_t i) {
      EXPECT_TRUE(LayerResult(layer, inputs[i], {1, 4, 4}) == expected[i]);
    });
  });
}

}  // namespace
}  // namespace spikemotion
