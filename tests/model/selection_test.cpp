#include "model/training_helpers.h"

namespace spikemotion {
namespace {

using ::testing::ElementsAre;

class selection : public ::testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(recipes, selection, ::testing::Values("default", "spike-counts"));

TEST(mirroring, only_dropped_for_directions) {
  for (const char* name : {"default", "spike-counts", "fully-spiking"}) {
    const Model sides = train_and_reload(
        make_square_dataset({{"left", {-2, 0}}, {"right", {2, 0}}}), make_quick_recipe(name));
    EXPECT_THAT(sides.head.mirrored, ElementsAre(false, false)) << name;
    EXPECT_EQ(predict_class_name(sides, make_square_sample(-2, 0)), "left") << name;
    EXPECT_EQ(predict_class_name(sides, make_square_sample(2, 0)), "right") << name;

    const Model axes = train_and_reload(make_square_dataset({{"across", {2, 0}}, {"down", {0, 2}}}),
                                        make_quick_recipe(name));
    EXPECT_EQ(predict_class_name(axes, make_square_sample(-2, 0)), "across") << name;
  }
}

TEST_P(selection, direction_pair_among_classes) {
  const Model model = train_and_reload(
      make_square_dataset(
          {{"left", {-2, 0}}, {"right", {2, 0}}, {"slanted", {2, 2}}, {"up", {0, -2}}}),
      make_quick_recipe(GetParam()));
  EXPECT_FALSE(model.head.mirrored[0] || model.head.mirrored[1]);
  EXPECT_EQ(predict_class_name(model, make_square_sample(-2, 0)), "left");
  EXPECT_EQ(predict_class_name(model, make_square_sample(2, 0)), "right");
}

TEST_P(selection, one_clip_per_class) {
  const Model model =
      train_and_reload(make_square_dataset({{"left", {-2, 0}}, {"right", {2, 0}}}, 1),
                       make_quick_recipe(GetParam()));
  EXPECT_THAT(model.head.mirrored, ElementsAre(false, false));
  EXPECT_EQ(predict_class_name(model, make_square_sample(-2, 0)), "left");
}

TEST_P(selection, class_with_one_subject) {
  Dataset dataset = make_square_dataset(
      {{"down", {0, 2}}, {"left", {-2, 0}}, {"right", {2, 0}}, {"up", {0, -2}}}, 3);
  for (size_t i = 0; i < 12; ++i)
    dataset.samples[i].subject = std::to_string(i >= 3 && i < 9 ? 0 : i % 3);
  const Model model = train_and_reload(dataset, make_quick_recipe(GetParam()));
  EXPECT_THAT(model.head.mirrored, ::testing::Each(false));
  EXPECT_EQ(predict_class_name(model, make_square_sample(2, 0)), "right");
}

TEST_P(selection, still_images) {
  Dataset dataset = make_square_dataset({{"high", {0, 2}}, {"low", {0, -2}}});
  for (Sample& sample : dataset.samples) {
    sample.clip = std::make_shared<const Clip>(sample_clip(*sample.clip, {.frames = 1}));
  }
  const Model model = train_and_reload(dataset, make_quick_recipe(GetParam()));
  int motion_block_count = 0;
  for (const auto [block, weight] :
       std::views::zip(get_feature_blocks(model.network.recipe), model.head.weights)) {
    const std::string& front_end =
        model.network.recipe.streams[block.stream].encoder.front_end.name;
    if (!front_end.contains("flow")) continue;
    EXPECT_EQ(weight, 0) << front_end;
    ++motion_block_count;
  }
  EXPECT_GT(motion_block_count, 0);
  EXPECT_DOUBLE_EQ(model.validation_accuracy, 1);
}

Sample make_black_sample() {
  return make_clip_sample({Volume<uint8_t>({12, 40, 40, 1}), 15}, "nothing");
}

TEST_P(selection, black_clip) {
  Dataset dataset = make_square_dataset({{"down", {0, 2}}, {"left", {-2, 0}}, {"right", {2, 0}}});
  const Recipe recipe = make_quick_recipe(GetParam());
  EXPECT_THAT(predict(train_and_reload(dataset, recipe), make_black_sample()).scores,
              ::testing::Each(::testing::DoubleEq(1.0 / 3)));

  for (int frames = 8; frames < 12; ++frames) {
    Sample& sample = dataset.samples.emplace_back(make_black_sample());
    sample.clip = std::make_shared<const Clip>(sample_clip(*sample.clip, {.frames = frames}));
  }
  const Model model = train_and_reload(dataset, recipe);
  ASSERT_EQ(model.classes[2], "nothing");
  EXPECT_GT(predict(model, make_black_sample()).scores[2], 0.9);
  EXPECT_FALSE(predict(model, make_black_sample()).unknown);
}

}  // namespace
}  // namespace spikemotion
