#pragma once

#include "neurons.cuh"

// Converts a chunk's times to sums in cells, or to a list of spikes.
namespace spikemotion::cuda_backend {

/// A thread accumulates one sum in the CPU's order, so that both round identically.
__global__ void pool_chunk(Geometry geometry, Chunk chunk, std::span<const Region> regions,
                           Pooling pooling, float* sums) {
  const Size output = geometry.output;
  const size_t index = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const int filter = index % pooling.padded_filter_count;
  const size_t cell = index / pooling.padded_filter_count;
  if (filter >= geometry.filter_count || cell / pooling.column_count >= regions.size()) return;
  const Region region = regions.data()[cell / pooling.column_count];
  const int column = cell % pooling.column_count;
  const int left = get_cell_start(column, output.width, pooling.column_count);
  const int right = get_cell_start(column + 1, output.width, pooling.column_count);
  float sum = sums[index];
  for (size_t frame = region.first_frame; frame < region.end_frame; ++frame) {
    const size_t top = max(frame * output.height + region.first_row, chunk.first_row);
    const size_t bottom =
        min(frame * output.height + region.end_row, chunk.first_row + chunk.row_count);
    for (size_t row = top; row < bottom; ++row) {
      const float* times =
          chunk.times + (row - chunk.first_row) * output.width * geometry.filter_count;
#pragma unroll 8
      for (size_t x = left; x < right; ++x) {
        sum += __saturatef((1 - times[x * geometry.filter_count + filter]) * pooling.slope);
      }
    }
  }
  sums[index] = sum;
}

/// A warp lists the spikes of one position, from spikes + starts[position] on.
__global__ void list_chunk(Geometry geometry, Chunk chunk, const uint32_t* starts, Spike* spikes) {
  const Warp warp = cg::tiled_partition<kWarpSize>(cg::this_thread_block());
  const size_t position = (size_t{blockIdx.x} * blockDim.x + threadIdx.x) / kWarpSize;
  const int filter_count = geometry.filter_count;
  if (position >= chunk.row_count * geometry.output.width) return;
  Spike* out = spikes + starts[position];
  for (int first = 0; first < filter_count; first += kWarpSize) {
    const int filter = first + warp.thread_rank();
    const float time =
        filter < filter_count ? chunk.times[position * filter_count + filter] : kNoSpike;
    const uint32_t fired = warp.ballot(time < kNoSpike);
    if (time < kNoSpike) {
      out[__popc(fired & ((1U << warp.thread_rank()) - 1))] = {
          static_cast<uint16_t>(position % geometry.output.width), static_cast<uint16_t>(filter),
          time};
    }
    out += __popc(fired);
  }
}

}  // namespace spikemotion::cuda_backend
