#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "spikemotion/core/random.h"
#include "spikemotion/snn/stdp.h"

namespace spikemotion {

/// A winner-take-all layer of neurons with ramp synapses. An input x spikes at time 1 - x, and its
/// synapse's potential then rises linearly, so that at time 1 a neuron holds weights . x. The
/// neuron furthest above its threshold fires and inhibits the others.
struct RampLayer {
  Extent kernel;
  Extent stride;
  int channels = 0;
  /// The neurons see z = whitening x (field - input_mean). `whitening` is (component, synapse), and
  /// synapses run over (frame, y, x, channel).
  std::vector<float> input_mean;
  Matrix whitening;
  /// The factor, 1 or -1, that mirroring a field applies to each component. If it is not empty,
  /// filter 2k + 1 is the mirror image of filter 2k.
  std::vector<float> mirror_signs;
  /// (filter, component).
  Matrix weights;
  std::vector<float> thresholds;
  /// (filter, component) statistics of the training fields that each filter won.
  Matrix trace_means;
  Matrix trace_deviations;

  int filters() const { return static_cast<int>(weights.rows); }
  int components() const { return static_cast<int>(whitening.rows); }
  int synapses() const { return kernel.count() * channels; }
  bool operator==(const RampLayer&) const = default;
};

/// Learns the weights, thresholds and trace statistics from whitened (field, component) `inputs`,
/// in `epochs` equal runs. The weights start at random inputs. The winner moves towards its input
/// by `settings.rate`, and homeostasis raises its threshold by `settings.threshold_rate` times the
/// inputs' mean squared norm: this is online k-means with a conscience.
TrainingHistory train_ramp_layer(RampLayer& layer, const Matrix& inputs, int filter_count,
                                 int epochs, const StdpSettings& settings, Random& random);

/// Runs a layer on batches of fields, and sums each winner's inputs in pooling cells.
class TraceAccumulator {
 public:
  static constexpr size_t kBatchSize = 96;

  /// Traces of order 2 need `sums_squares`.
  TraceAccumulator(const RampLayer& layer, size_t cell_count, bool sums_squares = true);

  /// `fields` has kBatchSize rows of synapses, of which the first cells.size() count. Returns their
  /// winners, valid until the next call.
  std::span<const int32_t> add_fields(std::span<const float> fields,
                                      std::span<const int32_t> cells);

  /// (cell, filter x value). The values of order 0 are the spike count. With r = (z - trace mean) /
  /// trace deviation, those of order 1 are the sums of r; order 2 appends those of 0.7 (r^2 - 1).
  Matrix compute_traces(int order) const;

 private:
  const RampLayer& layer_;
  size_t cell_count_;
  /// Transposed, with a last row of biases, and padded to whole vectors.
  Matrix projection_;
  Matrix weights_;
  Matrix components_;
  Matrix potentials_;
  /// (cell x filter, sums of z and then perhaps of z^2).
  Matrix sums_;
  std::vector<float> counts_;
  std::vector<int32_t> winners_;
};

}  // namespace spikemotion
