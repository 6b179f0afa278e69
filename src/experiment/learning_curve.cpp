#include "spikemotion/experiment/learning_curve.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "spikemotion/core/error.h"
#include "spikemotion/core/parallel.h"
#include "spikemotion/experiment/evaluation.h"
#include "spikemotion/model/training.h"

namespace spikemotion {
namespace {

constexpr int kOrdersWithLearning = 3;
constexpr int kMaxUnitStepSize = 20;
// Choosing among n samples takes n^2 distances.
constexpr size_t kMaxCandidates = 500;

// The samples of each class, in the order in which training takes them.
using Queues = std::vector<Indices>;

// The training and feature extraction behind a curve.
struct Learner {
  // The labels that training on fold.train gives to fold.test.
  std::function<std::vector<int>(const Fold& fold, uint64_t seed)> predict_labels;
  // A row for each of these samples, with nothing learnt from any other.
  std::function<Matrix(const Indices& samples, uint64_t seed)> extract_features;
};

Indices merge_queues(const Queues& queues, size_t begin, size_t end) {
  Indices samples;
  for (const Indices& queue : queues) {
    samples.append_range(queue | std::views::take(end) | std::views::drop(begin));
  }
  std::ranges::sort(samples);
  return samples;
}

class CurveBuilder {
 public:
  CurveBuilder(const Examples& examples, Learner learner, const CurveOptions& options)
      : labels_(examples.labels),
        learner_(std::move(learner)),
        options_(options),
        by_class_(examples.classes) {
    for (size_t i = 0; i < labels_.size(); ++i) by_class_[labels_[i]].push_back(i);
    const size_t min_class_size = std::ranges::min(by_class_, {}, &Indices::size).size();
    if (min_class_size < 2)
      fail("a learning curve needs two samples or more of each class, got {}", min_class_size);
    const auto max_size = static_cast<int>(
        options.informative ? std::min(min_class_size / 2, kMaxCandidates) : min_class_size - 1);
    for (int size = 1; size < max_size; size += size < kMaxUnitStepSize ? 1 : size / 5)
      sizes_.push_back(size);
    sizes_.push_back(max_size);
  }

  Indices get_largest_training_set() const { return merge_queues(by_class_, 0, sizes_.back()); }

  std::vector<Curve> compute_curves(const Monitor& monitor) const {
    const int orders = options_.orders > 0 ? options_.orders : kCurveOrders;
    std::vector<Matrix> errors(options_.informative ? 2 : 1, Matrix(sizes_.size(), orders));
    Progress progress(monitor, "learning curve", orders);
    parallel_for(orders, [&](size_t order) {
      Random random = Random(options_.seed).fork("learning curve").fork(order);
      Queues queues = by_class_;
      for (Indices& queue : queues) random.shuffle(queue);
      const uint64_t seed = options_.seed + order;
      const Indices held_out = options_.informative ? split_test_samples(queues) : Indices();
      measure_errors(queues, held_out, seed, errors[0], order);
      if (options_.informative)
        measure_errors(sort_by_information(queues, seed), held_out, seed, errors[1], order);
      progress.advance();
    });
    std::vector<Curve> curves;
    for (const Matrix& table : errors) {
      Curve& curve =
          curves.emplace_back(Curve{curves.empty() ? "random order" : "informative first", sizes_});
      for (size_t i = 0; i < table.rows; ++i) {
        const Accuracy statistics{{table.row(i).begin(), table.row(i).end()}};
        curve.errors.push_back(statistics.mean());
        curve.deviations.push_back(statistics.deviation());
      }
    }
    return curves;
  }

 private:
  static Indices split_test_samples(Queues& queues) {
    Indices held_out;
    for (Indices& queue : queues) {
      const auto pool_size =
          static_cast<std::ptrdiff_t>(std::min(queue.size() / 2, kMaxCandidates));
      held_out.insert(held_out.end(), queue.begin() + pool_size, queue.end());
      queue.resize(pool_size);
    }
    std::ranges::sort(held_out);
    return held_out;
  }

  Queues sort_by_information(const Queues& queues, uint64_t seed) const {
    const Indices pool = merge_queues(queues, 0, labels_.size());
    const Matrix features = learner_.extract_features(pool, seed);
    Queues chosen;
    for (Indices rows : queues) {
      for (size_t& row : rows) row = std::ranges::lower_bound(pool, row) - pool.begin();
      for (size_t& row : chosen.emplace_back(order_by_information(features, rows, sizes_.back())))
        row = pool[row];
    }
    return chosen;
  }

  // Without held-out samples, all that training leaves are tested.
  void measure_errors(const Queues& queues, const Indices& held_out, uint64_t seed, Matrix& errors,
                      size_t order) const {
    for (size_t i = 0; i < sizes_.size(); ++i) {
      const Fold fold{
          "", merge_queues(queues, 0, sizes_[i]),
          held_out.empty() ? merge_queues(queues, sizes_[i], labels_.size()) : held_out};
      const std::vector<int> predicted = learner_.predict_labels(fold, seed);
      float error_count = 0;
      for (const auto [label, sample] : std::views::zip(predicted, fold.test)) {
        error_count += label != labels_[sample] ? 1 : 0;
      }
      errors.at(i, order) = error_count / static_cast<float>(predicted.size());
    }
  }

  const std::vector<int>& labels_;
  Learner learner_;
  CurveOptions options_;
  Queues by_class_;
  std::vector<int> sizes_;
};

Matrix compute_distances(const Matrix& features, std::span<const size_t> rows) {
  Matrix table(rows.size(), rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      const std::span<const float> row = features.row(rows[i]);
      table.at(i, j) = table.at(j, i) = std::sqrt(
          std::transform_reduce(row.begin(), row.end(), features.row(rows[j]).begin(), 0.0F,
                                std::plus(), [](float a, float b) { return (a - b) * (a - b); }));
    }
  }
  return table;
}

}  // namespace

double Curve::mean_error() const { return Accuracy{errors}.mean(); }

std::vector<size_t> order_by_information(const Matrix& features, std::span<const size_t> rows,
                                         size_t count) {
  const Matrix distances = compute_distances(features, rows);
  std::vector<float> nearest(rows.size(), INFINITY);
  const auto take_min = [](float a, float b) { return std::min(a, b); };
  const auto sum_remaining_distances = [&](size_t i) {
    return std::inner_product(nearest.begin(), nearest.end(), distances.row(i).begin(), 0.0,
                              std::plus(), take_min);
  };
  Indices candidates = make_indices(rows.size());
  Indices order;
  while (order.size() < std::min(count, rows.size())) {
    const auto best = std::ranges::min_element(candidates, {}, sum_remaining_distances);
    std::ranges::transform(nearest, distances.row(*best), nearest.begin(), take_min);
    order.push_back(rows[*best]);
    candidates.erase(best);
  }
  return order;
}

Examples get_curve_labels(const Dataset& dataset) {
  const std::vector<std::string> classes = dataset.classes();
  if (classes.size() < 2)
    fail("{}: a learning curve needs two classes or more, got {}", dataset.name, classes.size());
  Examples examples{.classes = static_cast<int>(classes.size())};
  for (const Sample& sample : dataset.samples) {
    examples.labels.push_back(
        static_cast<int>(std::ranges::lower_bound(classes, sample.label) - classes.begin()));
  }
  for (int label = 0; label < examples.classes; ++label) {
    if (std::ranges::count(examples.labels, label) > 1) continue;
    fail("{}: class '{}' has one sample, and a learning curve needs two or more", dataset.name,
         classes[label]);
  }
  return examples;
}

std::vector<Curve> compute_learning_curves(const Examples& examples, const ReadoutSettings& readout,
                                           const CurveOptions& options, const Monitor& monitor) {
  const Learner learner{
      [&](const Fold& fold, uint64_t seed) {
        const Matrix scores = fit_classifier(examples.select_rows(fold.train), readout, seed)
                                  ->compute_scores(examples.select_rows(fold.test).features);
        std::vector<int> labels(scores.rows);
        for (size_t i = 0; i < labels.size(); ++i) labels[i] = find_best_class(scores.row(i));
        return labels;
      },
      [&](const Indices& samples, uint64_t) { return examples.select_rows(samples).features; }};
  return CurveBuilder(examples, learner, options).compute_curves(monitor);
}

LearningCurves compute_learning_curves(Workspace& workspace, const Recipe& recipe,
                                       CurveOptions options) {
  validate(recipe);
  const Dataset& dataset = workspace.dataset();
  const Examples labelled = get_curve_labels(dataset);
  if (options.orders == 0) {
    const auto has_layers = [](const StreamSettings& stream) { return !stream.layers.empty(); };
    options.orders =
        std::ranges::any_of(recipe.streams, has_layers) ? kOrdersWithLearning : kCurveOrders;
  }
  const Learner learner{[&](const Fold& fold, uint64_t seed) {
                          return run_fold(workspace, recipe, fold, seed).labels;
                        },
                        [&](const Indices& samples, uint64_t seed) {
                          Features features;
                          train_extractor(workspace, recipe, samples, seed, features);
                          return features.values;
                        }};
  const CurveBuilder builder(labelled, learner, options);
  check_training(dataset, recipe, builder.get_largest_training_set());
  cache_encodings(workspace, recipe, make_indices(dataset.samples.size()));
  return {recipe, options, dataset.classes(), dataset.samples.size(),
          builder.compute_curves(workspace.monitor())};
}

}  // namespace spikemotion
