#include "spikemotion/model/training.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "network/normalization.h"
#include "selection/choices.h"
#include "spikemotion/model/adaptation.h"
#include "spikemotion/model/timeline.h"
#include "training/layer_training.h"
#include "training/network_training.h"

namespace spikemotion {
namespace {

constexpr size_t kMaxClasses = 1000;
// Validation inside the training set uses at most about this many clips.
constexpr size_t kValidationClips = 700;
constexpr int kValidationFolds = 5;

// Only least squares has a solver that needs no Gram matrix of all rows.
size_t get_max_rows(const Recipe& recipe) {
  const ReadoutSettings& readout = recipe.readout;
  return readout.classifier == ClassifierKind::kLeastSquares && readout.solver != Solver::kGram
             ? 400'000
             : 20'000;
}

bool needs_mirror_rows(const Recipe& recipe, size_t clip_count) {
  const Mirror mirror = recipe.readout.mirror;
  return !splits_parity(recipe) &&
         (mirror == Mirror::kAlways ||
          (mirror == Mirror::kChoose && 2 * clip_count <= get_max_rows(recipe)));
}

// Folds whose indices are positions in `samples`. Large classes are subsampled first.
std::vector<Fold> make_inner_folds(const Dataset& dataset, std::span<const size_t> samples,
                                   std::span<const int> labels, size_t class_count, uint64_t seed) {
  std::vector<size_t> order = make_indices(samples.size());
  Random(seed).fork("validation").shuffle(order);
  const size_t quota = samples.size() <= kValidationClips
                           ? samples.size()
                           : std::max(kValidationClips / class_count,
                                      std::min<size_t>(10, 4 * kMaxClasses / class_count));
  std::vector<size_t> counts(class_count);
  std::erase_if(order, [&](size_t position) { return ++counts[labels[position]] > quota; });
  std::ranges::sort(order);

  Dataset subset;
  for (const size_t position : order) subset.samples.push_back(dataset.samples[samples[position]]);
  std::vector<Fold> folds =
      make_validation_folds(subset, make_indices(order.size()), kValidationFolds, seed);
  for (Fold& fold : folds) {
    for (size_t& index : fold.train) index = order[index];
    for (size_t& index : fold.test) index = order[index];
  }
  return folds;
}

void warn_if_weak(const ValidationResult& result, int class_count, const Monitor& monitor) {
  if (result.count_classes() < class_count) {
    monitor.warn(
        std::format("{} of the {} classes could not be validated, having too few clips; add more",
                    class_count - result.count_classes(), class_count));
  }
  if (result.labels.empty()) return;
  const double chance = 1.0 / class_count;
  const double standard_error =
      std::sqrt(chance * (1 - chance) / static_cast<double>(result.labels.size()));
  if (result.accuracy < chance + 1.5 * standard_error) {
    monitor.warn(
        std::format("the model is not clearly above chance: its accuracy on held-out training "
                    "clips is {:.0f}%; "
                    "check the labels, add clips, or try another recipe",
                    100 * result.accuracy));
  }
}

}  // namespace

std::vector<std::string> get_trainable_classes(const Dataset& dataset,
                                               std::span<const size_t> samples) {
  std::set<std::string> classes;
  for (const size_t sample : samples) classes.insert(dataset.samples[sample].label);
  if (classes.empty()) fail("{}: there is no clip to train on", dataset.name);
  if (classes.size() == 1) {
    fail("{}: every training clip is of the class '{}'; training needs two classes or more",
         dataset.name, *classes.begin());
  }
  if (classes.size() > kMaxClasses) {
    fail("{}: {} classes exceed the limit of {}", dataset.name, classes.size(), kMaxClasses);
  }
  return {std::from_range, classes};
}

std::vector<std::string> check_training(const Dataset& dataset, const Recipe& recipe,
                                        std::span<const size_t> samples) {
  constexpr size_t kMaxClips = 200'000;
  validate(recipe);
  std::vector<std::string> classes = get_trainable_classes(dataset, samples);
  if (samples.size() > kMaxClips) {
    fail("{}: {} training clips exceed the limit of {}", dataset.name, samples.size(), kMaxClips);
  }
  const size_t row_count = samples.size() * (needs_mirror_rows(recipe, samples.size()) ? 2 : 1);
  if (row_count > get_max_rows(recipe)) {
    fail(
        "{}: {} training clips and mirror images exceed this read-out's limit of {}; set "
        "classifier=least-squares and solver=auto",
        dataset.name, row_count, get_max_rows(recipe));
  }
  check_patch_memory(recipe, samples.size());
  if (!is_linear(recipe.readout.classifier)) {
    check_feature_memory(dataset, row_count, make_network(recipe).count_features());
  }
  return classes;
}

Training::Training(Workspace& workspace, const Recipe& recipe, std::span<const size_t> samples,
                   uint64_t seed) {
  // Shorter than this, a recording holds too few frames to show a movement.
  constexpr double kMinSeconds = 0.4;
  const Dataset& dataset = workspace.dataset();
  model_.seed = seed;
  model_.classes = check_training(dataset, recipe, samples);
  const Recipe adapted = adapt_recipe(workspace, recipe, samples);
  if (needs_adaptation(recipe)) check_training(dataset, adapted, samples);
  auto [network, summary, features] =
      train_network(workspace, adapted, samples, seed, needs_mirror_rows(recipe, samples.size()));
  model_.network = std::move(network);
  std::ranges::sort(summary.seconds);
  model_.clip_seconds = summary.seconds[samples.size() / 2];
  model_.min_seconds = std::min(kMinSeconds, summary.seconds.front() / 2);

  std::vector<int> labels;
  for (const size_t sample : samples) {
    labels.push_back(
        static_cast<int>(std::ranges::lower_bound(model_.classes, dataset.samples[sample].label) -
                         model_.classes.begin()));
  }
  std::vector<Fold> folds = make_inner_folds(dataset, samples, labels, model_.classes.size(), seed);
  trainer_ = std::make_unique<HeadTrainer>(model_.network.recipe, std::move(features), labels,
                                           static_cast<int>(model_.classes.size()),
                                           std::move(folds), seed);
  const HeadSettings settings = choose_head_settings(*trainer_);
  model_.head = trainer_->train_head(settings);
  model_.head.variance_fractions = trainer_->compute_variance_fractions(settings.weights);
  model_.accepts_silence = trainer_->has_silent_clip();
  if (recipe.readout.rebalance)
    model_.head.correction = validate_candidate(*trainer_, settings).correction;
}

Training::~Training() = default;

void Training::calibrate(const Monitor& monitor) {
  const ValidationResult result = validate_candidate(*trainer_, model_.head);
  model_.sharpness = result.sharpness;
  model_.novelty_threshold = result.novelty_threshold;
  model_.validation_accuracy = result.accuracy;
  warn_if_weak(result, static_cast<int>(model_.classes.size()), monitor);
}

Head Training::train_stream_head(std::span<const size_t> streams) const {
  HeadSettings settings = model_.head;
  settings.weights = trainer_->compute_initial_weights(streams);
  if (settings.mirrored.front()) trainer_->scale_odd_blocks(settings.weights, 0);
  return trainer_->train_head(settings);
}

Model train(Workspace& workspace, const Recipe& recipe, std::span<const size_t> samples,
            uint64_t seed) {
  if (workspace.dataset().is_annotated) return train_timeline(workspace, recipe, samples, seed);
  check_training(workspace.dataset(), recipe, samples);
  Model model;
  run_with_read_errors(workspace, recipe, samples, [&] {
    Training training(workspace, recipe, samples, seed);
    training.calibrate(workspace.monitor());
    model = training.get_model();
    model.timeline.still_classes = find_still_classes(model, workspace.dataset(), samples);
  });
  model.network.cache_key.clear();
  return model;
}

}  // namespace spikemotion
