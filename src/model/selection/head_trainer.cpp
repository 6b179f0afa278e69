#include "selection/head_trainer.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "network/normalization.h"
#include "spikemotion/core/parallel.h"

namespace spikemotion {

HeadTrainer::HeadTrainer(const Recipe& recipe, FeatureTable features, std::vector<int> labels,
                         int class_count, std::vector<Fold> folds, uint64_t seed)
    : recipe_(recipe),
      blocks_(get_feature_blocks(recipe)),
      features_(std::move(features)),
      labels_(std::move(labels)),
      class_count_(class_count),
      folds_(std::move(folds)),
      seed_(seed) {
  measure_blocks();
  if (!is_linear(recipe.readout.classifier)) return;
  std::vector<size_t> clips;
  for (const Fold& fold : folds_) {
    clips.append_range(fold.train);
    clips.append_range(fold.test);
  }
  std::ranges::sort(clips);
  clips.erase(std::ranges::unique(clips).begin(), clips.end());
  gram_rows_ = select_rows(clips, std::vector(class_count, true));
  grams_.resize(blocks_.size());
  parallel_for(blocks_.size(), [&](size_t b) {
    grams_[b] = variances_[b] == 0 && recipe.readout.choose
                    ? Matrix()
                    : FeatureView{&features_, gram_rows_, {{blocks_[b].begin, blocks_[b].size}}}
                          .compute_gram();
  });
}

void HeadTrainer::measure_blocks() {
  const auto count = static_cast<double>(labels_.size());
  std::vector<std::atomic<bool>> is_active(labels_.size());
  variances_.resize(blocks_.size());
  parallel_for(blocks_.size(), [&](size_t b) {
    std::vector<float> values(blocks_[b].size);
    std::vector<double> sums(values.size());
    std::vector<double> squares(values.size());
    for (size_t row = 0; row < labels_.size(); ++row) {
      features_.read_row(row, blocks_[b].begin, values);
      if (is_silent(values)) continue;
      is_active[row] = true;
      for (size_t j = 0; j < values.size(); ++j) {
        sums[j] += values[j];
        squares[j] += double{values[j]} * values[j];
      }
    }
    for (const auto [sum, square] : std::views::zip(sums, squares)) {
      variances_[b] += (square - sum * sum / count) / count;
    }
  });
  has_silent_clip_ = !std::ranges::all_of(is_active, [](bool flag) { return flag; });
}

std::vector<float> HeadTrainer::compute_initial_weights(std::span<const size_t> streams) const {
  constexpr double kMinVariance = 1e-9;
  std::vector<float> selected;
  double grid_count = 0;
  for (const Block& block : blocks_) {
    selected.push_back(std::ranges::contains(streams, block.stream) ? 1 : 0);
    grid_count += block.is_odd ? 0 : selected.back();
  }
  if (!recipe_.readout.choose) return selected;

  std::vector<float> weights(blocks_.size());
  for (const auto [b, block] : std::views::enumerate(blocks_)) {
    if (block.is_odd) {
      weights[b] = weights[b - 1];
    } else if (selected[b] > 0 && variances_[b] > kMinVariance) {
      // A centred ramp stream has unit length where it is not silent. Its overall variance would
      // give a stream that seldom finds its actor a large weight.
      const StreamSettings& stream = recipe_.streams[block.stream];
      const bool has_unit_length = stream.encoder.encoder == Encoder::kRamp &&
                                   stream.normalization == Normalization::kCentered;
      weights[b] =
          static_cast<float>(1 / std::sqrt((has_unit_length ? 1 : variances_[b]) * grid_count));
    }
  }
  return std::ranges::max(weights) > 0 ? weights : selected;
}

void HeadTrainer::scale_odd_blocks(std::span<float> weights, float factor) const {
  for (auto [weight, block] : std::views::zip(weights, blocks_))
    weight *= block.is_odd ? factor : 1;
}

std::vector<float> HeadTrainer::compute_variance_fractions(std::span<const float> weights) const {
  std::vector<float> fractions;
  float total = 1e-30F;
  for (const auto [weight, variance] : std::views::zip(weights, variances_)) {
    total += fractions.emplace_back(weight * weight * static_cast<float>(variance));
  }
  for (float& fraction : fractions) fraction /= total;
  return fractions;
}

std::vector<size_t> HeadTrainer::select_rows(std::span<const size_t> clips,
                                             const std::vector<bool>& mirrored) const {
  std::vector<size_t> rows(std::from_range, clips);
  for (const size_t clip : clips) {
    if (has_mirror_rows() && mirrored[labels_[clip]]) rows.push_back(clip + labels_.size());
  }
  return rows;
}

TrainingSet HeadTrainer::make_training_set(const HeadSettings& settings,
                                           std::vector<size_t> rows) const {
  TrainingSet set{{&features_, std::move(rows)}, {}, class_count_};
  for (const auto [block, weight] : std::views::zip(blocks_, settings.weights)) {
    if (weight > 0) set.features.columns.push_back({block.begin, block.size, weight});
  }
  for (const size_t row : set.features.rows) set.labels.push_back(labels_[row % labels_.size()]);
  return set;
}

ReadoutSettings HeadTrainer::get_readout_settings(const HeadSettings& settings) const {
  ReadoutSettings readout = recipe_.readout;
  readout.c = settings.c;
  return readout;
}

// Concatenating blocks adds their Gram matrices.
Matrix HeadTrainer::sum_grams(std::span<const float> weights) const {
  Matrix sum(gram_rows_.size(), gram_rows_.size());
  for (const auto& [gram, weight] : std::views::zip(grams_, weights)) {
    const float square = weight * weight;
    for (size_t i = 0; i < gram.values.size() && square > 0; ++i) {
      sum.values[i] += square * gram.values[i];
    }
  }
  return sum;
}

Matrix HeadTrainer::slice_gram(const Matrix& gram, std::span<const size_t> rows,
                               std::span<const size_t> columns) const {
  const auto locate = std::views::transform([&](size_t row) -> size_t {
    return std::ranges::lower_bound(gram_rows_, row) - gram_rows_.begin();
  });
  const std::vector<size_t> column_positions(std::from_range, columns | locate);
  Matrix slice(rows.size(), columns.size());
  float* output = slice.values.data();
  for (const size_t i : rows | locate) {
    for (const size_t j : column_positions) *output++ = gram.at(i, j);
  }
  return slice;
}

Head HeadTrainer::train_head(const HeadSettings& settings) const {
  TrainingSet set =
      make_training_set(settings, select_rows(make_indices(labels_.size()), settings.mirrored));
  if (gram_rows_.size() == features_.count_rows()) {
    set.gram = slice_gram(sum_grams(settings.weights), set.features.rows, set.features.rows);
  }
  return {settings, fit_classifier(set, get_readout_settings(settings), seed_)};
}

std::vector<Matrix> HeadTrainer::compute_fold_scores(const HeadSettings& settings) const {
  const Matrix gram = sum_grams(settings.weights);
  const ReadoutSettings readout = get_readout_settings(settings);
  std::vector<Matrix> scores(folds_.size());
  parallel_for(folds_.size(), [&](size_t f) {
    const Fold& fold = folds_[f];
    const TrainingSet set = make_training_set(settings, select_rows(fold.train, settings.mirrored));
    if (set.labels.empty() || std::ranges::min(set.labels) == std::ranges::max(set.labels)) return;
    const std::vector<size_t>& rows = set.features.rows;
    scores[f] =
        is_linear(readout.classifier)
            ? fit_dual(slice_gram(gram, rows, rows), set.labels, class_count_, readout, seed_)
                  ->compute_scores(slice_gram(gram, fold.test, rows))
            : fit_classifier(set, readout, seed_)
                  ->compute_scores(make_training_set(settings, fold.test).features.read_all());
  });
  return scores;
}

}  // namespace spikemotion
