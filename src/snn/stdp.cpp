#include "spikemotion/snn/stdp.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "checks.h"
#include "cpu/kernels.h"
#include "spikemotion/core/error.h"

namespace spikemotion {
namespace {

constexpr double kMinInitialThreshold = 0.01;

/// Clamps the bits: compilers turn a float clamp into branches, which saturated weights mispredict.
float clamp_to_unit(float value) {
  return std::bit_cast<float>(
      std::clamp(std::bit_cast<int32_t>(value), 0, std::bit_cast<int32_t>(1.0F)));
}

constexpr int kTimeSteps = 512;
constexpr int kWeightSteps = 64;
/// Row 0 is the silent input. Each sign of the time difference has kTimeSteps + 1 rows.
constexpr int kZeroRow = kTimeSteps + 2;
constexpr size_t kTableRows = 2 * kZeroRow;
constexpr size_t kTableColumns = kWeightSteps + 1;

void check_table(const Matrix& table) {
  if (table.rows != kTableRows || table.columns != kTableColumns ||
      table.values.size() != kTableRows * kTableColumns) {
    fail("STDP table: expected {} x {} values, got {} x {}", kTableRows, kTableColumns, table.rows,
         table.columns);
  }
  const auto invalid =
      std::ranges::find_if_not(table.values, [](float value) { return std::isfinite(value); });
  if (invalid == table.values.end()) return;
  const size_t index = invalid - table.values.begin();
  const StdpGrid grid = get_stdp_grid();
  fail("STDP table: expected a finite change at time difference {} and weight {}, got {}",
       grid.time_differences[index / kTableColumns], grid.weights[index % kTableColumns], *invalid);
}

/// StdpSettings::table as (weight, time difference). Most weights saturate at 0 or 1, so most
/// lookups then read the same few kilobytes.
class TabulatedRule {
 public:
  explicit TabulatedRule(const Matrix& table)
      : changes_(kTableColumns, kTableRows),
        ignores_silent_inputs_(std::ranges::all_of(table.row(0), std::logical_not())) {
    for (size_t i = 0; i < kTableRows; ++i) {
      for (size_t j = 0; j < kTableColumns; ++j) changes_.at(j, i) = table.at(i, j);
    }
  }

  void update_weights(float rate, std::span<const float> patch,
                      const cpu::WinnerTakeAllBuffers& buffers, Spike winner,
                      FilterBank& bank) const {
    float* const weights = &bank.at(winner.channel, 0);
    const size_t count = ignores_silent_inputs_ ? buffers.spike_count : patch.size();
    for (size_t i = 0; i < count; ++i) {
      const size_t synapse = ignores_silent_inputs_ ? buffers.synapses[i] : i;
      float& weight = weights[synapse * bank.pitch];
      weight = clamp_to_unit(weight + rate * interpolate(winner.time - patch[synapse], weight));
    }
  }

 private:
  /// Branch-free, since the sign of `time_difference` is unpredictable.
  float interpolate(float time_difference, float weight) const {
    const int sign = static_cast<int>(time_difference > 0) - static_cast<int>(time_difference < 0);
    const int is_silent = static_cast<int>(time_difference < -1);
    const float time_steps = clamp_to_unit(std::abs(time_difference)) * kTimeSteps;
    const int time_index = static_cast<int>(time_steps);
    const float weight_steps = clamp_to_unit(weight) * kWeightSteps;
    const int weight_index = std::min(static_cast<int>(weight_steps), kWeightSteps - 1);
    const float* const zero = &changes_.values[weight_index * kTableRows + kZeroRow];
    const auto interpolate_weight = [&](int distance) {
      const float* const values = zero + sign * distance;
      return values[0] + (values[kTableRows] - values[0]) * (weight_steps - weight_index);
    };
    const float inner = interpolate_weight(1 + time_index + is_silent);
    const float outer = interpolate_weight(1 + std::min(time_index + 1, kTimeSteps));
    return inner + (outer - inner) * (time_steps - time_index);
  }

  Matrix changes_;
  bool ignores_silent_inputs_;
};

void check_settings(const StdpSettings& settings) {
  const auto require = [](const char* name, double value, bool is_valid, const char* range) {
    if (!is_valid || !std::isfinite(value)) {
      fail("STDP {}: expected a value {}, got {}", name, range, value);
    }
  };
  require("rate", settings.rate, settings.rate >= 0, "of at least 0");
  require("tau", settings.tau, static_cast<float>(settings.tau) > 0, "above 0");
  require("target_time", settings.target_time,
          settings.target_time >= 0 && settings.target_time <= 1, "from 0 to 1");
  require("threshold_rate", settings.threshold_rate, settings.threshold_rate >= 0, "of at least 0");
  require("min_threshold", settings.min_threshold, static_cast<float>(settings.min_threshold) > 0,
          "above 0");
  require("annealing", settings.annealing, settings.annealing >= 0 && settings.annealing <= 1,
          "from 0 to 1");
  if (settings.table) check_table(*settings.table);
}

void adapt_weights(const StdpSettings& settings, std::span<const float> patch,
                   const cpu::WinnerTakeAllBuffers& buffers, Spike winner, FilterBank& bank) {
  const auto rate = static_cast<float>(settings.rate);
  const auto tau = static_cast<float>(settings.tau);
  float* const weights = &bank.at(winner.channel, 0);
  const size_t pitch = bank.pitch;
  const auto update_weight = [=](size_t synapse, float magnitude) {
    // Positive for an input that came no later than the output. Adding zero turns -0 into +0.
    const float time_difference = (winner.time - patch[synapse]) + 0.0F;
    float& weight = weights[synapse * pitch];
    weight = clamp_to_unit(weight + std::copysign(magnitude, time_difference));
  };
  switch (settings.rule) {
    case StdpRule::kBiological:
      for (size_t i = 0; i < buffers.spike_count; ++i) {
        const float interval = std::abs(winner.time - buffers.times[i]);
        update_weight(buffers.synapses[i], rate * std::exp(-interval / tau));
      }
      break;
    case StdpRule::kMultiplicative:
      for (size_t synapse = 0; synapse < patch.size(); ++synapse) {
        const float weight = weights[synapse * pitch];
        update_weight(synapse,
                      rate * std::exp(patch[synapse] <= winner.time ? -weight : weight - 1));
      }
      break;
    case StdpRule::kAdditive:
      for (size_t synapse = 0; synapse < patch.size(); ++synapse) update_weight(synapse, rate);
      break;
  }
}

void adapt_thresholds(const StdpSettings& settings, Spike winner, FilterBank& bank) {
  const double rate = settings.threshold_rate;
  const double timing_change = -rate * (winner.time - settings.target_time);
  const auto min_threshold = static_cast<float>(settings.min_threshold);
  const float winner_threshold =
      bank.thresholds[winner.channel] + static_cast<float>(timing_change + rate);
  const auto loser_change =
      static_cast<float>(timing_change - rate / std::max<size_t>(bank.filter_count - 1, 1));
  for (float& threshold : std::span(bank.thresholds).first(bank.filter_count)) {
    threshold = std::max(threshold + loser_change, min_threshold);
  }
  bank.thresholds[winner.channel] = std::max(winner_threshold, min_threshold);
}

void adapt_to_silence(const StdpSettings& settings, FilterBank& bank) {
  const auto decrement = static_cast<float>(settings.threshold_rate * (1 - settings.target_time));
  for (float& threshold : std::span(bank.thresholds).first(bank.filter_count)) {
    threshold = std::max(threshold - decrement, static_cast<float>(settings.min_threshold));
  }
}

}  // namespace

StdpGrid get_stdp_grid() {
  StdpGrid grid{.time_differences = std::vector<float>(kTableRows)};
  grid.time_differences[0] = -kNoSpike;
  for (int step = 0; step <= kTimeSteps; ++step) {
    // 2^-24 is the resolution of latency-coded times.
    const float magnitude = std::max(static_cast<float>(step) / kTimeSteps, 0x1p-24F);
    grid.time_differences[kZeroRow - 1 - step] = -magnitude;
    grid.time_differences[kZeroRow + 1 + step] = magnitude;
  }
  for (int step = 0; step <= kWeightSteps; ++step) {
    grid.weights.push_back(static_cast<float>(step) / kWeightSteps);
  }
  return grid;
}

void randomize(Layer& layer, int filters, double threshold_mean, double threshold_deviation,
               Random& random) {
  if (filters < 1) fail("expected at least 1 filter, got {}", filters);
  layer.weights = Matrix(filters, layer.synapses());
  for (float& weight : layer.weights.values) weight = static_cast<float>(random.uniform());
  layer.thresholds.resize(filters);
  for (float& threshold : layer.thresholds) {
    threshold = static_cast<float>(
        std::max(random.normal(threshold_mean, threshold_deviation), kMinInitialThreshold));
  }
}

TrainingHistory train_stdp(Layer& layer, const Matrix& patches, int epochs,
                           const StdpSettings& settings) {
  validate(layer);
  check_settings(settings);
  if (patches.columns != layer.weights.columns) {
    fail("expected patches of {} synapses, got {}", layer.synapses(), patches.columns);
  }
  if (epochs < 0 || (epochs > 0 && patches.rows % epochs != 0)) {
    fail("expected a number of epochs that divides {} patches, got {}", patches.rows, epochs);
  }
  check_spike_times(patches.values);

  FilterBank bank(layer);
  cpu::WinnerTakeAllBuffers buffers(patches.columns, bank.thresholds.size());
  TrainingHistory history{Matrix(epochs, bank.filter_count), Matrix(epochs, bank.filter_count)};
  const auto table = settings.table ? std::make_unique<TabulatedRule>(*settings.table) : nullptr;
  StdpSettings annealed = settings;
  for (int epoch = 0; epoch < epochs; ++epoch) {
    const size_t per_epoch = patches.rows / epochs;
    for (size_t i = epoch * per_epoch; i < (epoch + 1) * per_epoch; ++i) {
      const Spike* const winner = cpu::find_winner(bank, patches.row(i), buffers);
      if (!winner) {
        if (settings.count_silence) adapt_to_silence(annealed, bank);
        continue;
      }
      if (table) {
        table->update_weights(annealed.rate, patches.row(i), buffers, *winner, bank);
      } else {
        adapt_weights(annealed, patches.row(i), buffers, *winner, bank);
      }
      adapt_thresholds(annealed, *winner, bank);
      ++history.wins.at(epoch, winner->channel);
    }
    std::copy_n(bank.thresholds.begin(), bank.filter_count, history.thresholds.row(epoch).begin());
    annealed.rate *= settings.annealing;
    annealed.threshold_rate *= settings.annealing;
  }

  std::copy_n(bank.thresholds.begin(), bank.filter_count, layer.thresholds.begin());
  for (size_t filter = 0; filter < bank.filter_count; ++filter) {
    for (size_t synapse = 0; synapse < patches.columns; ++synapse) {
      layer.weights.at(filter, synapse) = bank.at(filter, synapse);
    }
  }
  return history;
}

}  // namespace spikemotion
