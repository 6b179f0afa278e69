#pragma once

#include "spikemotion/dataset/protocol.h"
#include "spikemotion/model/model.h"

namespace spikemotion {

/// Trains heads with different settings on one set of features.
class HeadTrainer {
 public:
  /// `features` has a row for each of `labels`, and may then have one for each mirror image.
  /// `folds` index those clips. `recipe` must outlive this object.
  HeadTrainer(const Recipe& recipe, FeatureTable features, std::vector<int> labels, int class_count,
              std::vector<Fold> folds, uint64_t seed);

  const Recipe& get_recipe() const { return recipe_; }
  const std::vector<Block>& get_blocks() const { return blocks_; }
  const std::vector<int>& get_labels() const { return labels_; }
  const std::vector<Fold>& get_folds() const { return folds_; }
  int count_classes() const { return class_count_; }
  bool has_mirror_rows() const { return features_.count_rows() > labels_.size(); }
  bool has_silent_clip() const { return has_silent_clip_; }

  /// Block weights that read `streams` alone. If the recipe chooses, each of their grids then
  /// varies as much as any other, and all together by 1; otherwise each weight is 1.
  std::vector<float> compute_initial_weights(std::span<const size_t> streams) const;
  void scale_odd_blocks(std::span<float> weights, float factor) const;
  std::vector<float> compute_variance_fractions(std::span<const float> weights) const;

  Head train_head(const HeadSettings& settings) const;

  /// For each fold, the (test clip, class) scores of a head trained on its other clips; empty if
  /// those are all of one class.
  std::vector<Matrix> compute_fold_scores(const HeadSettings& settings) const;

 private:
  void measure_blocks();
  std::vector<size_t> select_rows(std::span<const size_t> clips,
                                  const std::vector<bool>& mirrored) const;
  TrainingSet make_training_set(const HeadSettings& settings, std::vector<size_t> rows) const;
  ReadoutSettings get_readout_settings(const HeadSettings& settings) const;
  Matrix sum_grams(std::span<const float> weights) const;
  Matrix slice_gram(const Matrix& gram, std::span<const size_t> rows,
                    std::span<const size_t> columns) const;

  const Recipe& recipe_;
  std::vector<Block> blocks_;
  FeatureTable features_;
  std::vector<int> labels_;
  int class_count_;
  std::vector<Fold> folds_;
  uint64_t seed_;
  std::vector<double> variances_;
  bool has_silent_clip_ = false;
  /// For a linear classifier: the rows that the folds use, in order, and each block's Gram matrix
  /// on them.
  std::vector<size_t> gram_rows_;
  std::vector<Matrix> grams_;
};

}  // namespace spikemotion
