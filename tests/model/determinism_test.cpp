#include "model/training_helpers.h"
#include "spikemotion/core/parallel.h"
#include "spikemotion/model/sections.h"

namespace spikemotion {
namespace {

TEST(determinism, threads_and_memory_budget) {
  const Dataset dataset = make_toy_dataset();
  for (const Recipe& recipe : {make_toy_recipe(), make_quick_recipe("default")}) {
    std::string serial;
    with_threads(1, [&] { serial = serialize_model(train_on_dataset(dataset, recipe)); });
    for (const size_t budget : {Workspace::kDefaultBudget, size_t{20000}}) {
      EXPECT_TRUE(serial == serialize_model(train_on_dataset(dataset, recipe, budget)))
          << recipe.name << " with a budget of " << budget;
    }
  }
}

TEST(determinism, other_clips_have_no_effect) {
  for (const Recipe& recipe : {make_toy_recipe(), make_quick_recipe("default")}) {
    Workspace workspace(make_toy_dataset(6));
    cache_encodings(workspace, recipe, make_indices(18));
    EXPECT_TRUE(serialize_model(train(workspace, recipe, make_indices(12), 1)) ==
                serialize_model(train_toy_model(recipe)))
        << recipe.name;
  }
}

void expect_caches_have_no_effect(Recipe recipe, const KeyValues& changes) {
  Workspace workspace(make_toy_dataset());
  workspace.recordings.enable();
  workspace.trained_streams.enable();
  workspace.stream_outputs.enable();
  train(workspace, recipe, make_indices(12), 1);
  for (const auto& [key, value] : changes) {
    set_key(recipe, key, value);
    EXPECT_TRUE(serialize_model(train(workspace, recipe, make_indices(12), 1)) ==
                serialize_model(train_toy_model(recipe)))
        << key;
  }
}

TEST(determinism, cached_step_stages) {
  expect_caches_have_no_effect(make_toy_recipe(), {{"c", "5"},
                                                   {"pool", "5"},
                                                   {"streams.spatial.filters", "5"},
                                                   {"cutoff", "5"},
                                                   {"video.frames", "5"}});
}

TEST(determinism, cached_ramp_stages) {
  Recipe recipe = make_quick_recipe("default");
  recipe.streams.resize(2);
  expect_caches_have_no_effect(recipe, {{"gate_level", "0.3"},
                                        {"mirror", "never"},
                                        {"pool", "[1, 2, 2]"},
                                        {"pooling", "spikes"},
                                        {"whitening", "7"}});
}

}  // namespace
}  // namespace spikemotion
