#include "model/storage/safetensors.h"
#include "model/training_helpers.h"
#include "spikemotion/dataset/protocol.h"

namespace spikemotion {
namespace {

using ::testing::HasSubstr;

TEST(model_file, round_trip) {
  for (const Recipe& recipe : {make_toy_recipe(), make_quick_recipe("default")}) {
    SCOPED_TRACE(recipe.name);
    const Model model = train_toy_model(recipe);
    const Model loaded = parse_model(serialize_model(model), "x");
    ASSERT_EQ(loaded.network.streams.size(), model.network.streams.size());
    for (const auto& [actual, expected] :
         std::views::zip(loaded.network.streams, model.network.streams)) {
      EXPECT_EQ(actual.layers, expected.layers);
      EXPECT_EQ(actual.ramp_layer, expected.ramp_layer);
      EXPECT_EQ(actual.histories, expected.histories);
      EXPECT_EQ(actual.offsets, expected.offsets);
      EXPECT_EQ(actual.factors, expected.factors);
      EXPECT_EQ(actual.abstains_on_silence, expected.abstains_on_silence);
    }
    EXPECT_EQ(loaded.classes, model.classes);
    EXPECT_EQ(loaded.novelty_threshold, model.novelty_threshold);
    EXPECT_EQ(loaded.min_seconds, model.min_seconds);
    const Sample sample = make_toy_dataset(5).samples.back();
    EXPECT_EQ(predict(loaded, sample).scores, predict(model, sample).scores);
  }
}

TEST(model_file, network_round_trip) {
  Dataset dataset = make_square_dataset({{"down", {0, 2}}, {"right", {2, 0}}}, 2);
  dataset.samples.push_back(make_clip_sample({Volume<uint8_t>({12, 40, 40, 1}), 15}));
  Workspace workspace(dataset);
  for (const char* name : {"default", "spike-counts"}) {
    Features features;
    const Network network =
        train_extractor(workspace, make_quick_recipe(name), make_indices(4), 1, features);
    const Network loaded = parse_network(serialize_network(network), "n");
    EXPECT_TRUE(extract(workspace, loaded, make_indices(4)).values == features.values) << name;
    EXPECT_THAT(extract(workspace, loaded, Indices{4}).values.values, ::testing::Each(0)) << name;
    EXPECT_THAT(capture_error_message([&] { parse_model(serialize_network(network), "n"); }),
                HasSubstr("'classes' is missing"));
  }
}

TEST(model_file, corruption) {
  const std::string bytes = serialize_model(train_toy_model(make_toy_recipe("spatial")));
  Random random(1);
  for (int trial = 0; trial < 60; ++trial) {
    std::string corrupt = bytes;
    const size_t position = random.uniform_index(trial % 2 == 0 ? 2500 : bytes.size());
    if (trial % 3 == 0) {
      corrupt.resize(position);
    } else {
      corrupt[position] = static_cast<char>(corrupt[position] ^ (1 << random.uniform_index(8)));
    }
    const std::string message = capture_error_message(
        [&] { EXPECT_TRUE(serialize_model(parse_model(corrupt, "m")) == bytes); });
    EXPECT_THAT(message, ::testing::AnyOf(HasSubstr("m: not a usable model: "), "(accepted)"));
  }
}

TEST(model_file, video_as_model) {
  const TemporaryDirectory directory;
  const auto video = directory.write("long.avi", "RIFF....AVI LIST");
  std::filesystem::resize_file(video, uintmax_t{5} << 30);
  EXPECT_THAT(capture_error_message([&] { load_model(video); }),
              HasSubstr("it is not safetensors"));
}

TEST(model_file, invalid_contents) {
  const Archive original = parse_archive(serialize_model(train_toy_model()));
  const auto capture_error = [&](const auto& change) {
    Archive archive = original;
    change(archive);
    return capture_error_message([&] { parse_model(serialize_archive(archive), "m"); });
  };
  EXPECT_THAT(capture_error([](Archive& a) { a.metadata["format_version"] = "99"; }),
              HasSubstr("format version 99"));
  EXPECT_THAT(capture_error([](Archive& a) { a.tensors["readout.labels"].values[0] = 3; }),
              HasSubstr("expected labels from 0 to 2, got 3"));
  EXPECT_THAT(capture_error([](Archive& a) { a.tensors["readout.biases"] = Matrix(2, 2); }),
              HasSubstr("'readout.biases': expected shape"));
  EXPECT_THAT(capture_error([](Archive& a) { a.tensors["readout.support"].values[0] = NAN; }),
              HasSubstr("expected finite values"));
}

}  // namespace
}  // namespace spikemotion
