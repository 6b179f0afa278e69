#include "spikemotion/snn/ramp_layer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "ramp_kernels.h"

namespace spikemotion {
namespace {

size_t pad_ramp_columns(size_t count) {
  return (count + ramp::kColumnAlignment - 1) / ramp::kColumnAlignment * ramp::kColumnAlignment;
}

// The transform of ramp::apply_affine() for (output, input) weights. Padding outputs get `padding`.
Matrix pack_affine(const Matrix& weights, std::span<const float> offsets, float padding) {
  Matrix packed(weights.columns + 1, pad_ramp_columns(weights.rows));
  std::ranges::fill(packed.row(weights.columns), padding);
  for (size_t i = 0; i < weights.rows; ++i) {
    for (size_t j = 0; j < weights.columns; ++j) packed.at(j, i) = weights.at(i, j);
    packed.at(weights.columns, i) = -offsets[i];
  }
  return packed;
}

float compute_dot(std::span<const float> a, std::span<const float> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0F);
}

class RampTrainer {
 public:
  RampTrainer(RampLayer& layer, const Matrix& inputs, int filter_count, Random& random)
      : layer_(layer),
        inputs_(inputs),
        group_size_(layer.mirror_signs.empty() ? 1 : 2),
        homeostasis_(filter_count),
        potentials_(1, pad_ramp_columns(filter_count)) {
    layer.weights = Matrix(filter_count, inputs.columns);
    layer.thresholds.assign(filter_count, 0);
    packed_ = pack_affine(layer.weights, layer.thresholds, -INFINITY);
    for (int filter = 0; filter < filter_count; filter += group_size_) {
      update_filter(filter, inputs.row(random.uniform_index(inputs.rows)), 1, 0);
    }
  }

  int find_winner(size_t row) {
    return ramp::find_winner(inputs_.row(row).data(), packed_, potentials_);
  }

  void update_filter(int filter, std::span<const float> input, float rate, float threshold_step) {
    const std::span<float> weights = layer_.weights.row(filter);
    for (size_t i = 0; i < weights.size(); ++i) {
      packed_.at(i, filter) = weights[i] += rate * (input[i] - weights[i]);
    }
    const int twin = filter ^ (group_size_ - 1);
    for (size_t i = 0; i < layer_.mirror_signs.size(); ++i) {
      packed_.at(i, twin) = layer_.weights.at(twin, i) = layer_.mirror_signs[i] * weights[i];
    }
    homeostasis_[twin] = homeostasis_[filter] += threshold_step / static_cast<float>(group_size_);
    const float threshold = compute_dot(weights, weights) / 2 + homeostasis_[filter];
    for (const int member : {filter, twin}) {
      layer_.thresholds[member] = threshold;
      packed_.at(weights.size(), member) = -threshold;
    }
  }

  // Lowering all thresholds alike changes no winner, so it is done once an epoch.
  void center_homeostasis() {
    const float mean = std::reduce(homeostasis_.begin(), homeostasis_.end()) /
                       static_cast<float>(homeostasis_.size());
    for (size_t filter = 0; filter < homeostasis_.size(); ++filter) {
      homeostasis_[filter] -= mean;
      packed_.at(inputs_.columns, filter) = -(layer_.thresholds[filter] -= mean);
    }
  }

  void fit_trace_statistics(float mean_squared_norm) {
    const size_t size = inputs_.columns;
    std::vector<double> sums(layer_.weights.values.size());
    std::vector<double> squares(sums.size());
    std::vector<double> counts(layer_.filters());
    for (size_t row = 0; row < inputs_.rows; ++row) {
      const int winner = find_winner(row);
      ++counts[winner];
      const float* input = inputs_.row(row).data();
      for (size_t i = 0; i < size; ++i) {
        sums[winner * size + i] += input[i];
        squares[winner * size + i] += input[i] * input[i];
      }
    }
    // One sample of the overall variance keeps the deviation of a rare winner positive.
    const double prior_variance = std::max(1e-12, 1.0 * mean_squared_norm / size);
    layer_.trace_means = layer_.trace_deviations = layer_.weights;
    for (int filter = 0; filter < layer_.filters(); ++filter) {
      const int twin = filter ^ (group_size_ - 1);
      const double count = counts[filter] + counts[twin];
      for (size_t i = 0; i < size; ++i) {
        const double sign = layer_.mirror_signs.empty() ? 1 : layer_.mirror_signs[i];
        const double mean = count == 0
                                ? layer_.weights.at(filter, i)
                                : (sums[filter * size + i] + sign * sums[twin * size + i]) / count;
        const double scatter =
            squares[filter * size + i] + squares[twin * size + i] - count * mean * mean;
        layer_.trace_means.at(filter, i) = static_cast<float>(mean);
        layer_.trace_deviations.at(filter, i) =
            static_cast<float>(std::sqrt((std::max(scatter, 0.0) + prior_variance) / (count + 1)));
      }
    }
  }

 private:
  RampLayer& layer_;
  const Matrix& inputs_;
  int group_size_;
  std::vector<float> homeostasis_;
  Matrix packed_;
  Matrix potentials_;
};

}  // namespace

TrainingHistory train_ramp_layer(RampLayer& layer, const Matrix& inputs, int filter_count,
                                 int epochs, const StdpSettings& settings, Random& random) {
  double mean_squared_norm = 0;
  for (size_t row = 0; row < inputs.rows; ++row) {
    mean_squared_norm += compute_dot(inputs.row(row), inputs.row(row));
  }
  mean_squared_norm /= static_cast<double>(inputs.rows);

  RampTrainer trainer(layer, inputs, filter_count, random);
  TrainingHistory history{Matrix(epochs, filter_count), Matrix(epochs, filter_count)};
  for (int epoch = 0; epoch < epochs; ++epoch) {
    const double annealing = std::pow(settings.annealing, epoch);
    const auto rate = static_cast<float>(settings.rate * annealing);
    const auto step = static_cast<float>(settings.threshold_rate * annealing * mean_squared_norm);
    for (size_t row = epoch * inputs.rows / epochs; row < (epoch + 1) * inputs.rows / epochs;
         ++row) {
      const int winner = trainer.find_winner(row);
      trainer.update_filter(winner, inputs.row(row), rate, step);
      ++history.wins.at(epoch, winner);
    }
    trainer.center_homeostasis();
    std::ranges::copy(layer.thresholds, history.thresholds.row(epoch).begin());
  }
  trainer.fit_trace_statistics(static_cast<float>(mean_squared_norm));
  return history;
}

TraceAccumulator::TraceAccumulator(const RampLayer& layer, size_t cell_count, bool sums_squares)
    : layer_(layer),
      cell_count_(cell_count),
      weights_(pack_affine(layer.weights, layer.thresholds, -INFINITY)),
      components_(kBatchSize, pad_ramp_columns(layer.components())),
      potentials_(kBatchSize, weights_.columns),
      sums_(cell_count * layer.filters(), (sums_squares ? 2 : 1) * components_.columns),
      counts_(sums_.rows) {
  static_assert(kBatchSize % ramp::kRowAlignment == 0);
  std::vector<float> offsets(layer.components());
  for (size_t i = 0; i < offsets.size(); ++i) {
    offsets[i] = compute_dot(layer.whitening.row(i), layer.input_mean);
  }
  projection_ = pack_affine(layer.whitening, offsets, 0);
}

std::span<const int32_t> TraceAccumulator::add_fields(std::span<const float> fields,
                                                      std::span<const int32_t> cells) {
  const size_t row_count =
      (cells.size() + ramp::kRowAlignment - 1) / ramp::kRowAlignment * ramp::kRowAlignment;
  ramp::apply_affine(fields.data(), layer_.synapses(), row_count, projection_,
                     components_.values.data());
  ramp::apply_affine(components_.values.data(), components_.columns, row_count, weights_,
                     potentials_.values.data());
  winners_.resize(cells.size());
  ramp::find_winners(potentials_, winners_);
  std::array<int32_t, kBatchSize> targets{};
  for (size_t i = 0; i < cells.size(); ++i) {
    targets[i] = cells[i] * layer_.filters() + winners_[i];
    ++counts_[targets[i]];
  }
  ramp::add_moments(components_, std::span(targets).first(cells.size()), sums_);
  return winners_;
}

Matrix TraceAccumulator::compute_traces(int order) const {
  constexpr float kSecondOrderGain = 0.7F;
  const size_t size = layer_.components();
  Matrix traces(cell_count_, layer_.filters() * std::max<size_t>(1, order * size));
  if (order == 0) traces.values = counts_;
  for (size_t row = 0; row < sums_.rows && order > 0; ++row) {
    const float count = counts_[row];
    if (count == 0) continue;
    const float* means = layer_.trace_means.row(row % layer_.filters()).data();
    const float* deviations = layer_.trace_deviations.row(row % layer_.filters()).data();
    const float* sums = sums_.row(row).data();
    const float* squares = sums + components_.columns;
    float* __restrict output = &traces.values[row * order * size];
    for (size_t i = 0; i < size; ++i) output[i] = (sums[i] - count * means[i]) / deviations[i];
    for (size_t i = 0; i < size && order == 2; ++i) {
      const float scatter = squares[i] - means[i] * (2 * sums[i] - count * means[i]);
      output[size + i] = kSecondOrderGain * (scatter / (deviations[i] * deviations[i]) - count);
    }
  }
  return traces;
}

}  // namespace spikemotion
