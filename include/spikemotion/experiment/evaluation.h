#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spikemotion/dataset/protocol.h"
#include "spikemotion/model/model.h"

namespace spikemotion {

/// Streams of a recipe, by name, whose features are concatenated for a read-out of their own.
using Fusion = std::vector<std::string>;

/// What one training gave on its test clips. Labels index Dataset::classes().
struct FoldResult {
  /// For each test clip, the label from the whole recipe.
  std::vector<int> labels;
  /// The same from each fusion that was requested.
  std::vector<std::vector<int>> fusion_labels;
  /// For each stream, over its layers and the test clips.
  std::vector<Activity> activity;
  Model model;
  /// For each test clip, the probability of its label; empty unless the read-out is linear.
  std::vector<double> confidences;
};

/// Gives the labels that train() and predict() give, and the same model if `keep_model`.
FoldResult run_fold(Workspace& workspace, const Recipe& recipe, const Fold& fold, uint64_t seed,
                    const std::vector<Fusion>& fusions = {}, bool keep_model = false);

struct EvaluationOptions {
  /// If unset, get_default_protocol().
  std::optional<Protocol> protocol;
  /// The k of k-fold.
  int folds = 5;
  /// Run r, counted from 0, uses seed + r.
  int runs = 1;
  uint64_t seed = 1;
  /// Run only this fold of the protocol, counted from 1; 0 runs all.
  int only_fold = 0;
  /// Whether each stream also gets a read-out of its own.
  bool score_streams = true;
  std::vector<Fusion> fusions;
  /// Also evaluate the recipe with untrained filters, and with no spiking layer.
  bool controls = false;
};

/// An accuracy from 0 to 1 for each run.
struct Accuracy {
  std::vector<double> runs;

  double mean() const;
  /// Of the population, as in the two-stream paper.
  double deviation() const;
};

struct StreamScore {
  std::string name;
  Accuracy accuracy;
  double spikes_per_clip = 0;
  double spikes_per_neuron = 0;
  double synaptic_operations_per_clip = 0;
};

struct Control {
  std::string name;
  Accuracy accuracy;
};

struct Outcome {
  /// An index into Dataset::samples.
  size_t sample = 0;
  std::filesystem::path path;
  int truth = 0;
  int predicted = 0;
};

struct Evaluation {
  Recipe recipe;
  EvaluationOptions options;
  Protocol protocol = Protocol::kSplit;
  size_t folds = 0;
  std::vector<std::string> classes;
  Accuracy accuracy;
  /// Empty unless options.score_streams.
  std::vector<StreamScore> streams;
  /// One for each of options.fusions.
  std::vector<Accuracy> fusions;
  std::vector<Control> controls;
  /// (true class, predicted class) counts, summed over the runs.
  std::vector<std::vector<size_t>> confusion;
  /// Each test clip of the first run.
  std::vector<Outcome> outcomes;
  /// The expected calibration error in ten bins, over all runs, if the folds give confidences.
  std::optional<double> calibration_error;
  /// On the test clips that have no neighbouring excerpt in training, if some others have one.
  std::optional<Accuracy> unaffected_accuracy;
  /// From the first fold of the first run.
  Model model;
};

Evaluation evaluate(Workspace& workspace, const Recipe& recipe, const EvaluationOptions& options);

}  // namespace spikemotion
