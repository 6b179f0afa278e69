#include "spikemotion/snn/layer.h"

#include <algorithm>
#include <cmath>

#include "checks.h"
#include "cpu/kernels.h"
#include "cuda/backend.h"
#include "gpu.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/large.h"
#include "spikemotion/core/parallel.h"

namespace spikemotion {
namespace {

constexpr int kMaxFilters = 1 << 16;
constexpr int kMaxSynapses = 1 << 20;

// Bands depend on shapes alone, so sums have the same order at any thread count. Larger bands read
// fewer input rows twice; smaller ones balance the load better.
constexpr int kPoolBandRows = 36;
/// Fewer, since these bands store their spikes.
constexpr int kFireBandRows = 18;
constexpr int kMaxBandTimes = 1 << 17;
constexpr int kBandFrames = 8;
constexpr size_t kBandBatchSize = 8;

/// Splits `range` into near-equal parts of at most `max_size`.
std::vector<IndexRange> split_range(IndexRange range, int max_size) {
  const int count = (range.size() + max_size - 1) / max_size;
  std::vector<IndexRange> parts(count);
  for (int i = 0; i < count; ++i) {
    parts[i] = {range.begin + get_cell_index(i, count, range.size()),
                range.begin + get_cell_index(i + 1, count, range.size())};
  }
  return parts;
}

IndexRange get_window_positions(IndexRange windows, int window_size, int position_count) {
  return {windows.begin * window_size,
          static_cast<int>(std::min<int64_t>(int64_t{windows.end} * window_size, position_count))};
}

/// Bands in order of (frame, y), each within one of `frame_cells` cells.
std::vector<Band> make_bands(Shape output, int frame_cells, int max_rows) {
  const std::vector<IndexRange> row_ranges = split_range({0, output.height}, max_rows);
  std::vector<Band> bands;
  for (int begin = 0, end = 0; begin < output.frames; begin = end) {
    const int cell = get_cell_index(begin, output.frames, frame_cells);
    while (end < output.frames && get_cell_index(end, output.frames, frame_cells) == cell) ++end;
    for (const IndexRange frames : split_range({begin, end}, kBandFrames)) {
      for (const IndexRange rows : row_ranges) bands.push_back({frames, rows});
    }
  }
  return bands;
}

/// Each band covers complete rows of windows. It stores a time for each window and filter, so its
/// height is limited to what fits the cache.
std::vector<Band> make_fire_bands(Shape output, Extent window) {
  const Shape pooled = pooled_shape(output, window);
  int rows = kFireBandRows / window.height;
  if (window != Extent{}) rows = std::min(rows, kMaxBandTimes / pooled.width / pooled.channels);
  std::vector<Band> bands = make_bands(pooled, pooled.frames, std::max(1, rows));
  for (Band& band : bands) {
    band = {get_window_positions(band.frames, window.frames, output.frames),
            get_window_positions(band.rows, window.height, output.height)};
  }
  return bands;
}

size_t find_min_spike_count(const Layer& layer) {
  size_t min_count = layer.weights.columns + 1;
  for (int filter = 0; filter < layer.filters(); ++filter) {
    const float max_weight = std::ranges::max(layer.weights.row(filter));
    // Summed in floats as in a neuron, so that the bound holds despite rounding.
    size_t count = 1;
    for (float sum = max_weight; count < min_count && sum < layer.thresholds[filter]; ++count) {
      sum += max_weight;
    }
    min_count = count;
  }
  return min_count;
}

}  // namespace

LayerPass::LayerPass(const Layer& source_layer, const Spikes& input_spikes, Device device)
    : layer(source_layer),
      input(input_spikes),
      output(get_output_shape(layer, input.shape)),
      padded_filter_count(pad_to_vectors(layer.filters())),
      min_spike_count(find_min_spike_count(layer)) {
  if (device != Device::kCpu) return;
  float_weights = std::make_unique<FilterBank>(layer);
  integer_weights = quantize_weights(layer);
}

Activity& Activity::operator+=(const Activity& other) {
  neurons += other.neurons;
  spikes += other.spikes;
  synaptic_operations += other.synaptic_operations;
  return *this;
}

void validate(const Layer& layer) {
  check_extent("layer kernel", layer.kernel);
  check_extent("layer stride", layer.stride);
  const Extent kernel = layer.kernel;
  const double synapse_count = 1.0 * kernel.frames * kernel.height * kernel.width * layer.channels;
  if (synapse_count < 1 || synapse_count > kMaxSynapses) {
    fail(
        "expected at least 1 and at most {} synapses in a filter (kernel times channels), got "
        "{:.0f}",
        kMaxSynapses, synapse_count);
  }
  const size_t filter_count = layer.thresholds.size();
  if (filter_count < 1 || filter_count > kMaxFilters) {
    fail("expected 1 to {} filters in a layer, got {}", kMaxFilters, filter_count);
  }
  const Matrix& weights = layer.weights;
  if (weights.rows != filter_count || weights.columns != static_cast<size_t>(layer.synapses()) ||
      weights.values.size() != weights.rows * weights.columns) {
    fail("expected weights for {} filters x {} synapses, got {} x {} weights", filter_count,
         layer.synapses(), weights.rows, weights.columns);
  }
  for (const float weight : weights.values) {
    if (!std::isfinite(weight) || weight < 0) {
      fail("expected weights that are finite and not negative, got {}", weight);
    }
  }
  for (const float threshold : layer.thresholds) {
    if (!std::isfinite(threshold) || threshold <= 0) {
      fail("expected thresholds that are finite and positive, got {}", threshold);
    }
  }
}

Shape get_output_shape(const Layer& layer, Shape input) {
  const Extent kernel = layer.kernel;
  check_extent("layer stride", layer.stride);
  if (input.channels != layer.channels) {
    fail("the layer takes {} channels, but its input has {}", layer.channels, input.channels);
  }
  if (input.frames < kernel.frames || input.height < kernel.height || input.width < kernel.width) {
    fail("the layer's input ({} frames of {}x{}) is smaller than its kernel ({} frames of {}x{})",
         input.frames, input.width, input.height, kernel.frames, kernel.width, kernel.height);
  }
  return {(input.frames - kernel.frames) / layer.stride.frames + 1,
          (input.height - kernel.height) / layer.stride.height + 1,
          (input.width - kernel.width) / layer.stride.width + 1, layer.filters()};
}

Spikes fire(const Layer& layer, const Spikes& input, Activity& activity, Device device) {
  return fire(layer, input, {}, activity, device);
}

Spikes fire(const Layer& layer, const Spikes& input, Extent window, Activity& activity,
            Device device) {
  validate(layer);
  if (layer.synapses() > cuda_backend::kMaxSynapses) device = Device::kCpu;
  const LayerPass pass(layer, input, device);
  Spikes spikes{.shape = pooled_shape(pass.output, window), .row_starts = {}};
  if (device == Device::kCuda) {
    spikes = fire_on_gpu(pass, activity);
    if (window != Extent{}) spikes = pool_spikes(spikes, window);
    return spikes;
  }
  const std::vector<Band> bands = make_fire_bands(pass.output, window);
  std::vector<Spike>& events = spikes.events;
  // Page faults cost more than the neurons, so consecutive batches of bands reuse these buffers.
  cpu::BandSpikes buffers[kBandBatchSize];
  for (size_t done = 0; done < bands.size();) {
    const std::span batch(buffers, std::min(kBandBatchSize, bands.size() - done));
    parallel_for(batch.size(),
                 [&](size_t i) { cpu::fire_band(pass, bands[done + i], window, batch[i]); });
    done += batch.size();
    size_t count = events.size();
    for (const cpu::BandSpikes& part : batch) count += part.count;
    check_spike_count(count);
    if (count > events.capacity()) {
      const size_t estimate = count * bands.size() / done;
      reserve_large(events, done == bands.size() ? count : std::min(estimate * 5 / 4, count * 16));
    }
    for (const cpu::BandSpikes& part : batch) {
      for (const size_t start : part.row_starts) spikes.row_starts.push_back(events.size() + start);
      events.insert(events.end(), part.events.data(), part.events.data() + part.count);
      activity += part.activity;
    }
  }
  spikes.row_starts.push_back(events.size());
  return spikes;
}

Volume<float> fire_and_pool(const Layer& layer, const Spikes& input, float target_time,
                            Extent cells, Activity& activity, Device device) {
  validate(layer);
  check_extent("pooling cells", cells);
  if (std::isnan(target_time) || target_time < 0 || target_time >= 1) {
    fail("expected a target time of at least 0 and below 1, got {}", target_time);
  }
  if (layer.synapses() > cuda_backend::kMaxSynapses) device = Device::kCpu;
  const LayerPass pass(layer, input, device);
  const std::vector<Band> bands = make_bands(pass.output, cells.frames, kPoolBandRows);
  std::vector<BandSums> parts(bands.size());
  if (device == Device::kCuda) {
    parts = pool_on_gpu(pass, bands, target_time, cells, activity);
  } else {
    parallel_for(bands.size(),
                 [&](size_t i) { parts[i] = cpu::pool_band(pass, bands[i], target_time, cells); });
  }

  const int filter_count = layer.filters();
  Volume<float> pooled({cells.frames, cells.height, cells.width, filter_count});
  for (size_t i = 0; i < bands.size(); ++i) {
    const BandSums& part = parts[i];
    const int frame = get_cell_index(bands[i].frames.begin, pass.output.frames, cells.frames);
    float* total = &pooled.at(frame, part.cell_rows.begin, 0);
    for (size_t offset = 0; offset < part.sums.size(); offset += pass.padded_filter_count) {
      for (int filter = 0; filter < filter_count; ++filter) *total++ += part.sums[offset + filter];
    }
    activity += part.activity;
  }
  return pooled;
}

}  // namespace spikemotion
