#pragma once

#include <numeric>

#include "spikemotion/model/model.h"
#include "support/support.h"
#include "support/toy_recipe.h"

namespace spikemotion {

inline Model train_on_dataset(const Dataset& dataset, const Recipe& recipe,
                              size_t budget = Workspace::kDefaultBudget,
                              const Monitor& monitor = {}) {
  Workspace workspace(dataset, monitor, budget);
  return train(workspace, recipe, make_indices(dataset.samples.size()), 1);
}

/// The model as a user gets it back from its file.
inline Model train_and_reload(const Dataset& dataset, const Recipe& recipe) {
  return parse_model(serialize_model(train_on_dataset(dataset, recipe)), "saved");
}

inline Model train_toy_model(const Recipe& recipe = make_toy_recipe()) {
  return train_on_dataset(make_toy_dataset(), recipe);
}

/// Also checks that the scores are probabilities, and that the label has the largest.
inline std::string predict_class_name(const Model& model, const Sample& sample) {
  const Prediction prediction = predict(model, sample);
  EXPECT_NEAR(std::reduce(prediction.scores.begin(), prediction.scores.end()), 1, 1e-9);
  EXPECT_EQ(prediction.scores[prediction.label], std::ranges::max(prediction.scores));
  return model.classes[prediction.label];
}

}  // namespace spikemotion
