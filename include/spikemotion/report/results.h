#pragma once

#include <string>

#include "spikemotion/experiment/evaluation.h"

namespace spikemotion {

// Results for people, as text, and for programs, as JSON on one line. Each ends in a newline.

std::string format_evaluation_text(const Evaluation& evaluation);
std::string format_evaluation_json(const Evaluation& evaluation);

std::string format_prediction_text(const Model& model, const std::string& path,
                                   const Prediction& prediction);
std::string format_prediction_json(const Model& model, const std::string& path,
                                   const Prediction& prediction);

/// What was trained, on how many clips, and where it was saved.
std::string format_training_text(const Model& model, size_t clips, const std::string& path);
std::string format_training_json(const Model& model, size_t clips, const std::string& path);

/// One row for each sample of the dataset: its path, label and subject, then its features.
std::string format_features_csv(const Recipe& recipe, const Dataset& dataset,
                                const Matrix& features);
/// The features alone, as a NumPy file.
std::string format_features_npy(const Matrix& features);

}  // namespace spikemotion
