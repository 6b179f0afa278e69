#pragma once

#include <string>

#include "spikemotion/model/recipe.h"
#include "support/toy_data.h"

namespace spikemotion {

/// A two-stream recipe of the paper, shrunk to suit make_toy_dataset().
inline Recipe make_toy_recipe(const std::string& name = "two-stream-frame-subtraction") {
  Recipe recipe = load_recipe(name);
  recipe.video = {.frames = 8};
  for (StreamSettings& stream : recipe.streams) {
    stream.pool = {{stream.pool.front().frames, 6, 6}};
    stream.encoder.on_off.cutoff = 2;
    stream.layers.front().filters = 8;
    stream.layers.front().epochs = 20;
  }
  return recipe;
}

/// A built-in recipe with fewer filters and patches, so that it trains quickly.
inline Recipe make_quick_recipe(const std::string& name) {
  Recipe recipe = load_recipe(name);
  set_key(recipe, "filters", "16");
  set_key(recipe, "epochs", "10");
  set_key(recipe, "patches", "100");
  return recipe;
}

}  // namespace spikemotion
