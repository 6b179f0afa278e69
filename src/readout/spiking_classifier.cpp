// One dense layer of fire-once neurons, trained by S2-STDP. The earliest spike names the class.
#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "classifiers.h"
#include "spikemotion/core/parallel.h"
#include "spikemotion/core/random.h"

namespace spikemotion {
namespace {

constexpr float kAbsent = std::numeric_limits<float>::infinity();
constexpr float kDepression = -2;
constexpr double kAnnealing = 0.98;

struct TimedInput {
  float time;
  uint32_t feature;
};

struct SpikingClassifier final : Classifier {
  /// (2, feature): the centre and the gain with which a feature becomes a spike time.
  Matrix coding;
  /// (feature, neuron), with each class's neurons adjacent.
  Matrix weights;
  /// (1, neuron); 0 for the neurons of a class that had no sample.
  Matrix thresholds;
  int class_count = 0;

  Matrix compute_scores(const Matrix& features) const override;

  void serialize(Archive& archive) const override {
    archive.put_tensor("readout.coding", coding);
    archive.put_tensor("readout.weights", weights);
    archive.put_tensor("readout.thresholds", thresholds);
  }
};

Matrix fit_coding(const Matrix& features) {
  Matrix coding(2, features.columns);
  const auto count = static_cast<float>(features.rows);
  const std::span<float> means = coding.row(0);
  const std::span<float> spreads = coding.row(1);
  for (size_t i = 0; i < features.rows; ++i) {
    for (size_t j = 0; j < features.columns; ++j) means[j] += features.at(i, j) / count;
  }
  double typical = 1e-20;
  for (size_t i = 0; i < features.rows; ++i) {
    for (size_t j = 0; j < features.columns; ++j) {
      const float share = std::pow(features.at(i, j) - means[j], 2.0F) / count;
      spreads[j] += share;
      typical += share / static_cast<double>(features.columns);
    }
  }
  // The mean variance sets a floor, which bounds the gain of a nearly constant feature.
  for (float& spread : spreads) spread = static_cast<float>(1 / std::sqrt(spread + typical / 10));
  return coding;
}

// The further a feature is above its mean, the earlier it fires.
std::vector<TimedInput> encode_features(const Matrix& coding, std::span<const float> features) {
  std::vector<TimedInput> inputs(features.size());
  for (uint32_t j = 0; j < inputs.size(); ++j) {
    inputs[j] = {1 / (1 + std::exp((features[j] - coding.at(0, j)) * coding.at(1, j))), j};
  }
  std::ranges::stable_sort(inputs, {}, &TimedInput::time);
  return inputs;
}

// Each neuron's firing time; a silent one counts as firing at 1.
std::vector<float> compute_firing_times(const SpikingClassifier& classifier,
                                        std::span<const TimedInput> inputs) {
  const std::span<const float> thresholds = classifier.thresholds.values;
  const size_t neurons = thresholds.size();
  std::vector<float> potentials(neurons);
  std::vector<float> times(neurons, 1);
  for (const TimedInput& input : inputs) {
    const float* weights = classifier.weights.row(input.feature).data();
    int waiting = 0;
    for (size_t n = 0; n < neurons; ++n) {
      const bool below = potentials[n] < thresholds[n];
      times[n] = below ? input.time : times[n];
      waiting += below ? 1 : 0;
      potentials[n] += weights[n];
    }
    if (waiting == 0) break;
  }
  for (size_t n = 0; n < neurons; ++n) {
    if (potentials[n] < thresholds[n]) times[n] = 1;
    if (thresholds[n] == 0) times[n] = kAbsent;
  }
  return times;
}

// How late each class's earliest neuron was; 0 for the other neurons, which learn nothing.
std::vector<float> compute_timing_errors(std::span<const float> times, int label,
                                         const SpikingClassifierSettings& settings) {
  std::vector<size_t> winners;
  double mean = 0;
  for (size_t first = 0; first < times.size(); first += settings.neurons) {
    const auto own = times.subspan(first, settings.neurons);
    if (own.front() == kAbsent) continue;
    mean += times[winners.emplace_back(first + (std::ranges::min_element(own) - own.begin()))];
  }
  const auto classes = static_cast<double>(winners.size());
  std::vector<float> errors(times.size());
  for (const size_t n : winners) {
    const bool is_true = static_cast<int>(n) / settings.neurons == label;
    const double desired = (mean + settings.gap * (is_true ? 1 - classes : 1)) / classes;
    errors[n] = static_cast<float>(times[n] - desired);
  }
  return errors;
}

void update_weights(SpikingClassifier& classifier, std::span<const TimedInput> inputs, int label,
                    const SpikingClassifierSettings& settings, float rate) {
  const std::vector<float> times = compute_firing_times(classifier, inputs);
  std::vector<float> steps = compute_timing_errors(times, label, settings);
  for (float& step : steps) step *= rate;
  std::vector<float> sums(times.size());
  for (const TimedInput& input : inputs) {
    float* weights = classifier.weights.row(input.feature).data();
    for (size_t n = 0; n < times.size(); ++n) {
      const float direction = input.time <= times[n] ? 1 : kDepression;
      weights[n] = std::min(std::max(weights[n] + steps[n] * direction, 0.0F), 1.0F);
      sums[n] += weights[n];
    }
  }
  // Keeping the threshold a share of the sum equals rescaling the weights, without another pass.
  for (size_t n = 0; n < times.size(); ++n) {
    float& threshold = classifier.thresholds.values[n];
    if (threshold > 0)
      threshold = std::max(sums[n] * static_cast<float>(settings.threshold), 1e-6F);
  }
}

// The negated firing time of each class's earliest neuron.
Matrix SpikingClassifier::compute_scores(const Matrix& features) const {
  Matrix scores(features.rows, class_count);
  for (size_t i = 0; i < features.rows; ++i) {
    const std::vector<float> times =
        compute_firing_times(*this, encode_features(coding, features.row(i)));
    for (auto [score, class_times] : std::views::zip(
             scores.row(i), std::views::chunk(times, std::ssize(times) / class_count))) {
      score = std::max(-std::ranges::min(class_times), kUnknownClass);
    }
  }
  return scores;
}

}  // namespace

ClassifierPointer fit_spiking(const TrainingSet& set, const ReadoutSettings& readout,
                              uint64_t seed) {
  const SpikingClassifierSettings& settings = readout.spiking;
  const Matrix features = set.features.read_all();
  const size_t neuron_count = set.class_count * settings.neurons;
  const auto classifier = std::make_shared<SpikingClassifier>();
  classifier->class_count = set.class_count;
  classifier->coding = fit_coding(features);
  classifier->weights = Matrix(features.columns, neuron_count);
  classifier->thresholds = Matrix(1, neuron_count);
  std::vector<bool> has_samples(set.class_count);
  for (const int label : set.labels) has_samples[label] = true;
  Random random = Random(seed).fork("spiking classifier");
  for (size_t i = 0; i < classifier->weights.values.size(); ++i) {
    const double weight = std::clamp(random.normal(0.3, 0.01), 0.01, 1.0);
    classifier->weights.values[i] = static_cast<float>(weight);
    if (!has_samples[i % neuron_count / settings.neurons]) continue;
    classifier->thresholds.values[i % neuron_count] +=
        static_cast<float>(weight * settings.threshold);
  }

  std::vector<std::vector<TimedInput>> inputs(features.rows);
  parallel_for(features.rows,
               [&](size_t i) { inputs[i] = encode_features(classifier->coding, features.row(i)); });
  std::vector<size_t> order = schedule_epoch(set.labels, set.class_count, readout.balance);
  for (int epoch = 0; epoch < settings.epochs; ++epoch) {
    const auto rate = static_cast<float>(settings.rate * std::pow(kAnnealing, epoch));
    random.shuffle(order);
    for (const size_t i : order)
      update_weights(*classifier, inputs[i], set.labels[i], settings, rate);
  }
  return classifier;
}

ClassifierPointer load_spiking(Archive& archive, const ReadoutSettings& settings,
                               size_t feature_count, int class_count) {
  const size_t neuron_count = class_count * settings.spiking.neurons;
  const auto classifier = std::make_shared<SpikingClassifier>();
  classifier->class_count = class_count;
  classifier->coding = archive.take_tensor("readout.coding", 2, feature_count);
  classifier->weights = archive.take_tensor("readout.weights", feature_count, neuron_count);
  classifier->thresholds = archive.take_tensor("readout.thresholds", 1, neuron_count);
  return classifier;
}

}  // namespace spikemotion
