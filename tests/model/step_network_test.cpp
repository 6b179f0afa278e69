#include "model/recipes/layout.h"
#include "model/training_helpers.h"

namespace spikemotion {
namespace {

using ::testing::HasSubstr;

TEST(step_network, two_stream_recipes) {
  for (const char* name :
       {"spatial", "two-stream-early-fusion", "two-stream-optical-flow", "subtraction-3d",
        "two-stream-frame-subtraction", "two-stream-motion-grid", "two-stream-3d"}) {
    const Model model = train_toy_model(make_toy_recipe(name));
    EXPECT_EQ(predict_class_name(model, make_clip_sample(make_moving_square(2, 0, 100))), "right")
        << name;
    EXPECT_EQ(predict_class_name(model, make_clip_sample(make_moving_square(0, 2, 101))), "down")
        << name;
  }
}

TEST(step_network, stacked_layers) {
  Recipe recipe = make_toy_recipe("spatial");
  const Model one_layer = train_toy_model(recipe);
  set_key(recipe, "layers", "2");
  set_key(recipe, "streams.spatial.layers.2.spike_pool", "2");
  set_key(recipe, "streams.spatial.layers.2.kernel", "[2, 3, 3]");
  const Model model = parse_model(serialize_model(train_toy_model(recipe)), "x");
  const std::vector<Layer>& layers = model.network.streams[0].layers;
  EXPECT_EQ(layers[0], one_layer.network.streams[0].layers[0]);
  EXPECT_EQ(layers[1].weights.columns, 2U * 3 * 3 * 8);
  EXPECT_EQ(predict_class_name(model, make_clip_sample(make_moving_square(2, 2, 100))), "diagonal");
}

Spikes make_random_spikes(Shape shape, Random& random) {
  Volume<float> responses(shape);
  for (float& response : responses.values) response = static_cast<float>(random.uniform(-1, 1));
  return latency_code(responses);
}

TEST(step_network, spike_pool_of_each_layer) {
  Recipe recipe = make_toy_recipe("spatial");
  set_key(recipe, "layers", "2");
  set_key(recipe, "streams.spatial.layers.1.spike_pool", "[1, 2, 1]");
  set_key(recipe, "streams.spatial.layers.2.spike_pool", "[2, 1, 3]");
  Stream stream = make_network(recipe).streams[0];
  Random random(1);
  Layer& first = stream.layers.emplace_back(make_empty_layer(recipe, stream.settings, 0));
  randomize(first, 8, 2, 0.5, random);
  const Spikes input = make_random_spikes({4, 24, 30, 2}, random);
  const auto get_layer_input = [&](size_t index) {
    Spikes result;
    use_layer_input(stream, index, input, Device::kCpu,
                    [&](const Spikes& spikes) { result = spikes; });
    return result;
  };

  const Spikes first_input = pool_spikes(input, {1, 2, 1});
  EXPECT_TRUE(get_layer_input(0) == first_input);
  Activity activity;
  EXPECT_TRUE(get_layer_input(1) == pool_spikes(fire(first, first_input, activity), {2, 1, 3}));
  EXPECT_GT(activity.spikes, 0U);
}

TEST(step_network, traces_match_equation) {
  Recipe recipe = make_toy_recipe("spatial");
  StreamSettings& settings = recipe.streams[0];
  settings.pooling = Pooling::kTraces;
  settings.pool = {{1, 1, 2}};
  settings.layers[0] = {.filters = 3, .kernel = {2, 2, 3}, .stride = {1, 2, 2}};
  Stream stream = make_network(recipe).streams[0];
  Random random(1);
  Layer& layer = stream.layers.emplace_back(make_empty_layer(recipe, settings, 0));
  randomize(layer, 3, 6, 0.5, random);
  const Spikes input = make_random_spikes({3, 6, 9, 2}, random);
  Activity activity;
  const Volume<float> input_times = to_spike_times(input);
  const Volume<float> output_times = to_spike_times(fire(layer, input, activity));
  ASSERT_GT(activity.spikes, 10U);
  ASSERT_LT(activity.spikes, activity.neurons);

  using std::views::iota;
  std::vector<float> expected(size_t{2} * 3 * 24);
  for (const auto [t, y, x, filter, synapse] :
       std::views::cartesian_product(iota(0, 2), iota(0, 3), iota(0, 4), iota(0, 3), iota(0, 24))) {
    if (output_times.at(t, y, x, filter) == kNoSpike) continue;
    const float time = input_times.at(t + synapse / 12, 2 * y + synapse / 6 % 2,
                                      2 * x + synapse / 2 % 3, synapse % 2);
    expected[(x / 2 * 3 + filter) * 24 + synapse] +=
        (time == kNoSpike ? 0 : 1 - time) - layer.weights.at(filter, synapse);
  }
  EXPECT_THAT(run_stream(stream, {input}).features,
              ::testing::Pointwise(::testing::FloatNear(1e-4), expected));
}

TEST(step_network, degenerate_clips) {
  Recipe recipe = make_toy_recipe("subtraction-3d");
  recipe.video.frames = 0;
  const Model model = train_toy_model(recipe);
  // A black clip gives no spike, so neither its length nor its size can change its scores.
  const Sample one_frame = make_clip_sample({Volume<uint8_t>({1, 40, 17, 1})});
  predict_class_name(model, one_frame);
  EXPECT_EQ(predict(model, one_frame).scores,
            predict(model, make_clip_sample({Volume<uint8_t>({8, 32, 32, 1})})).scores);
  const Sample small = make_clip_sample({Volume<uint8_t>({8, 4, 4, 1})});
  EXPECT_THAT(capture_error_message([&] { predict(model, small); }), HasSubstr("new.avi: stream"));
}

}  // namespace
}  // namespace spikemotion
