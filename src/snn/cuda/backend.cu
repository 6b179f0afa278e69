#include <algorithm>
#include <cub/device/device_scan.cuh>

#include "backend.h"
#include "memory.cuh"
#include "neurons.cuh"
#include "outputs.cuh"

namespace spikemotion::cuda_backend {
namespace {

/// A chunk has at most this many neurons, or else one row.
constexpr size_t kChunkNeurons = 1 << 25;
constexpr size_t kSharedBytes = 48 << 10;
constexpr size_t kBlockSize = 256;
/// Enough to fill a large GPU. More would contend for the atomic totals.
constexpr size_t kMaxBlocks = 4096;

static_assert(2 * get_field_capacity(kMaxSynapses) * sizeof(FieldSpike) <= kSharedBytes);

unsigned count_blocks(size_t item_count, size_t items_per_block) {
  return (item_count + items_per_block - 1) / items_per_block;
}

/// Returns DeviceProblem::parameters.
std::vector<float> transpose_parameters(const Problem& problem) {
  const size_t filter_count = problem.thresholds.size();
  const size_t synapse_count = problem.weights.size() / filter_count;
  std::vector<float> values((synapse_count + 2) * filter_count);
  for (size_t filter = 0; filter < filter_count; ++filter) {
    for (size_t synapse = 0; synapse < synapse_count; ++synapse) {
      values[synapse * filter_count + filter] = problem.weights[filter * synapse_count + synapse];
    }
  }
  std::ranges::copy(problem.thresholds, values.end() - filter_count);
  return values;
}

/// Uploads a problem, and runs it one chunk at a time.
class ChunkRunner {
 public:
  explicit ChunkRunner(const Problem& problem)
      : spike_bytes_(problem.spike_bytes),
        row_starts_(problem.row_starts),
        parameters_(transpose_parameters(problem)),
        problem_{problem.geometry,
                 static_cast<int>(problem.weights.size() / problem.thresholds.size()),
                 reinterpret_cast<const Spike*>(spike_bytes_.data()), row_starts_.data(),
                 parameters_.data()},
        row_count_(static_cast<size_t>(problem_.output.frames) * problem_.output.height),
        chunk_row_count_(std::clamp<size_t>(
            kChunkNeurons / problem_.output.width / problem_.filter_count, 1, row_count_)),
        times_(count_chunk_positions() * problem_.filter_count) {
    totals_.fill_zero();
  }

  size_t count_chunk_positions() const { return chunk_row_count_ * problem_.output.width; }

  /// Calls consume(chunk) after enqueueing each chunk, and returns once all have run.
  template <class Consume>
  SpikeCounts run_chunks(uint32_t* position_counts, const Consume& consume) {
    const size_t warp_bytes = 2 * get_field_capacity(problem_.synapse_count) * sizeof(FieldSpike);
    const size_t block_warps = std::min(kBlockSize / kWarpSize, kSharedBytes / warp_bytes);
    const size_t block_count =
        std::min<size_t>(count_blocks(count_chunk_positions(), block_warps), kMaxBlocks);
    for (size_t row = 0; row < row_count_; row += chunk_row_count_) {
      const Chunk chunk{row, std::min(chunk_row_count_, row_count_ - row), times_.data()};
      fire_chunk<<<block_count, block_warps * kWarpSize, block_warps * warp_bytes,
                   cudaStreamPerThread>>>(problem_, chunk, totals_.data(), position_counts);
      check_status(cudaGetLastError());
      consume(chunk);
      check_status(cudaGetLastError());
    }
    SpikeCounts totals{};
    totals_.copy_to_host({&totals, 1});
    return totals;
  }

 private:
  DeviceArray<std::byte> spike_bytes_;
  DeviceArray<uint32_t> row_starts_;
  DeviceArray<float> parameters_;
  DeviceArray<SpikeCounts> totals_{1};
  DeviceProblem problem_;
  size_t row_count_;
  size_t chunk_row_count_;
  DeviceArray<float> times_;
};

/// Replaces the first `count` values by their exclusive prefix sums.
void scan_in_place(DeviceArray<uint32_t>& values, size_t count) {
  size_t bytes = 0;
  check_status(
      cub::DeviceScan::ExclusiveSum(nullptr, bytes, values.data(), count, cudaStreamPerThread));
  const DeviceArray<std::byte> scratch(bytes);
  check_status(cub::DeviceScan::ExclusiveSum(scratch.data(), bytes, values.data(), count,
                                             cudaStreamPerThread));
}

}  // namespace

std::string get_device_error() {
  cudaFuncAttributes attributes{};
  const cudaError_t status = cudaFuncGetAttributes(&attributes, fire_chunk);
  if (status == cudaSuccess) return "";
  return std::string("no GPU can be used: ") + cudaGetErrorString(status);
}

SpikeCounts fire(const Problem& problem,
                 const std::function<std::span<std::byte>(size_t)>& append_spikes,
                 std::vector<uint32_t>& row_starts) {
  ChunkRunner runner(problem);
  const size_t width = problem.geometry.output.width;
  std::vector<uint32_t> starts(runner.count_chunk_positions() + 1);
  DeviceArray<uint32_t> device_starts(starts.size());
  device_starts.fill_zero();
  return runner.run_chunks(device_starts.data(), [&](const Chunk& chunk) {
    const size_t position_count = chunk.row_count * width;
    scan_in_place(device_starts, position_count + 1);
    device_starts.copy_to_host(starts);
    const DeviceArray<std::byte> spike_bytes(starts[position_count] * sizeof(Spike));
    list_chunk<<<count_blocks(position_count * kWarpSize, kBlockSize), kBlockSize, 0,
                 cudaStreamPerThread>>>(problem.geometry, chunk, device_starts.data(),
                                        reinterpret_cast<Spike*>(spike_bytes.data()));
    spike_bytes.copy_to_host(append_spikes(starts[position_count]));
    const uint32_t first_spike = row_starts.back();
    for (size_t row = 1; row <= chunk.row_count; ++row) {
      row_starts.push_back(first_spike + starts[row * width]);
    }
  });
}

SpikeCounts fire_and_pool(const Problem& problem, std::span<const Region> regions, Pooling pooling,
                          std::span<float> sums) {
  ChunkRunner runner(problem);
  const DeviceArray<Region> device_regions(regions);
  DeviceArray<float> device_sums(sums.size());
  device_sums.fill_zero();
  const SpikeCounts counts = runner.run_chunks(nullptr, [&](const Chunk& chunk) {
    pool_chunk<<<count_blocks(sums.size(), kBlockSize), kBlockSize, 0, cudaStreamPerThread>>>(
        problem.geometry, chunk, {device_regions.data(), regions.size()}, pooling,
        device_sums.data());
  });
  device_sums.copy_to_host(sums);
  return counts;
}

}  // namespace spikemotion::cuda_backend
