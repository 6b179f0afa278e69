#include <gmock/gmock.h>

#include "spikemotion/core/random.h"
#include "spikemotion/model/model.h"

namespace spikemotion {
namespace {

Sample wrap_recording(Recording recording, int label = 0) {
  return {.path = "recording",
          .label = std::to_string(label),
          .recording = std::make_shared<const Recording>(std::move(recording))};
}

// Trains on make(label, seed) for two labels, and reloads the model from its bytes.
Model train_on_recordings(const std::string& recipe_name, const auto& make) {
  Dataset dataset{"generated"};
  for (int i = 0; i < 20; ++i) {
    dataset.samples.push_back(wrap_recording(make(i % 2, i), i % 2));
    dataset.samples.back().group = std::to_string(i);
  }
  Recipe recipe = load_recipe_for_input(recipe_name, get_input_type(dataset));
  set_key(recipe, "epochs", "2");
  Workspace workspace(dataset);
  return parse_model(serialize_model(train(workspace, recipe, make_indices(20), 1)), "model");
}

void expect_prediction_error(const Model& model, Recording recording, const std::string& text) {
  EXPECT_THAT([&] { predict(model, wrap_recording(recording)); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr(text)));
}

// Two individuals of three points, near each other (label 0) or far apart.
PoseSequence make_pair(int label, uint64_t seed) {
  Random random(seed);
  Volume<float> joints({12, 3, 2, 2});
  for (const auto [i, value] : std::views::enumerate(joints.values)) {
    value = static_cast<float>(1 + 30 * (i / 4 % 3) + i / 2 % 2 * (20 + 300 * label) +
                               random.uniform_index(4));
  }
  PoseSequence pose = make_pose_sequence(std::move(joints), 12, "pair");
  pose.point_names = {"nose", "neck", "tail"};
  return pose;
}

// A vertical edge that moves right (label 0) or left.
EventStream make_edge(int label, uint64_t seed) {
  Random random(seed);
  std::vector<Event> events;
  events.reserve(1600);
  for (int i = 0; i < 1600; ++i) {
    events.push_back({i * 100, static_cast<uint16_t>(label == 0 ? i / 50 : 31 - i / 50),
                      static_cast<uint16_t>(random.uniform_index(32)), 1});
  }
  return make_event_stream(std::move(events), 32, 32, "edge");
}

// Signed responses in the first or the second half of 200 channels.
ResponseSequence make_responses(int label, uint64_t seed) {
  Random random(seed);
  Volume<float> values({1, 1, 8, 200});
  for (const auto [i, value] : std::views::enumerate(values.values)) {
    if (i / 100 % 2 == label) value = static_cast<float>(random.uniform_index(9)) - 2;
  }
  return {values};
}

TEST(input_types, pose) {
  const Model model = train_on_recordings("default", make_pair);
  for (const int label : {0, 1}) {
    EXPECT_EQ(predict(model, wrap_recording(make_pair(label, 50))).label, label);
  }
  const PoseSequence pose = make_pair(1, 50);
  PoseSequence reordered = select_points(pose, std::vector<std::string>{"tail", "nose", "neck"});
  for (const auto point : std::views::chunk(reordered.joints.values, 4)) {
    std::ranges::rotate(point, point.begin() + 2);
  }
  EXPECT_NEAR(predict(model, wrap_recording(reordered)).novelty,
              predict(model, wrap_recording(pose)).novelty, 1e-2);
  reordered.point_names[0] = "paw";
  expect_prediction_error(model, reordered, "missing points: tail");
  expect_prediction_error(model, make_edge(0, 1), "expects pose input, got events");
}

TEST(input_types, events) {
  const Model model = train_on_recordings("default", make_edge);
  for (const int label : {0, 1}) {
    EXPECT_EQ(predict(model, wrap_recording(make_edge(label, 50))).label, label);
  }
  EXPECT_TRUE(predict(model, wrap_recording(make_event_stream({}, 0, 0, "empty"))).unknown);
}

TEST(input_types, hot_pixel_has_no_effect) {
  const auto count_events = [](const Recording& recording) {
    TransformInput input(recording);
    return apply_front_end(input, {"event-counts"});
  };
  EventStream stream = make_edge(0, 1);
  std::erase_if(stream.events, [](const Event& event) { return event.y < 4; });
  const Volume<float> expected = count_events(stream);
  stream.events.insert(stream.events.begin(), 500, Event{0, 1, 1, 1});
  EXPECT_EQ(count_events(stream), expected);
}

TEST(input_types, responses) {
  const Model model = train_on_recordings("default", make_responses);
  for (const int label : {0, 1}) {
    EXPECT_EQ(predict(model, wrap_recording(make_responses(label, 50))).label, label);
  }
  expect_prediction_error(model, ResponseSequence{Volume<float>({1, 1, 8, 3})},
                          "expected responses of 200 channels, got responses of 3");
}

TEST(input_types, spike_times_reach_step_layers_unchanged) {
  Volume<float> times({1, 2, 2, 3}, kNoSpike);
  times.at(0, 1, 0, 2) = 0.3F;
  times.at(0, 1, 1, 0) = 1;
  const Recipe recipe = load_recipe_for_input("spatial", InputType::kResponses);
  const auto encoded = encode(ResponseSequence{times, 25, true}, {&recipe.streams[0].encoder, 1});
  EXPECT_EQ(to_spike_times(std::get<Spikes>(encoded[0].data)), times);
}

}  // namespace
}  // namespace spikemotion
