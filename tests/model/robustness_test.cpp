#include "model/training_helpers.h"
#include "spikemotion/dataset/figures.h"

namespace spikemotion {
namespace {

constexpr Scene kRobustnessScene{
    .width = 80, .height = 64, .rate = 15, .seconds = 1.6, .figure_height = 0.7};
constexpr std::array kTaughtActions = {"jump", "walk", "wave"};

Clip render_actor_clip(const char* action, int subject, int take = 1) {
  return render_figure(action, subject, take, kRobustnessScene, 1).clip;
}

Model train_on_actors(int subject_count, int take_count) {
  Dataset dataset{"actors"};
  for (const auto [action, subject, take] :
       std::views::cartesian_product(kTaughtActions, std::views::iota(1, subject_count + 1),
                                     std::views::iota(1, take_count + 1))) {
    Sample sample = make_clip_sample(render_actor_clip(action, subject, take), action);
    sample.path = std::format("{} {} {}", action, subject, take);
    sample.subject = std::to_string(subject);
    dataset.samples.push_back(sample);
  }
  return train_and_reload(dataset, make_quick_recipe("default"));
}

// Pixel (t, y, x) of the result is get_pixel(t, y, x).
Clip remap_clip(const Clip& clip, const std::function<int(int, int, int)>& get_pixel) {
  Clip result{Volume<uint8_t>(clip.pixels.shape), clip.rate};
  const Shape shape = clip.pixels.shape;
  for (int i = 0; uint8_t& pixel : result.pixels.values) {
    const int row = i / shape.width;
    pixel = static_cast<uint8_t>(
        std::clamp(get_pixel(row / shape.height, row % shape.height, i % shape.width), 0, 255));
    ++i;
  }
  return result;
}

std::map<std::string, Clip> distort_clip(const Clip& clip) {
  const Volume<uint8_t>& pixels = clip.pixels;
  const Shape shape = pixels.shape;
  const auto shake = [&](int t, int y, int x) {
    return pixels.at(t, std::clamp(y + t * 2 % 3 - 1, 0, shape.height - 1),
                     std::clamp(x + t * 3 % 5 - 2, 0, shape.width - 1));
  };
  const auto fade = [&](int t, int y, int x) { return pixels.at(t, y, x) * std::min(t, 10) / 10; };
  const auto flash = [&](int t, int y, int x) {
    return pixels.at(t, y, x) + (t % 8 == 4 ? 120 : 0);
  };
  const auto repeat = [&](int t, int y, int x) { return pixels.at(t % 3 == 2 ? t - 1 : t, y, x); };
  return {{"none", clip},
          {"shake", remap_clip(clip, shake)},
          {"fade", remap_clip(clip, fade)},
          {"flash", remap_clip(clip, flash)},
          {"repeated frames", remap_clip(clip, repeat)}};
}

TEST(robustness, distortions_keep_label) {
  const Model model = train_on_actors(5, 1);
  for (const char* action : kTaughtActions) {
    for (const auto& [name, clip] : distort_clip(render_actor_clip(action, 9))) {
      EXPECT_EQ(predict_class_name(model, make_clip_sample(clip)), action) << name;
    }
  }
}

TEST(robustness, unknown_clips) {
  const Model model = train_on_actors(5, 1);
  const auto predict_clip = [&](const Clip& clip) {
    return predict(model, make_clip_sample(clip));
  };
  double max_taught_novelty = -INFINITY;
  for (const char* action : kTaughtActions) {
    const Prediction prediction = predict_clip(render_actor_clip(action, 9));
    EXPECT_FALSE(prediction.unknown) << action;
    max_taught_novelty = std::max(max_taught_novelty, prediction.novelty);
  }
  for (const char* action : {"run", "sit-down", "stand-up"}) {
    EXPECT_GT(predict_clip(render_actor_clip(action, 9)).novelty, max_taught_novelty) << action;
  }
  EXPECT_TRUE(predict_clip(sample_clip(render_actor_clip("wave", 9), {.frames = 3})).unknown);
  EXPECT_TRUE(predict_clip({Volume<uint8_t>({24, 64, 80, 1}), 15}).unknown);
}

TEST(robustness, calibration_with_one_subject) {
  const Model model = train_on_actors(1, 5);
  EXPECT_GT(model.validation_accuracy, 0.9);
  for (const char* action : kTaughtActions) {
    const Prediction prediction = predict(model, make_clip_sample(render_actor_clip(action, 1, 9)));
    EXPECT_EQ(model.classes[prediction.label], action);
    // The softmax of uncalibrated scores would be below 0.6.
    EXPECT_GT(prediction.scores[prediction.label], 0.7) << action;
    EXPECT_LT(prediction.scores[prediction.label], 0.999) << action;
  }
}

}  // namespace
}  // namespace spikemotion
