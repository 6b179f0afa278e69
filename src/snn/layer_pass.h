#pragma once

#include <cstdint>
#include <memory>

#include "spikemotion/snn/layer.h"
#include "weights.h"

namespace spikemotion {

/// The read-only state that all bands of one forward pass share.
struct LayerPass {
  LayerPass(const Layer& source_layer, const Spikes& input_spikes, Device device);

  const Layer& layer;
  const Spikes& input;
  Shape output;
  size_t padded_filter_count;
  /// No filter can fire on fewer input spikes. At least 1.
  size_t min_spike_count;
  /// Null for the GPU, which has its own layout.
  std::unique_ptr<const FilterBank> float_weights;
  /// Also null if the layer is not quantized.
  std::unique_ptr<const QuantizedWeights> integer_weights;
};

struct IndexRange {
  int begin = 0;
  int end = 0;

  int size() const { return end - begin; }
};

/// Complete rows of the output: one task of the thread pool.
struct Band {
  IndexRange frames;
  IndexRange rows;

  int count_rows() const { return frames.size() * rows.size(); }
};

/// The pooling cell of `position` along an axis.
constexpr int get_cell_index(int position, int position_count, int cell_count) {
  return static_cast<int>(int64_t{position} * cell_count / position_count);
}

struct BandSums {
  BandSums() = default;
  /// Zero-initialised.
  BandSums(const LayerPass& pass, Band band, Extent cells)
      : cell_rows{get_cell_index(band.rows.begin, pass.output.height, cells.height),
                  get_cell_index(band.rows.end - 1, pass.output.height, cells.height) + 1},
        sums(pass.padded_filter_count * cell_rows.size() * cells.width) {}

  /// The rows of cells that the band overlaps.
  IndexRange cell_rows;
  /// (cell row, cell column, padded filter).
  AlignedVector<float> sums;
  Activity activity;
};

}  // namespace spikemotion
