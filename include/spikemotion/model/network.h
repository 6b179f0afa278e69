#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "spikemotion/core/execution_context.h"
#include "spikemotion/model/recipe.h"
#include "spikemotion/snn/ramp_layer.h"

namespace spikemotion {

/// One stream: its settings, and all that it has learnt.
struct Stream {
  StreamSettings settings;
  /// As get_mirror_channels(); empty unless the recipe mirrors.
  std::vector<int> mirror_channels;
  /// Its columns among the network's features.
  std::vector<Block> blocks;

  std::vector<Layer> layers;
  /// In place of `layers`, with Encoder::kRamp.
  std::optional<RampLayer> ramp_layer;
  /// One for each layer of either kind.
  std::vector<TrainingHistory> histories;
  /// Min-max normalization makes a feature (value - offset) x factor; centred has only offsets.
  std::vector<float> offsets;
  std::vector<float> factors;
  /// Whether a recording that gives the stream no spike keeps features of 0, which is their mean
  /// and so supports no class.
  bool abstains_on_silence = false;

  size_t count_features() const;
};

/// The unsupervised part of a model.
struct Network {
  /// What it was built from.
  Recipe recipe;
  std::vector<Stream> streams;
  /// Identifies the training, so that a Workspace can cache its features. Not saved; may be empty.
  std::string cache_key;

  size_t count_features() const;
};

/// A network that has learnt nothing yet.
Network make_network(const Recipe& recipe);

/// A network alone as the bytes of a safetensors file, with the tensors that a model has for it.
std::string serialize_network(const Network& network);
Network parse_network(std::string_view bytes, const std::string& source_name);

/// What one layer did over some recordings.
struct LayerStatistics {
  Activity activity;
  uint64_t input_spikes = 0;
  /// Whether each filter gave any output.
  std::vector<bool> responded;

  LayerStatistics& operator+=(const LayerStatistics& other);
};

struct StreamOutput {
  /// The stream's blocks, before normalize_features().
  std::vector<float> features;
  /// Those of the mirror image, if they were requested.
  std::vector<float> mirror_features;
  /// For each layer. A fixed encoder counts as one.
  std::vector<LayerStatistics> statistics;
  double seconds = 0;
};

struct ForwardOptions {
  Device device = get_default_device();
  bool mirror = false;
  /// If set, receives each layer's output spikes. Those of a ramp layer are its winners at their
  /// fields' centres, at time 0.
  std::vector<Spikes>* layer_outputs = nullptr;
};

/// The forward pass.
StreamOutput run_stream(const Stream& stream, const Encoded& encoded,
                        const ForwardOptions& options = {});

/// Applies the learnt part of the normalization to a stream's features, in place.
void normalize_features(const Stream& stream, std::span<float> features);

/// Calls `callback` with the input spikes of layer `layer_index`, without copying them.
void use_layer_input(const Stream& stream, size_t layer_index, const Spikes& input, Device device,
                     const std::function<void(const Spikes&)>& callback);

}  // namespace spikemotion
