#include "spikemotion/snn/layer.h"

#include "snn/equations.h"
#include "spikemotion/core/parallel.h"
#include "support/reference.h"

namespace spikemotion {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(layer, random_shapes) {
  EXPECT_TRUE(rc::check([] {
    Random random(draw_integer(0, 1 << 30));
    const Extent kernel{draw_integer(1, 2), draw_integer(1, 4), draw_integer(1, 5)};
    const Shape shape{kernel.frames + draw_integer(0, 2), kernel.height + draw_integer(0, 3),
                      kernel.width + draw_integer(0, 36), draw_integer(1, 4)};
    const double density = *rc::gen::element(0.02, 0.1, 0.5, 1.0);
    const double threshold = kernel.count() * shape.channels * density * draw_integer(1, 12) / 20;
    Layer layer = make_random_layer(kernel, shape.channels, draw_integer(1, 40), threshold, random);
    layer.stride = {draw_integer(1, 3), draw_integer(1, 3), draw_integer(1, 3)};
    layer.inhibition = draw_integer(0, 1) == 1;
    if (draw_integer(0, 1) == 1) round_weights(layer);
    const auto times =
        make_random_times(shape, density, *rc::gen::element(0, 1, 4, 1 << 20), random);
    const testing::AssertionResult result =
        matches_equations(layer, times, draw_integer(0, 9) / 10.0F,
                          {draw_integer(1, 3), draw_integer(1, 3), draw_integer(1, 20)});
    if (!result) RC_FAIL(result.message());
  }));
}

TEST(layer, mismatch_report) {
  EXPECT_EQ(describe_differences("time", make_volume({1, 1, 2, 1}, {0.5, 0.25}),
                                 make_volume({1, 1, 2, 1}, {0.5, kNoSpike}), 1e-5),
            "time(frame 0, y 0, x 1, filter 0): expected inf, got 0.25\n");
}

TEST(layer, multiple_bands) {
  Random random(3);
  for (const int frames : {1, 2}) {
    const Layer layer = make_random_layer({frames, 3, 2}, 1, 3, 1, random);
    EXPECT_TRUE(matches_equations(layer, make_random_times({20, 45, 4, 1}, 0.4, 64, random), 0.3F,
                                  {2, 4, 2}));
  }
}

TEST(layer, inhibition_ties) {
  Layer layer{.kernel = {1, 1, 2}, .channels = 1, .inhibition = true, .weights = Matrix(3, 2)};
  layer.weights.values = {1, 0, 0, 1, 2, 0};
  layer.thresholds = {1, 1, 1};
  Activity activity;
  const Spikes input = from_spike_times(make_volume({1, 1, 2, 1}, {0.25, 0.25}));
  EXPECT_THAT(to_spike_times(fire(layer, input, activity)).values,
              ElementsAre(0.25, kNoSpike, 0.25));
  EXPECT_EQ(activity, (Activity{.neurons = 3, .spikes = 2, .synaptic_operations = 6}));
}

TEST(layer, empty_input) {
  Random random(6);
  const Layer layer = make_random_layer({2, 3, 3}, 2, 5, 1, random);
  EXPECT_TRUE(matches_equations(layer, Volume<float>({3, 6, 20, 2}, kNoSpike), 0.5, {2, 2, 2}));
}

TEST(layer, thread_count_invariance) {
  Random random(7);
  const Layer layer = make_random_layer({2, 5, 5}, 2, 20, 5, random);
  const Spikes input = from_spike_times(make_random_times({12, 50, 30, 2}, 0.2, 1 << 20, random));
  Volume<float> sums[2];
  Spikes spikes[2];
  Activity activity[2];
  for (const int i : {0, 1}) {
    with_threads(i + 1, [&] {
      sums[i] = fire_and_pool(layer, input, 0.2F, {}, activity[i]);
      spikes[i] = fire(layer, input, activity[i]);
    });
  }
  EXPECT_GT(activity[0].spikes, 0U);
  EXPECT_TRUE(sums[0] == sums[1] && spikes[0] == spikes[1] && activity[0] == activity[1]);
}

TEST(layer, invalid_arguments) {
  Random random(8);
  const Layer valid_layer = make_random_layer({1, 3, 3}, 2, 4, 1, random);
  const auto get_error = [&](void (*corrupt)(Layer&)) {
    Layer layer = valid_layer;
    corrupt(layer);
    return capture_error_message([&] { validate(layer); });
  };
  EXPECT_THAT(get_error([](Layer& l) { l.weights.at(1, 1) = -1; }), HasSubstr("negative"));
  EXPECT_THAT(get_error([](Layer& l) { l.weights.at(1, 1) = NAN; }), HasSubstr("finite"));
  EXPECT_THAT(get_error([](Layer& l) { l.thresholds[3] = 0; }), HasSubstr("positive"));
  EXPECT_THAT(get_error([](Layer& l) { l.thresholds.clear(); }), HasSubstr("filters"));
  EXPECT_THAT(get_error([](Layer& l) { l.channels = 3; }), HasSubstr("4 x 18 weights"));
  EXPECT_THAT(get_error([](Layer& l) { l.stride.width = 0; }), HasSubstr("stride"));
  EXPECT_THAT(get_error([](Layer& l) { l.kernel = {65536, 65536, 1}; }), HasSubstr("at most"));
  EXPECT_THAT(capture_error_message([&] { get_output_shape(valid_layer, {1, 2, 9, 2}); }),
              HasSubstr("smaller"));
  EXPECT_THAT(capture_error_message([&] { get_output_shape(valid_layer, {1, 9, 9, 1}); }),
              HasSubstr("channels"));
  const Spikes input = from_spike_times(Volume<float>({1, 3, 3, 2}));
  Activity activity;
  EXPECT_THAT(capture_error_message([&] { fire(valid_layer, input, {1, 1, 0}, activity); }),
              HasSubstr("window"));
  EXPECT_THAT(capture_error_message([&] { fire_and_pool(valid_layer, input, 1, {}, activity); }),
              HasSubstr("target"));
  EXPECT_THAT(
      capture_error_message([&] { fire_and_pool(valid_layer, input, 0, {1, 0, 1}, activity); }),
      HasSubstr("cell"));
}

TEST(layer, csnn_simulator_reference) {
  SKIP_WITHOUT_REAL_DATA("reference");
  const auto values = [](const char* name) {
    return reference_array("inference.json", name).values;
  };
  Layer layer{.kernel = {2, 5, 5}, .weights = Matrix(10, 100), .thresholds = values("thresholds")};
  layer.weights.values = values("weights");
  const Spikes input = from_spike_times(make_volume({3, 9, 11, 2}, values("input_times")));
  const std::vector<float> expected = values("output_times");
  run_on_every_target([&] {
    Activity activity;
    EXPECT_EQ(to_spike_times(fire(layer, input, activity)).values, expected);
  });
}

}  // namespace
}  // namespace spikemotion
