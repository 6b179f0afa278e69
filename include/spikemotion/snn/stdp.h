#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "spikemotion/core/random.h"
#include "spikemotion/snn/layer.h"

namespace spikemotion {

enum class StdpRule : uint8_t { kBiological, kMultiplicative, kAdditive };

/// The points at which a custom learning rule is evaluated for StdpSettings::table.
struct StdpGrid {
  /// Output time minus input time, ascending: -infinity for an input that never fired, then -1 to
  /// 1. Zero and its two limits are separate points, so a rule may be discontinuous there.
  std::vector<float> time_differences;
  /// From 0 to 1, ascending.
  std::vector<float> weights;
};

StdpGrid get_stdp_grid();

/// The defaults are the two-stream paper's.
struct StdpSettings {
  StdpRule rule = StdpRule::kBiological;
  double rate = 0.1;
  /// Time constant of the biological rule.
  double tau = 0.1;
  double target_time = 0.65;
  double threshold_rate = 1;
  double min_threshold = 1;
  /// A patch with no output spike lowers the thresholds as a spike at time 1 would. In the paper it
  /// changes nothing, so thresholds can rise until almost no patch fires.
  bool count_silence = false;
  /// Both rates are multiplied by this after each epoch.
  double annealing = 0.95;
  /// If set, replaces `rule` and `tau`: the weight change at each (time difference, weight) of
  /// get_stdp_grid(). It is interpolated bilinearly and multiplied by `rate`.
  std::shared_ptr<const Matrix> table;
};

/// (epoch, filter) records of a training.
struct TrainingHistory {
  /// At the end of the epoch.
  Matrix thresholds;
  Matrix wins;

  bool operator==(const TrainingHistory&) const = default;
};

/// Weights from U(0, 1) and thresholds from a normal distribution, kept positive. The kernel and
/// channels of `layer` must be set.
void randomize(Layer& layer, int filters, double threshold_mean, double threshold_deviation,
               Random& random);

enum class PatchChoice : uint8_t { kUniform, kByActivity };

/// Writes the spike times of one random receptive field into `patch`, one for each synapse.
/// kByActivity draws a field in proportion to the spikes in it; a silent input gives a silent
/// patch.
void draw_patch(const Spikes& input, Extent kernel, PatchChoice choice, Random& random,
                std::span<float> patch);

/// Trains on (patch, synapse) spike times, in order. The rows are `epochs` equal runs of patches.
/// The first filter to fire, the lowest on a tie, wins the patch and alone changes its weights.
TrainingHistory train_stdp(Layer& layer, const Matrix& patches, int epochs,
                           const StdpSettings& settings);

}  // namespace spikemotion
