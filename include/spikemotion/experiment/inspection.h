#pragma once

#include <string>
#include <vector>

#include "spikemotion/model/model.h"

namespace spikemotion {

struct LayerTrace {
  Spikes output;
  Activity activity;
};

/// A recording at each stage of one stream. A stage that the stream lacks is empty.
struct StreamTrace : EncoderTrace {
  Encoded encoded;
  std::vector<LayerTrace> layers;
  /// The neurons and spikes of the encoder.
  Activity input;
};

struct Inspection {
  std::string path;
  /// What the recipe reads of the file.
  Recording recording;
  std::vector<StreamTrace> streams;
  Prediction prediction;
};

/// Runs a model on one clip, and keeps every stage.
Inspection inspect(const Model& model, const Sample& sample, const Monitor& monitor = {});

}  // namespace spikemotion
