#pragma once

#include <memory>

#include "spikemotion/dataset/protocol.h"
#include "spikemotion/model/model.h"

namespace spikemotion {

// The steps of train(), for experiments that need more than its model.

/// The classes of `samples`. Refuses too many classes, and fewer than two.
std::vector<std::string> get_trainable_classes(const Dataset& dataset,
                                               std::span<const size_t> samples);

/// The same, and refuses a training that exceeds a limit with this recipe, without reading a file.
std::vector<std::string> check_training(const Dataset& dataset, const Recipe& recipe,
                                        std::span<const size_t> samples);

class HeadTrainer;

/// A trained model with its training features, from which other heads can be trained cheaply.
class Training {
 public:
  Training(Workspace& workspace, const Recipe& recipe, std::span<const size_t> samples,
           uint64_t seed);
  ~Training();

  /// Its labels are final. Its probabilities and `unknown` flags are so only after calibrate().
  const Model& get_model() const { return model_; }

  /// Fits the sharpness and the novelty threshold, and warns if validation finds the model weak.
  void calibrate(const Monitor& monitor = {});

  /// A head like the model's that reads all of `streams` and no other.
  Head train_stream_head(std::span<const size_t> streams) const;

 private:
  Model model_;
  std::unique_ptr<HeadTrainer> trainer_;
};

}  // namespace spikemotion
