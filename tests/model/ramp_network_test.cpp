#include "model/training_helpers.h"

namespace spikemotion {
namespace {

// Dense flow is not exactly symmetric, so these are the front ends that mirror exactly.
Recipe make_symmetric_recipe() {
  return parse_recipe(R"(
[video]
step = 1
frames = 0
scale = 1
[stream]
encoder = "ramp"
direction_cells = true
cell_sizes = [[1, 4, 4], [2, 6, 6]]
gate = "change"
pooling = "traces-and-squares"
pool = [[1, 1, 3], [2, 2, 1]]
pool_quantiles = "all"
normalization = "centered"
[layer]
filters = 6
kernel = [2, 2, 2]
whitening = 10
epochs = 5
patches = 200
stdp_rate = 0.05
threshold_rate = 0.001
[readout]
classifier = "least-squares"
mirror = "always"
[[streams]]
name = "gradient"
front_end = "gradient"
[[streams]]
name = "change-gradient"
front_end = "change-gradient"
[[streams]]
name = "normal-flow"
front_end = "normal-flow"
)",
                      "symmetric");
}

TEST(ramp_network, mirroring_negates_odd_blocks) {
  const Recipe recipe = make_symmetric_recipe();
  const Network network = train_toy_model(recipe).network;
  const Clip clip = make_moving_square(2, 1, 100);
  Workspace workspace({"pair", {make_clip_sample(clip), make_clip_sample(flip_grey_clip(clip))}});
  // The clip, its flipped pixels, and then the derived mirror image of each.
  const Matrix rows = extract(workspace, network, make_indices(2), {.mirrors = true}).values;
  const std::vector<Block> blocks = get_feature_blocks(recipe);
  ASSERT_EQ(blocks.size(), 3U * 2 * 2);
  for (const Block& block : blocks) {
    SCOPED_TRACE(std::format("stream {}, grid {}, odd {}", block.stream, block.grid, block.is_odd));
    const auto get_block = [&](size_t row) {
      return rows.row(row).subspan(block.begin, block.size);
    };
    std::vector<float> expected(std::from_range, get_block(0));
    EXPECT_GT(std::ranges::max(expected), 0.03);
    for (float& value : expected) value *= block.is_odd ? -1 : 1;
    EXPECT_THAT(expected, ::testing::Pointwise(::testing::FloatNear(0.01), get_block(1)));
    EXPECT_THAT(expected, ::testing::Pointwise(::testing::FloatNear(1e-5), get_block(2)));
  }
}

TEST(ramp_network, every_pooling_and_classifier_learns) {
  for (const auto& [key, value] : {std::pair("pooling", "spikes"),
                                   {"pooling", "traces"},
                                   {"pool_quantiles", "none"},
                                   {"whitening", "0"},
                                   {"epochs", "0"},
                                   {"filters", "5"},
                                   {"layers", "0"},
                                   {"mirror", "never"},
                                   {"solver", "blocks"},
                                   {"classifier", "spiking-ramp"},
                                   {"classifier", "svm"}}) {
    SCOPED_TRACE(std::format("{}={}", key, value));
    Recipe recipe = make_symmetric_recipe();
    set_key(recipe, key, value);
    const Model model = train_and_reload(make_toy_dataset(), recipe);
    EXPECT_EQ(predict_class_name(model, make_clip_sample(make_moving_square(2, 0, 100))), "right");
    EXPECT_EQ(predict_class_name(model, make_clip_sample(make_moving_square(0, 2, 101))), "down");
  }
}

TEST(ramp_network, degenerate_clips) {
  const Model model = train_toy_model(make_quick_recipe("default"));
  Random random(1);
  for (const Shape shape : {Shape{1, 32, 32, 1},
                            {2, 32, 32, 3},
                            {12, 1, 1, 1},
                            {12, 2, 3, 1},
                            {4, 500, 8, 1},
                            {4, 8, 500, 1},
                            {3, 1, 3000, 1},
                            {3, 3000, 1, 1}}) {
    SCOPED_TRACE(std::format("{} frames of {}x{}", shape.frames, shape.width, shape.height));
    Clip clip{Volume<uint8_t>(shape), 15};
    for (uint8_t& pixel : clip.pixels.values) pixel = static_cast<uint8_t>(random.bits());
    const Sample sample = make_clip_sample(clip);
    predict_class_name(model, sample);
    const bool lacks_motion = shape.frames <= 2 || shape.width * shape.height == 1;
    EXPECT_TRUE(predict(model, sample).unknown || !lacks_motion);
  }
}

}  // namespace
}  // namespace spikemotion
