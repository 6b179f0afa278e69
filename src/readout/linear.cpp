// The classifiers with one weight vector a class: ridge regression on one-hot targets, and ramp
// neurons trained by the delta rule. A constant feature of 1 carries the bias.
#include <cmath>
#include <numeric>

#include "classifiers.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/indices.h"
#include "spikemotion/core/random.h"
#include "spikemotion/linalg/linear_algebra.h"

namespace spikemotion {
namespace {

// Beyond this many rows, the Gram matrix takes longer than the passes of the block solver.
constexpr size_t kMaxGramRows = 4000;
constexpr size_t kMaxBlockRows = 512;
constexpr size_t kMaxBlockValues = size_t{1} << 26;
constexpr int kBlockPasses = 4;
// Up to this many features, the normal equations take about as long as those passes, and are exact.
constexpr size_t kMaxPrimalColumns = 4096;

class LinearClassifier final : public Classifier {
 public:
  /// `weights` is (class, feature).
  LinearClassifier(Matrix weights, std::vector<float> biases)
      : weights_(std::move(weights)), biases_(std::move(biases)) {}

  Matrix compute_scores(const Matrix& features) const override {
    Matrix scores = compute_dot_products(features, weights_);
    for (size_t i = 0; i < scores.values.size(); ++i) {
      scores.values[i] += biases_[i % biases_.size()];
    }
    return scores;
  }

  void serialize(Archive& archive) const override {
    archive.put_tensor("readout.support", weights_);
    archive.put_row("readout.labels", make_indices(biases_.size()));
    archive.put_row("readout.biases", biases_);
  }

 private:
  Matrix weights_;
  std::vector<float> biases_;
};

std::vector<double> count_class_sizes(std::span<const int> labels, int class_count) {
  std::vector<double> sizes(class_count);
  for (const int label : labels) ++sizes[label];
  return sizes;
}

// What each sample of a class adds to the diagonal of the Gram matrix.
std::vector<double> compute_ridges(std::span<const int> labels, int class_count,
                                   const ReadoutSettings& settings) {
  std::vector<double> ridges = count_class_sizes(labels, class_count);
  const double mean_size = static_cast<double>(labels.size()) /
                           static_cast<double>(class_count - std::ranges::count(ridges, 0.0));
  for (double& ridge : ridges) ridge = (settings.balance ? ridge / mean_size : 1) / settings.c;
  return ridges;
}

Matrix make_targets(std::span<const int> labels, int class_count) {
  Matrix targets(class_count, labels.size());
  for (const auto [i, label] : std::views::enumerate(labels)) targets.at(label, i) = 1;
  return targets;
}

// Solves system x transpose(X) = transpose(right_sides) for X.
Matrix solve_symmetric(std::vector<double> system, Matrix right_sides) {
  std::vector<double> solution(std::from_range, right_sides.values);
  if (!solve_positive_definite(system, right_sides.columns, solution)) {
    fail("the least-squares system of {} unknowns is not positive definite; reduce readout.c",
         right_sides.columns);
  }
  std::ranges::copy(solution, right_sides.values.begin());
  return right_sides;
}

// `targets` and the result, the dual coefficients, are (class, sample).
Matrix solve_ridge(const Matrix& gram, std::span<const int> labels, std::span<const double> ridges,
                   Matrix targets) {
  std::vector<double> system(gram.values.begin(), gram.values.end());
  for (double& value : system) value += 1;
  for (const auto [i, label] : std::views::enumerate(labels)) {
    system[i * (gram.rows + 1)] += ridges[label];
  }
  return solve_symmetric(std::move(system), std::move(targets));
}

// Each presentation adds rate x (target - potential) x input to each neuron's weights. The weights
// thus remain sums of the training samples, and only their coefficients need to be stored.
Matrix run_delta_rule(const Matrix& gram, std::span<const int> labels, int class_count,
                      const ReadoutSettings& settings, uint64_t seed) {
  Matrix coefficients(labels.size(), class_count);
  std::vector<size_t> order = schedule_epoch(labels, class_count, settings.balance);
  Random random = Random(seed).fork("delta rule");
  std::vector<float> potentials(class_count);
  for (int epoch = 0; epoch < settings.spiking.epochs; ++epoch) {
    const double rate = std::min(settings.spiking.rate, 1.0) * std::pow(0.9, epoch);
    random.shuffle(order);
    for (const size_t i : order) {
      std::ranges::fill(potentials, 0);
      for (size_t j = 0; j < labels.size(); ++j) {
        const float product = gram.at(i, j) + 1;
        const float* row = coefficients.row(j).data();
        for (int c = 0; c < class_count; ++c) potentials[c] += product * row[c];
      }
      potentials[labels[i]] -= 1;
      const auto step = static_cast<float>(rate / (gram.at(i, i) + 1));
      for (int c = 0; c < class_count; ++c) coefficients.at(i, c) -= step * potentials[c];
    }
  }
  return transpose_matrix(coefficients);
}

Matrix fit_coefficients(const Matrix& gram, std::span<const int> labels, int class_count,
                        const ReadoutSettings& settings, uint64_t seed) {
  if (settings.classifier == ClassifierKind::kSpikingRamp) {
    return run_delta_rule(gram, labels, class_count, settings, seed);
  }
  return solve_ridge(gram, labels, compute_ridges(labels, class_count, settings),
                     make_targets(labels, class_count));
}

std::vector<float> compute_biases(const Matrix& coefficients, std::span<const int> labels) {
  std::vector<float> biases(coefficients.rows, kUnknownClass);
  for (const auto [c, size] :
       std::views::enumerate(count_class_sizes(labels, static_cast<int>(biases.size())))) {
    if (size == 0) continue;
    // The coefficients nearly cancel, so a float sum would lose most of its digits.
    biases[c] = static_cast<float>(std::ranges::fold_left(coefficients.row(c), 0.0, std::plus()));
  }
  return biases;
}

// The exact solution, from the normal equations summed over blocks of rows.
ClassifierPointer fit_primal(const TrainingSet& set, const ReadoutSettings& settings) {
  constexpr size_t kBlockRows = 1024;
  const size_t size = set.features.count_columns() + 1;
  const std::vector<double> ridges = compute_ridges(set.labels, set.class_count, settings);
  std::vector<double> system(size * size);
  for (size_t i = 0; i < size; ++i) system[i * (size + 1)] = 1;
  Matrix sums(set.class_count, size);
  for (const auto [rows, labels] : std::views::zip(std::views::chunk(set.features.rows, kBlockRows),
                                                   std::views::chunk(set.labels, kBlockRows))) {
    const Matrix features =
        FeatureView{set.features.table, {std::from_range, rows}, set.features.columns}.read_all();
    Matrix scaled(features.rows, size);
    for (const auto [i, label] : std::views::enumerate(labels)) {
      const auto scale = static_cast<float>(1 / std::sqrt(ridges[label]));
      for (size_t j = 0; j < size; ++j) {
        scaled.at(i, j) = scale * (j < features.columns ? features.at(i, j) : 1);
        sums.at(label, j) += scale * scaled.at(i, j);
      }
    }
    std::ranges::transform(system, compute_gram(transpose_matrix(scaled)).values, system.begin(),
                           std::plus());
  }
  const Matrix solution = solve_symmetric(std::move(system), std::move(sums));
  Matrix weights(set.class_count, size - 1);
  std::vector<float> biases;
  for (const auto [c, class_size] :
       std::views::enumerate(count_class_sizes(set.labels, set.class_count))) {
    std::ranges::copy(solution.row(c).first(size - 1), weights.row(c).begin());
    biases.push_back(class_size > 0 ? solution.row(c).back() : kUnknownClass);
  }
  return std::make_shared<LinearClassifier>(std::move(weights), std::move(biases));
}

// Block coordinate descent on the dual problem: each step solves for one block of rows.
// Time is linear in the rows, and one block is in memory at a time. The iterates of the later
// passes are averaged, since each fits its last block too closely.
Matrix solve_ridge_in_blocks(const TrainingSet& set, const ReadoutSettings& settings,
                             uint64_t seed) {
  const size_t row_count = set.labels.size();
  const size_t column_count = set.features.count_columns();
  const size_t max_block_rows =
      std::clamp<size_t>(kMaxBlockValues / column_count, 1, kMaxBlockRows);
  const size_t block_count = (row_count + max_block_rows - 1) / max_block_rows;
  const std::vector<double> ridges = compute_ridges(set.labels, set.class_count, settings);
  Matrix weights(set.class_count, column_count);
  std::vector<float> biases(set.class_count);
  Matrix coefficients(set.class_count, row_count);
  Matrix averages = coefficients;
  std::vector<size_t> order = make_indices(row_count);
  Random random = Random(seed).fork("ridge blocks");
  const size_t step_count = kBlockPasses * block_count;
  // With more rows than features no weights fit all blocks, and full steps would add noise.
  const float step_size =
      std::min(1.0F, std::sqrt(static_cast<float>(column_count) / static_cast<float>(row_count)));
  for (size_t step = 0; step < step_count; ++step) {
    const size_t block = step % block_count;
    if (block == 0) random.shuffle(order);
    const std::span members(order.data() + block * row_count / block_count,
                            order.data() + (block + 1) * row_count / block_count);
    FeatureView view{set.features.table, {}, set.features.columns};
    std::vector<int> labels;
    for (const size_t member : members) {
      view.rows.push_back(set.features.rows[member]);
      labels.push_back(set.labels[member]);
    }
    const Matrix features = view.read_all();
    const Matrix outputs = compute_dot_products(features, weights);
    Matrix residuals = make_targets(labels, set.class_count);
    for (int c = 0; c < set.class_count; ++c) {
      for (const auto [i, member] : std::views::enumerate(members)) {
        residuals.at(c, i) -= outputs.at(i, c) + biases[c] +
                              static_cast<float>(ridges[labels[i]]) * coefficients.at(c, member);
      }
    }
    for (float& residual : residuals.values) residual *= step_size;
    const Matrix changes = solve_ridge(compute_gram(features), labels, ridges, residuals);
    std::ranges::transform(weights.values, multiply_matrices(changes, features).values,
                           weights.values.begin(), std::plus());
    // The fraction of the averaged iterates, those of the second half, that contain this step.
    const float fraction = std::min(
        1.0F, 2.0F * static_cast<float>(step_count - step) / static_cast<float>(step_count));
    for (int c = 0; c < set.class_count; ++c) {
      for (const auto [member, change] : std::views::zip(members, changes.row(c))) {
        coefficients.at(c, member) += change;
        averages.at(c, member) += fraction * change;
        biases[c] += change;
      }
    }
  }
  return averages;
}

// coefficients x features, in tiles of bounded size.
Matrix compute_weights(const Matrix& coefficients, const FeatureView& features) {
  Matrix weights(coefficients.rows, features.count_columns());
  for (size_t first = 0; first < features.rows.size(); first += kMaxGramRows) {
    const size_t count = std::min(kMaxGramRows, features.rows.size() - first);
    Matrix factors(coefficients.rows, count);
    for (size_t c = 0; c < factors.rows; ++c) {
      std::ranges::copy(coefficients.row(c).subspan(first, count), factors.row(c).begin());
    }
    const auto rows = std::span(features.rows).subspan(first, count);
    const FeatureView band{features.table, {rows.begin(), rows.end()}, features.columns};
    size_t column = 0;
    for (const FeatureView& panel : band.split_columns()) {
      const Matrix part = multiply_matrices(factors, panel.read_all());
      for (size_t c = 0; c < part.rows; ++c) {
        const std::span<float> sums = weights.row(c).subspan(column, part.columns);
        std::ranges::transform(sums, part.row(c), sums.begin(), std::plus());
      }
      column += part.columns;
    }
  }
  return weights;
}

}  // namespace

ClassifierPointer fit_dual(const Matrix& gram, std::span<const int> labels, int class_count,
                           const ReadoutSettings& settings, uint64_t seed) {
  const Matrix coefficients = fit_coefficients(gram, labels, class_count, settings, seed);
  return std::make_shared<LinearClassifier>(coefficients, compute_biases(coefficients, labels));
}

ClassifierPointer fit_linear(const TrainingSet& set, const ReadoutSettings& settings,
                             uint64_t seed) {
  const bool uses_blocks = settings.classifier == ClassifierKind::kLeastSquares &&
                           (settings.solver == Solver::kAuto ? set.labels.size() > kMaxGramRows
                                                             : settings.solver == Solver::kBlocks);
  if (uses_blocks && set.features.count_columns() <= kMaxPrimalColumns) {
    return fit_primal(set, settings);
  }
  const auto fit = [&](const Matrix& gram) {
    return fit_coefficients(gram, set.labels, set.class_count, settings, seed);
  };
  const Matrix coefficients = uses_blocks         ? solve_ridge_in_blocks(set, settings, seed)
                              : set.gram.rows > 0 ? fit(set.gram)
                                                  : fit(set.features.compute_gram());
  return std::make_shared<LinearClassifier>(compute_weights(coefficients, set.features),
                                            compute_biases(coefficients, set.labels));
}

ClassifierPointer load_linear(Archive& archive, size_t feature_count, int class_count) {
  return std::make_shared<LinearClassifier>(
      archive.take_tensor("readout.support", class_count, feature_count),
      archive.take_row("readout.biases", class_count));
}

}  // namespace spikemotion
