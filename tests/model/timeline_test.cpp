#include "spikemotion/model/timeline.h"

#include "spikemotion/dataset/figures.h"
#include "spikemotion/experiment/timeline_evaluation.h"
#include "spikemotion/video/writer.h"
#include "spikemotion/vision/shots.h"
#include "support/support.h"
#include "support/toy_data.h"
#include "timeline/segment_builder.h"

namespace spikemotion {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::FieldsAre;

constexpr double kTimelineRate = 15;

Recipe make_timeline_recipe() {
  Recipe recipe = load_recipe("default");
  set_key(recipe, "filters", "8");
  set_key(recipe, "epochs", "10");
  set_key(recipe, "patches", "200");
  set_key(recipe, "view_size", "64");
  recipe.streams.resize(2);
  return recipe;
}

// One subject performs `actions` in turn, each for `seconds`.
Clip render_actions(const std::vector<std::string>& actions, int subject, double seconds) {
  const Scene scene{
      .width = 80, .height = 64, .rate = kTimelineRate, .seconds = seconds, .figure_height = 0.7};
  Clip clip{Volume<uint8_t>({0, scene.height, scene.width, 1}), scene.rate};
  for (const std::string& action : actions) {
    const Volume<uint8_t> part = render_figure(action, subject, 1, scene, 1).clip.pixels;
    clip.pixels.values.append_range(part.values);
    clip.pixels.shape.frames += part.shape.frames;
  }
  return clip;
}

Sample wrap_clip(Clip clip, std::string label = "") {
  return {.label = std::move(label), .clip = std::make_shared<const Clip>(std::move(clip))};
}

Model train_on_clips(const std::vector<std::string>& actions) {
  Dataset dataset{"figures"};
  for (int subject = 1; subject <= 4; ++subject) {
    for (const std::string& action : actions) {
      dataset.samples.push_back(wrap_clip(render_actions({action}, subject, 1.6), action));
    }
  }
  Workspace workspace(dataset);
  const Indices samples = make_indices(dataset.samples.size());
  Model model = train(workspace, make_timeline_recipe(), samples, 1);
  model.timeline.still_classes = find_still_classes(model, dataset, samples);
  return parse_model(serialize_model(model), "saved");
}

// Each action lasts 3 s. Only those in `annotated` get a sample.
void annotate_actions(Dataset& dataset, const std::vector<std::string>& actions, int subject,
                      const std::vector<std::string>& annotated) {
  Sample sample = wrap_clip(render_actions(actions, subject, 3));
  sample.path = std::to_string(subject);
  for (double start = 0; const std::string& action : actions) {
    sample.label = action;
    sample.times = {start, start + 3};
    start += 3;
    if (std::ranges::contains(annotated, action)) dataset.samples.push_back(sample);
  }
  dataset.is_annotated = true;
}

std::vector<Segment> collect_segments(const Model& model, const Sample& source) {
  std::vector<Segment> segments;
  label_timeline(model, source, [&](const Segment& segment) { segments.push_back(segment); });
  return segments;
}

auto is_segment(double start, double end, const std::string& label, double tolerance = 0.4) {
  return FieldsAre(DoubleNear(start, tolerance), DoubleNear(end, tolerance), label, ::testing::_);
}

TEST(shot_detector, repeated_frames_are_not_cuts) {
  const Clip clip = make_moving_square(2, 0, 1, 12, 40);
  int cut_count = 0;
  ShotDetector detector(15, [&](const ShotFrame& frame) { cut_count += frame.is_cut ? 1 : 0; });
  for (int t = 0; t < 60; ++t) {
    Volume<uint8_t> frame({1, 40, 40, 1});
    std::ranges::copy(clip.pixels.frame(t / 5), frame.values.begin());
    detector.push(frame);
  }
  detector.finish();
  EXPECT_EQ(cut_count, 0);
}

TEST(timeline, clip_model) {
  const Model model = train_on_clips({"jump", "wave"});
  const TemporaryDirectory directory;
  write_video(directory / "long.avi", render_actions({"wave", "still", "jump"}, 1, 4));
  EXPECT_THAT(collect_segments(model, {directory / "long.avi"}),
              ElementsAre(is_segment(0, 4, "wave"), is_segment(4, 8, kNoAction),
                          is_segment(8, 12, "jump")));

  // The recording starts at 4 s, and pauses for a year after 2 s.
  constexpr double kYear = 365 * 86400;
  Clip clip = render_actions({"wave", "jump"}, 1, 2);
  for (int t = 0; t < 60; ++t) clip.times.push_back(4 + t / kTimelineRate + (t < 30 ? 0 : kYear));
  EXPECT_THAT(collect_segments(model, wrap_clip(clip)),
              ElementsAre(is_segment(0, 4, kNoAction, 0.1), is_segment(4, 6, "wave", 0.1),
                          is_segment(6, kYear + 6, kNoAction, 0.1),
                          is_segment(kYear + 6, kYear + 8, "jump", 0.1)));

  Model strict = model;
  strict.novelty_threshold = -1e9;
  EXPECT_THAT(collect_segments(strict, wrap_clip(render_actions({"wave"}, 1, 3))),
              ElementsAre(is_segment(0, 3, kUnknownLabel)));
}

TEST(timeline, still_class_overrides_stillness_rule) {
  const Model model = train_on_clips({"still", "wave"});
  EXPECT_THAT(collect_segments(model, wrap_clip(render_actions({"wave", "still"}, 1, 3))),
              ElementsAre(is_segment(0, 3, "wave"), is_segment(3, 6, "still")));
}

TEST(live_stream, labels_continuous_action) {
  LiveStream stream(train_on_clips({"jump", "wave"}), kTimelineRate);
  const Clip clip = render_actions({"wave"}, 1, 6);
  const Shape shape{1, clip.pixels.shape.height, clip.pixels.shape.width, 1};
  std::vector<Segment> steps;
  for (int t = 0; t < clip.pixels.shape.frames; ++t) {
    steps.append_range(stream.push(clip.pixels.frame(t), shape));
    EXPECT_TRUE(t < 2 * kTimelineRate || !steps.empty());
  }
  steps.append_range(stream.close());
  double end = 0;
  for (const Segment& step : steps) {
    EXPECT_EQ(step.label, "wave");
    EXPECT_EQ(step.start, std::exchange(end, step.end));
  }
  EXPECT_NEAR(end, 6, 0.1);
  EXPECT_THROW(stream.push(clip.pixels.frame(0), shape), InputError);
}

TEST(timeline_training, learns_no_action_from_one_recording) {
  Dataset dataset{"figures"};
  annotate_actions(
      dataset,
      {"wave", "march", "still", "jump", "wave", "still", "march", "wave", "jump", "still"}, 1,
      {"wave", "still"});
  Workspace workspace(dataset);
  const Model model =
      parse_model(serialize_model(train_timeline(workspace, make_timeline_recipe(),
                                                 make_indices(dataset.samples.size()), 1)),
                  "saved");
  EXPECT_THAT(model.classes, ElementsAre("still", "wave"));
  EXPECT_GT(model.timeline.validation.value_or({}).frame_accuracy, 0.85);
  EXPECT_THAT(
      collect_segments(model, wrap_clip(render_actions({"jump", "wave", "march", "still"}, 1, 4))),
      ElementsAre(is_segment(0, 4, kNoAction), is_segment(4, 8, "wave"),
                  is_segment(8, 12, kNoAction), is_segment(12, 16, "still")));
  const Prediction prediction = predict(model, wrap_clip(render_actions({"wave"}, 1, 2)));
  EXPECT_EQ(prediction.label, 1);
  EXPECT_EQ(prediction.scores.size(), 2U);
}

TEST(timeline_evaluation, one_class_by_recording) {
  Dataset dataset{"figures"};
  for (int subject = 1; subject <= 4; ++subject) {
    annotate_actions(dataset, {"jump", "wave"}, subject, {"wave"});
  }
  Workspace workspace(dataset);
  const TimelineEvaluation evaluation =
      evaluate_timeline(workspace, make_timeline_recipe(), {.folds = 4, .only_fold = 1});
  ASSERT_EQ(evaluation.timelines.size(), 1U);
  EXPECT_THAT(evaluation.timelines[0].expected,
              ElementsAre(is_segment(0, 3, kNoAction), is_segment(3, 6, "wave")));
  EXPECT_EQ(evaluation.scores.segment_f1, 1);
}

TEST(annotations, unannotated_time_belongs_to_nearest) {
  Dataset dataset{"table"};
  for (const double start : {2, 10, 20}) {
    dataset.samples.push_back({.path = "a.mp4", .label = "dig", .times = {start, start + 2}});
  }
  dataset.ambiguous_intervals.push_back({.path = "a.mp4", .times = {4, 5}});
  EXPECT_THAT(collect_annotations(dataset, Indices{0, 2}).at(0).expected,
              ElementsAre(Segment{0, 2, kNoAction, 1}, Segment{2, 4, "dig", 1},
                          Segment{5, 7.5, kNoAction, 1}, Segment{16, 20, kNoAction, 1},
                          Segment{20, 22, "dig", 1}, Segment{22, INFINITY, kNoAction, 1}));
  dataset.is_partly_annotated = true;
  EXPECT_THAT(collect_annotations(dataset, Indices{0}).at(0).expected,
              ElementsAre(Segment{2, 4, "dig", 1}));
}

TEST(annotations, frame_numbers_become_times) {
  Sample sample = wrap_clip({Volume<uint8_t>({50, 8, 8, 1}), 25}, "dig");
  sample.range = {26, 35};
  EXPECT_EQ(collect_annotations({"table", {sample}}, Indices{0}).at(0).expected.at(1),
            (Segment{1, 1.4, "dig", 1}));
}

TEST(timeline_scores, worked_example) {
  const RecordingTimeline timeline{
      .expected = {{0, 4, "dig"}, {4, 6, kNoAction}, {6, 10, "dig"}},
      .predicted = {{0, 3, "dig"}, {3, 9, kUnknownLabel}, {9, 10, "dig"}}};
  const TimelineScores scores = score_timelines({&timeline, 1});
  EXPECT_DOUBLE_EQ(scores.frame_accuracy, 0.6);
  EXPECT_DOUBLE_EQ(scores.macro_f1, (8.0 / 12 + 4.0 / 8) / 2);
  EXPECT_DOUBLE_EQ(scores.segment_f1, 0.5);
  EXPECT_THAT(
      summarize_bouts(timeline.predicted, std::vector<std::string>{"dig", "eat"}),
      ElementsAre(FieldsAre("dig", 2, 4, 2, 0), FieldsAre("eat", 0, 0, std::nullopt, std::nullopt),
                  FieldsAre(kUnknownLabel, 1, 6, 6, 3)));
}

TEST(segment_builder, short_bouts_are_absorbed) {
  std::vector<Segment> segments;
  SegmentBuilder builder(std::vector<std::string>{"a", "b"}, {.min_bout_seconds = 2}, 1,
                         [&](const Segment& segment) { segments.push_back(segment); });
  for (double time = 0; const double b : {1, 0, 0, 1, 0, 1, 1, 0}) {
    builder.add_window({{time, time + 1}, 1}, std::vector<double>{1 - b, b, 0, 0});
    ++time;
  }
  builder.finish();
  EXPECT_THAT(segments, ElementsAre(Segment{0, 5, "a", 1}, Segment{5, 8, "b", 1}));
}

}  // namespace
}  // namespace spikemotion
