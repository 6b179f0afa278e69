#pragma once

#include <cmath>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spikemotion/model/features.h"
#include "spikemotion/readout/calibration.h"

namespace spikemotion {

/// What validation may choose for a head.
struct HeadSettings {
  /// One for each of get_feature_blocks(). A block of weight 0 is left out.
  std::vector<float> weights;
  /// For each class, whether it is also learnt from mirror images.
  std::vector<bool> mirrored;
  double c = 1;
};

/// The supervised part of a model.
struct Head : HeadSettings {
  ClassifierPointer classifier;
  ScoreCorrection correction;
  /// Each block's fraction of the variance of the weighted training features.
  std::vector<float> variance_fractions;

  /// The class scores of one row of a network's features.
  std::vector<float> compute_scores(const Network& network, std::span<const float> features) const;
};

/// Each from 0 to 1.
struct TimelineAccuracy {
  double frame_accuracy = 0;
  /// Over frames, with `no action` as a class.
  double macro_f1 = 0;
  double segment_f1 = 0;
};

/// How windows of Model::clip_seconds become segments; see docs/guide/timeline.md.
struct TimelineSettings {
  /// The window length divided by the step.
  int overlap = 2;
  /// How far beyond its ends a window votes.
  double smoothing_seconds = 0;
  double min_bout_seconds = 0;
  /// The indices of the classes that were learnt from motionless video.
  std::vector<int> still_classes;
  /// If `no action` was learnt: the model's head, with a last score for it.
  std::optional<Head> head;
  /// If trained on annotated recordings: on held-out parts of them. The choices were made on the
  /// same parts, so it is optimistic.
  std::optional<TimelineAccuracy> validation;
};

struct Model {
  Network network;
  /// Sorted.
  std::vector<std::string> classes;
  Head head;
  /// Turns the head's scores into probabilities.
  double sharpness = 1;
  /// On the training clips, each held out of the head's training in turn. The choices were made on
  /// the same clips, so it is optimistic. The mean over the classes; 0 if none could be held out.
  double validation_accuracy = 0;
  /// The median duration of the training clips.
  double clip_seconds = 0;
  uint64_t seed = 0;
  /// A recording is unknown if its novelty is above this, if it is shorter than `min_seconds`, or
  /// if it gives no spike unless `accepts_silence`.
  double novelty_threshold = INFINITY;
  double min_seconds = 0;
  bool accepts_silence = false;
  TimelineSettings timeline;
};

/// Trains on `samples` of the workspace's dataset.
Model train(Workspace& workspace, const Recipe& recipe, std::span<const size_t> samples,
            uint64_t seed);

struct Prediction {
  /// The best class, as an index into Model::classes.
  int label = 0;
  /// The probability of each class.
  std::vector<double> scores;
  /// Higher when less like the training data.
  double novelty = 0;
  bool unknown = false;
};

std::vector<Prediction> predict(const Model& model, Workspace& workspace,
                                std::span<const size_t> samples);
Prediction predict(const Model& model, const Sample& sample, const Monitor& monitor = {});

/// From the network's features of a recording that lasts `seconds`.
Prediction predict(const Model& model, std::span<const float> features, double seconds);

/// A model as the bytes of a safetensors file; see docs/reference/model-format.md.
std::string serialize_model(const Model& model);
/// `source_name` names the bytes in messages.
Model parse_model(std::string_view bytes, const std::string& source_name);

void save_model(const Model& model, const std::filesystem::path& path);
Model load_model(const std::filesystem::path& path);

}  // namespace spikemotion
