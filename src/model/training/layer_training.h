#pragma once

#include <memory>

#include "spikemotion/model/features.h"

namespace spikemotion {

/// One layer of one stream while it is being trained. Its patches are drawn in parallel, and then
/// learnt in order.
class LayerTrainer {
 public:
  virtual ~LayerTrainer() = default;

  /// Writes random receptive fields of one recording to `rows` of `patches`.
  virtual void draw_patches(const Encoded& encoded, std::span<const size_t> rows, Random random,
                            Matrix& patches) const = 0;

  /// Adds the trained layer to the stream.
  virtual void train(Matrix patches, Random& random) = 0;
};

/// Trains the stream's next layer, with initial weights from `random`.
std::unique_ptr<LayerTrainer> make_step_trainer(const Recipe& recipe, Stream& stream, Device device,
                                                Random& random);
std::unique_ptr<LayerTrainer> make_ramp_trainer(const Recipe& recipe, Stream& stream);

/// Refuses a recipe whose training patches from `clip_count` clips would exceed their limit.
void check_patch_memory(const Recipe& recipe, size_t clip_count);

/// Trains the layers of every stream, each on the output of the one before.
void train_layers(Workspace& workspace, Network& network, std::span<const size_t> samples,
                  uint64_t seed);

}  // namespace spikemotion
