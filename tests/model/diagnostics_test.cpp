#include "model/training_helpers.h"
#include "spikemotion/video/writer.h"

namespace spikemotion {
namespace {

using ::testing::HasSubstr;

std::string capture_training_error(Recipe recipe, std::string_view key, std::string_view value) {
  set_key(recipe, key, value);
  return capture_error_message([&] { train_toy_model(recipe); });
}

std::string capture_training_warnings(const Dataset& dataset, const Recipe& recipe) {
  std::string warnings;
  train_on_dataset(dataset, recipe, Workspace::kDefaultBudget,
                   {.on_warning = [&](const std::string& message) { warnings += message + '\n'; }});
  return warnings;
}

TEST(diagnostics, silent_layer) {
  EXPECT_THAT(capture_training_error(make_toy_recipe(), "threshold_mean", "1000"),
              HasSubstr("emitted 0 spikes on 12 clips; reduce threshold_mean (1000)"));
  EXPECT_THAT(capture_training_error(make_toy_recipe(), "cutoff", "255"),
              HasSubstr("received 0 spikes on 12 clips; reduce cutoff (255)"));
}

TEST(diagnostics, dead_filters) {
  Recipe recipe = make_toy_recipe("spatial");
  recipe.streams[0].layers[0] = {
      .filters = 32, .epochs = 0, .threshold_mean = 60, .threshold_deviation = 50};
  EXPECT_THAT(capture_training_warnings(make_toy_dataset(), recipe),
              HasSubstr("stream spatial, layer 1: half or more of its filters are dead"));
}

TEST(diagnostics, thresholds_at_minimum) {
  Recipe recipe = make_toy_recipe("spatial");
  set_key(recipe, "layers", "2");
  set_key(recipe, "patch_choice", "activity");
  const auto capture_warnings = [&](const char* first_time, const char* second_time) {
    set_key(recipe, "streams.spatial.layers.1.target_time", first_time);
    set_key(recipe, "streams.spatial.layers.2.target_time", second_time);
    return capture_training_warnings(make_toy_dataset(), recipe);
  };
  EXPECT_THAT(capture_warnings("0.7", "0.05"),
              HasSubstr("layer 2: half or more of its thresholds sank to min_threshold"));
  EXPECT_THAT(capture_warnings("0.7", "0.95"), ::testing::Not(HasSubstr("min_threshold")));
}

TEST(diagnostics, accuracy_at_chance) {
  Dataset dataset = make_toy_dataset(6);
  for (size_t i = 0; i < 18; ++i) dataset.samples[i].label = std::to_string((i + i / 3) % 3);
  EXPECT_THAT(capture_training_warnings(dataset, make_toy_recipe()),
              HasSubstr("not clearly above chance"));
}

TEST(diagnostics, single_class) {
  Workspace workspace(make_toy_dataset());
  const std::vector<size_t> all_right = {0, 3, 6};
  EXPECT_THAT(capture_error_message([&] { train(workspace, make_toy_recipe(), all_right, 1); }),
              HasSubstr("'right'"));
}

TEST(limits, memory) {
  const Dataset dataset = make_square_dataset({{"left", {-2, 0}}, {"right", {2, 0}}}, 1);
  const auto capture_error = [&](const char* name, std::string_view key, std::string_view value) {
    Recipe recipe = load_recipe(name);
    set_key(recipe, key, value);
    return capture_error_message([&] { train_on_dataset(dataset, recipe); });
  };
  EXPECT_THAT(capture_error("spike-counts", "patches", "40000"),
              HasSubstr("reduce epochs or patches"));
  EXPECT_THAT(capture_error("default", "patches", "1000000"),
              HasSubstr("reduce epochs or patches"));
  EXPECT_THAT(capture_error("spike-counts", "view_size", "4096"),
              HasSubstr("left0: 12 frames of 40x40"));
}

TEST(limits, long_file) {
  const TemporaryDirectory directory;
  const Sample sample{.path = directory / "long.avi"};
  write_video(sample.path, make_moving_square(0, 0, 1, 33));
  // 32 views of 4096 x 4096 are 2^29 neurons. A spiking stream has two for each pixel.
  EncoderSettings points = load_recipe("rank-order").streams[0].encoder;
  EncoderSettings spiking = load_recipe("spatial").streams[0].encoder;
  points.size = spiking.size = 4096;
  spiking.track = true;
  const auto capture_error = [&](const Sample& part, const EncoderSettings& encoder) {
    Workspace workspace({"long", {part}});
    return capture_error_message([&] { load_sample(workspace, 0, {}, {&encoder, 1}); });
  };
  EXPECT_THAT(capture_error(sample, points), HasSubstr("more than 32 frames of 32 x 32"));
  EXPECT_THAT(capture_error(sample, spiking), HasSubstr("more than 16 frames of 32 x 32"));
  EXPECT_EQ(capture_error({.path = sample.path, .range = {1, 16}}, spiking), "(accepted)");
}

}  // namespace
}  // namespace spikemotion
