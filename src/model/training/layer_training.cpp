#include "training/layer_training.h"

#include <algorithm>

#include "data/error_context.h"
#include "recipes/keys.h"
#include "recipes/layout.h"
#include "spikemotion/core/parallel.h"

namespace spikemotion {
namespace {

constexpr double kMaxPatchValues = 1 << 29;
// A fixed number of patches comes from at most this many clips, so that large datasets are not
// encoded twice.
constexpr size_t kMaxSourceClips = 200;

struct LayerTrainingState {
  Stream* stream;
  Random random;
  std::unique_ptr<LayerTrainer> trainer;
  Matrix patches;
  // For each position among the training samples, the rows of `patches` that come from it.
  std::vector<std::vector<size_t>> rows_by_clip;
};

size_t count_patches(const StreamSettings& stream, size_t layer_index, size_t clip_count) {
  const LayerSettings& settings = stream.layers[layer_index];
  // A ramp layer's whitening and initial weights need patches even with no epoch.
  const int epochs = std::max(settings.epochs, stream.encoder.encoder == Encoder::kRamp ? 10 : 0);
  return epochs * (settings.patches > 0 ? settings.patches : clip_count);
}

LayerTrainingState plan_layer_training(const Recipe& recipe, Stream& stream, size_t layer_index,
                                       std::vector<size_t> sources, uint64_t seed, Device device) {
  const StreamSettings& settings = stream.settings;
  // Seeded by name, so that a stream learns the same whatever other streams the recipe has.
  LayerTrainingState state{&stream, Random(seed).fork(settings.name).fork(layer_index)};
  state.trainer = settings.encoder.encoder == Encoder::kRamp
                      ? make_ramp_trainer(recipe, stream)
                      : make_step_trainer(recipe, stream, device, state.random);
  state.patches = Matrix(count_patches(settings, layer_index, sources.size()),
                         make_empty_layer(recipe, settings, layer_index).synapses());
  state.rows_by_clip.resize(sources.size());
  if (settings.layers[layer_index].patches > 0) {
    sources.resize(std::min(sources.size(), kMaxSourceClips));
  }
  for (size_t row = 0; row < state.patches.rows; ++row) {
    if (row % sources.size() == 0) state.random.shuffle(sources);
    state.rows_by_clip[sources[row % sources.size()]].push_back(row);
  }
  return state;
}

void draw_from_clip(Workspace& workspace, const Sampling& video, size_t sample, size_t position,
                    std::vector<LayerTrainingState>& states) {
  std::vector<LayerTrainingState*> consumers;
  std::vector<EncoderSettings> encoders;
  for (LayerTrainingState& state : states) {
    if (state.rows_by_clip[position].empty()) continue;
    consumers.push_back(&state);
    encoders.push_back(state.stream->settings.encoder);
  }
  if (consumers.empty()) return;
  const auto encodings =
      encode_sample(workspace, sample, video, encoders, CacheUse::kReadAndInsert);
  run_for_sample(workspace.dataset().samples[sample], [&] {
    for (const auto& [state, encoded] : std::views::zip(consumers, encodings)) {
      state->trainer->draw_patches(*encoded, state->rows_by_clip[position],
                                   state->random.fork(position), state->patches);
    }
  });
}

}  // namespace

// The layers of one index train side by side, so their patches are all in memory at once.
void check_patch_memory(const Recipe& recipe, size_t clip_count) {
  for (size_t index = 0; index < kMaxLayers; ++index) {
    double value_count = 0;
    for (const StreamSettings& stream : recipe.streams) {
      if (index >= stream.layers.size()) continue;
      value_count += static_cast<double>(count_patches(stream, index, clip_count)) *
                     make_empty_layer(recipe, stream, index).synapses();
    }
    if (value_count > kMaxPatchValues) {
      fail(
          "recipe {}: the patches for layer {} have {:.0f} values, over the limit of {:.0f}; "
          "reduce "
          "epochs or patches",
          recipe.name, index + 1, value_count, kMaxPatchValues);
    }
  }
}

void train_layers(Workspace& workspace, Network& network, std::span<const size_t> samples,
                  uint64_t seed) {
  const Recipe& recipe = network.recipe;
  check_patch_memory(recipe, samples.size());
  const auto get_key = [&](const Stream& stream) {
    return network.cache_key + format_layers(stream.settings);
  };
  for (Stream& stream : network.streams) {
    if (const auto cached = workspace.trained_streams.find(get_key(stream), 0)) {
      stream.layers = cached->layers;
      stream.ramp_layer = cached->ramp_layer;
      stream.histories = cached->histories;
    }
  }

  std::vector<size_t> order = make_indices(samples.size());
  Random(seed).fork("source clips").shuffle(order);
  for (size_t index = 0; index < kMaxLayers; ++index) {
    std::vector<LayerTrainingState> states;
    for (Stream& stream : network.streams) {
      if (index >= stream.settings.layers.size() || stream.histories.size() != index) continue;
      states.push_back(
          plan_layer_training(recipe, stream, index, order, seed, workspace.context().device));
    }
    if (states.empty()) continue;
    Progress progress(workspace.monitor(), "training filters", samples.size() + states.size());
    parallel_for(samples.size(), [&](size_t position) {
      draw_from_clip(workspace, recipe.video, samples[position], position, states);
      progress.advance();
    });
    parallel_for(states.size(), [&](size_t i) {
      states[i].trainer->train(std::move(states[i].patches), states[i].random);
      progress.advance();
    });
  }

  if (network.cache_key.empty()) return;
  for (const Stream& stream : network.streams) {
    size_t value_count = stream.ramp_layer ? 4 * stream.ramp_layer->weights.values.size() : 0;
    for (const Layer& layer : stream.layers) value_count += layer.weights.values.size();
    workspace.trained_streams.insert(get_key(stream), 0, std::make_shared<const Stream>(stream),
                                     value_count * sizeof(float));
  }
}

}  // namespace spikemotion
