#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

/// The only header that the CUDA sources share with the library. It must stay C++20, for nvcc.
/// backend.cu implements it, or unavailable.cpp in a build without CUDA.
namespace spikemotion::cuda_backend {

/// A field is sorted in the shared memory of one block.
inline constexpr int kMaxSynapses = 3000;

/// The layout of spikemotion::Spike.
struct Spike {
  uint16_t x;
  uint16_t channel;
  float time;
};

struct Size {
  int frames;
  int height;
  int width;
};

struct Geometry {
  Size input;
  Size output;
  Size kernel;
  Size stride;
  int channel_count;
  int filter_count;
  /// No filter can fire on fewer input spikes.
  int min_spike_count;
  bool has_inhibition;
};

/// A layer and its input, in host memory.
struct Problem {
  Geometry geometry;
  std::span<const std::byte> spike_bytes;
  std::span<const uint32_t> row_starts;
  /// (filter, synapse).
  std::span<const float> weights;
  std::span<const float> thresholds;
};

struct SpikeCounts {
  /// Summed over all receptive fields.
  unsigned long long input;
  unsigned long long output;
};

/// Output rows that are summed into one row of cells.
struct Region {
  int first_frame;
  int end_frame;
  int first_row;
  int end_row;
};

struct Pooling {
  int column_count;
  int padded_filter_count;
  /// A time is decoded as clamp((1 - time) * slope, 0, 1).
  float slope;
};

/// The first position that lies in `cell` or a later one.
constexpr int get_cell_start(int cell, int position_count, int cell_count) {
  return static_cast<int>((int64_t{cell} * position_count + cell_count - 1) / cell_count);
}

/// Why the GPU cannot be used; empty if it can.
std::string get_device_error();

/// Appends the end of each output row to `row_starts`. append_spikes(count) must return memory for
/// the next `count` spikes.
SpikeCounts fire(const Problem& problem,
                 const std::function<std::span<std::byte>(size_t)>& append_spikes,
                 std::vector<uint32_t>& row_starts);

/// Writes `sums` as (region, cell column, padded filter).
SpikeCounts fire_and_pool(const Problem& problem, std::span<const Region> regions, Pooling pooling,
                          std::span<float> sums);

}  // namespace spikemotion::cuda_backend
