#include "spikemotion/experiment/evaluation.h"
#include "spikemotion/experiment/learning_curve.h"

#include "spikemotion/experiment/remote.h"
#include "support/support.h"
#include "support/toy_recipe.h"

namespace spikemotion {
namespace {

TEST(evaluation, mislabelled_clip) {
  Dataset dataset = make_toy_dataset(8);
  dataset.samples[0].label = "down";
  Workspace workspace(dataset);
  Recipe recipe = make_toy_recipe();
  recipe.readout.c = 0.02;
  const Evaluation evaluation = evaluate(workspace, recipe, {.runs = 2});
  EXPECT_EQ(evaluation.protocol, Protocol::kLeaveOneSubjectOut);
  EXPECT_EQ(evaluation.folds, 8U);
  EXPECT_DOUBLE_EQ(evaluation.accuracy.mean(), 23.0 / 24);
  const std::vector<std::vector<size_t>> expected = {{16, 0, 0}, {0, 16, 2}, {0, 0, 14}};
  EXPECT_EQ(evaluation.confusion, expected);
  EXPECT_EQ(evaluation.classes[evaluation.outcomes[0].predicted], "right");
}

TEST(evaluation, streams_are_independent) {
  Workspace workspace(make_toy_dataset());
  const Evaluation alone = evaluate(workspace, make_toy_recipe("spatial"), {});
  const Evaluation paired = evaluate(workspace, make_toy_recipe(), {});
  EXPECT_EQ(paired.streams[0].accuracy.runs, alone.accuracy.runs);
  EXPECT_EQ(paired.streams[0].spikes_per_clip, alone.streams[0].spikes_per_clip);
  EXPECT_GT(alone.streams[0].spikes_per_clip, 0);
}

TEST(evaluation, limits_before_reading) {
  const auto capture_error = [](int clips, int classes, const Recipe& recipe) {
    Dataset missing{"missing"};
    for (int i = 0; i < clips; ++i) {
      missing.samples.push_back({.path = "missing.avi", .label = std::to_string(i % classes)});
    }
    Workspace workspace(missing);
    const FoldJob job{{"all", make_indices(clips), {0}}};
    const std::string message =
        capture_error_message([&] { run_folds(workspace, recipe, {&job, 1}); });
    EXPECT_EQ(capture_error_message([&] { train(workspace, recipe, job.fold.train, 1); }), message);
    return message.substr(0, 200);
  };
  using ::testing::HasSubstr;
  Recipe recipe = make_toy_recipe();
  EXPECT_THAT(
      capture_error(20001, 2, recipe),
      HasSubstr("20001 training clips and mirror images exceed this read-out's limit of 20000"));
  EXPECT_THAT(capture_error(1001, 1001, recipe),
              HasSubstr("1001 classes exceed the limit of 1000"));
  EXPECT_THAT(capture_error(200001, 2, load_recipe("default")), HasSubstr("limit of 200000"));
  recipe.readout.mirror = Mirror::kAlways;
  EXPECT_THAT(capture_error(10001, 2, recipe), HasSubstr("20002 training clips and mirror images"));
  recipe.streams[0].pool = {{32, 64, 64}};
  EXPECT_THAT(capture_error(1024, 2, recipe), HasSubstr("limit of 2147483648 values"));
  recipe.streams[0].layers[0].patches = 1000000;
  EXPECT_THAT(capture_error(2, 2, recipe), HasSubstr("the patches for layer 1"));
}

TEST(learning_curve, limits_before_reading) {
  Dataset missing{"missing"};
  for (int i = 0; i < 20004; ++i) {
    missing.samples.push_back({.path = "missing.avi", .label = std::to_string(i % 2)});
  }
  Workspace workspace(missing);
  EXPECT_THAT(capture_error_message([&] {
                compute_learning_curves(workspace, make_toy_recipe(), {});
              }).substr(0, 200),
              ::testing::HasSubstr("20002 training clips"));
}

TEST(evaluation, controls) {
  Workspace workspace(make_toy_dataset());
  const Evaluation evaluation = evaluate(workspace, make_toy_recipe(), {.controls = true});
  Recipe without_layers = make_toy_recipe();
  set_key(without_layers, "layers", "0");
  ASSERT_EQ(evaluation.controls.size(), 2U);
  EXPECT_EQ(evaluation.controls[1].accuracy.runs,
            evaluate(workspace, without_layers, {}).accuracy.runs);
  EXPECT_EQ(evaluation.accuracy.runs, evaluate(workspace, make_toy_recipe(), {}).accuracy.runs);
}

TEST(evaluation, default_recipe) {
  Workspace workspace(make_toy_dataset());
  const Recipe recipe = make_quick_recipe("default");
  const Evaluation evaluation = evaluate(workspace, recipe, {.only_fold = 4, .controls = true});
  EXPECT_EQ(evaluation.accuracy.mean(), 1);
  EXPECT_EQ(evaluation.streams.size(), recipe.streams.size());
  for (const Control& control : evaluation.controls)
    EXPECT_GT(control.accuracy.mean(), 0.5) << control.name;

  // All three labels are right, so the calibration error is the mean shortfall of their scores.
  const Model model = train(workspace, recipe, make_indices(9), 1);
  EXPECT_TRUE(serialize_model(model) == serialize_model(evaluation.model));
  double expected = 0;
  for (const Prediction& prediction : predict(model, workspace, Indices{9, 10, 11})) {
    expected += (1 - prediction.scores[prediction.label]) / 3;
  }
  EXPECT_NEAR(evaluation.calibration_error.value_or(-1), expected, 1e-9);
}

TEST(evaluation, unaffected_accuracy) {
  Dataset dataset{"excerpts"};
  const auto add_excerpt = [&](const char* path, const char* label, double start, Split split) {
    dataset.samples.push_back(
        {.path = path, .label = label, .split = split, .times = {start, start + 1}});
  };
  add_excerpt("first.avi", "a", 0, Split::kTrain);
  add_excerpt("first.avi", "b", 2, Split::kTrain);
  add_excerpt("first.avi", "a", 4, Split::kTest);
  add_excerpt("second.avi", "a", 0, Split::kTest);
  add_excerpt("second.avi", "b", 2, Split::kTest);
  const FoldRunner predict_first_class = [](const Recipe&, std::span<const FoldJob> jobs) {
    return std::vector<FoldResult>{{std::vector<int>(jobs[0].fold.test.size())}};
  };
  const auto evaluate_dataset = [&] {
    return evaluate_with(predict_first_class, dataset, make_toy_recipe(), {.score_streams = false});
  };
  EXPECT_DOUBLE_EQ(evaluate_dataset().accuracy.mean(), 2.0 / 3);
  EXPECT_THAT(evaluate_dataset().unaffected_accuracy.value_or(Accuracy()).runs,
              ::testing::ElementsAre(0.5));
  dataset.samples[2].path = "third.avi";
  EXPECT_FALSE(evaluate_dataset().unaffected_accuracy) << "no clip is affected";
  dataset.samples[2].path = "first.avi";
  dataset.samples.resize(3);
  EXPECT_FALSE(evaluate_dataset().unaffected_accuracy) << "every clip is affected";
}

TEST(evaluation, population_deviation) {
  const Accuracy accuracy{{0.5, 0.7}};
  EXPECT_DOUBLE_EQ(accuracy.mean(), 0.6);
  EXPECT_NEAR(accuracy.deviation(), 0.1, 1e-12);
}

TEST(evaluation, weizmann_matches_paper) {
  SKIP_WITHOUT_REAL_DATA("weizmann");
  SKIP_UNDER_SANITIZERS();
  Workspace workspace(read_dataset(get_real_data_path("weizmann")));
  const Evaluation result = evaluate(workspace, load_recipe("two-stream-frame-subtraction"), {});
  EXPECT_NEAR(result.streams[0].accuracy.mean(), 0.523, 0.1);
  EXPECT_NEAR(result.streams[1].accuracy.mean(), 0.712, 0.1);
}

}  // namespace
}  // namespace spikemotion
