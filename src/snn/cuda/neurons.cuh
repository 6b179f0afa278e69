#pragma once

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>

#include <limits>

#include "backend.h"

// A warp processes one output position: it gathers the field's spikes, sorts them, and runs a
// filter in each lane.
namespace spikemotion::cuda_backend {

namespace cg = cooperative_groups;
inline constexpr int kWarpSize = 32;
using Warp = cg::thread_block_tile<kWarpSize>;

inline constexpr float kNoSpike = std::numeric_limits<float>::infinity();
/// The spikes between tests of whether a neuron has fired, so that their weights load together.
inline constexpr int kExitInterval = 8;

/// Rows of the output, indexed through all its frames.
struct Chunk {
  size_t first_row;
  size_t row_count;
  /// (row, x, filter), with kNoSpike for a silent neuron.
  float* times;
};

struct alignas(8) FieldSpike {
  float time;
  uint32_t synapse;
};

/// A Problem in device memory.
struct DeviceProblem : Geometry {
  int synapse_count;
  const Spike* spikes;
  const uint32_t* row_starts;
  /// (synapse, filter), then a row of zeros, then a row of thresholds.
  const float* parameters;
};

/// A field and its padding. In shared memory a warp has two, for the unsorted and sorted spikes.
constexpr size_t get_field_capacity(int synapse_count) { return synapse_count + kExitInterval; }

/// Writes the field's spikes in order of synapse, and returns their count.
__device__ inline int gather_field(const Warp& warp, const DeviceProblem& problem, size_t row,
                                   int x, FieldSpike* field) {
  const Size kernel = problem.kernel;
  const size_t frame = row / problem.output.height * problem.stride.frames;
  const size_t y = row % problem.output.height * problem.stride.height;
  const int left = x * problem.stride.width;
  const auto is_left_of = [](const Spike& spike, int column) { return spike.x < column; };
  int count = 0;
  for (int first = 0; first < kernel.frames * kernel.height; first += kWarpSize) {
    const int kernel_row = first + warp.thread_rank();
    const Spike* begin = nullptr;
    const Spike* end = nullptr;
    if (kernel_row < kernel.frames * kernel.height) {
      const size_t input_row = (frame + kernel_row / kernel.height) * problem.input.height + y +
                               kernel_row % kernel.height;
      end = problem.spikes + problem.row_starts[input_row + 1];
      begin = problem.spikes + problem.row_starts[input_row];
      begin = thrust::lower_bound(thrust::seq, begin, end, left, is_left_of);
      end = thrust::lower_bound(thrust::seq, begin, end, left + kernel.width, is_left_of);
    }
    int i = count + cg::exclusive_scan(warp, static_cast<int>(end - begin));
    for (; begin != end; ++begin, ++i) {
      const Spike spike = *begin;
      const uint32_t pixel = kernel_row * kernel.width + spike.x - left;
      // Clears the sign of a time of -0.
      field[i] = {fabsf(spike.time), pixel * problem.channel_count + spike.channel};
    }
    count = warp.shfl(i, kWarpSize - 1);
  }
  warp.sync();
  return count;
}

/// Counts the spikes before each one: quadratic, but without synchronisation.
__device__ inline void sort_by_rank(const Warp& warp, const FieldSpike* field, int count,
                                    FieldSpike* sorted) {
  for (int i = warp.thread_rank(); i < count; i += kWarpSize) {
    const FieldSpike spike = field[i];
    int rank = 0;
    for (int j = 0; j < count; ++j) {
      rank += j < i ? field[j].time <= spike.time : field[j].time < spike.time;
    }
    sorted[rank] = spike;
  }
}

/// The rank of the spike that fires `filter`, or at least `limit` if no earlier one does.
__device__ inline int find_firing_rank(const DeviceProblem& problem, int filter,
                                       const FieldSpike* sorted, int limit) {
  const float* weights = problem.parameters + filter;
  const uint32_t pitch = problem.filter_count;
  const float threshold = weights[size_t{pitch} * (problem.synapse_count + 1)];
  float potential = 0;
  int rank = 0;
  for (int first = 0; first < limit && rank == first; first += kExitInterval) {
#pragma unroll
    for (int i = 0; i < kExitInterval; ++i) {
      potential += weights[size_t{pitch} * sorted[first + i].synapse];
      rank += potential < threshold;
    }
  }
  return rank;
}

/// Writes a time for each filter, and returns how many of this lane's filters fired.
__device__ inline int fire_position(const Warp& warp, const DeviceProblem& problem,
                                    const FieldSpike* sorted, int count, float* times) {
  // Neurons with this firing rank or a higher one are silent.
  int limit = count;
  for (int first = 0; first < problem.filter_count; first += kWarpSize) {
    const int filter = first + warp.thread_rank();
    int rank = limit;
    if (filter < problem.filter_count) {
      rank = find_firing_rank(problem, filter, sorted, limit);
      times[filter] = __int_as_float(rank);
    }
    if (problem.has_inhibition) limit = min(limit, cg::reduce(warp, rank, cg::less<int>()) + 1);
  }
  int spike_count = 0;
  for (int filter = warp.thread_rank(); filter < problem.filter_count; filter += kWarpSize) {
    const int rank = __float_as_int(times[filter]);
    times[filter] = rank < limit ? sorted[rank].time : kNoSpike;
    spike_count += rank < limit;
  }
  return spike_count;
}

/// Fills chunk.times and adds to `totals`. Writes each position's spike count unless
/// `position_counts` is null.
__global__ void fire_chunk(DeviceProblem problem, Chunk chunk, SpikeCounts* totals,
                           uint32_t* position_counts) {
  extern __shared__ FieldSpike shared_fields[];
  const Warp warp = cg::tiled_partition<kWarpSize>(cg::this_thread_block());
  const uint32_t warp_index = blockIdx.x * warp.meta_group_size() + warp.meta_group_rank();
  const size_t capacity = get_field_capacity(problem.synapse_count);
  FieldSpike* const field = shared_fields + warp.meta_group_rank() * 2 * capacity;
  FieldSpike* const sorted = field + capacity;
  const int width = problem.output.width;
  SpikeCounts counts{};
  for (uint32_t position = warp_index; position < chunk.row_count * width;
       position += gridDim.x * warp.meta_group_size()) {
    int count =
        gather_field(warp, problem, chunk.first_row + position / width, position % width, field);
    counts.input += count;
    if (count < problem.min_spike_count) count = 0;
    sort_by_rank(warp, field, count, sorted);
    // The padding selects the row of zero weights.
    if (warp.thread_rank() < kExitInterval) {
      sorted[count + warp.thread_rank()] = {kNoSpike, static_cast<uint32_t>(problem.synapse_count)};
    }
    warp.sync();
    float* times = chunk.times + size_t{position} * problem.filter_count;
    const int spike_count =
        cg::reduce(warp, fire_position(warp, problem, sorted, count, times), cg::plus<int>());
    counts.output += spike_count;
    if (position_counts != nullptr && warp.thread_rank() == 0) {
      position_counts[position] = spike_count;
    }
    warp.sync();
  }
  if (warp.thread_rank() != 0) return;
  atomicAdd(&totals->input, counts.input);
  atomicAdd(&totals->output, counts.output);
}

}  // namespace spikemotion::cuda_backend
