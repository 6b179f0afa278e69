#include "gpu.h"

#include <algorithm>
#include <cstddef>

#include "checks.h"
#include "cuda/backend.h"
#include "spikemotion/core/error.h"
#include "spikemotion/snn/device.h"

namespace spikemotion {
namespace {

static_assert(sizeof(Spike) == sizeof(cuda_backend::Spike) &&
              offsetof(Spike, channel) == offsetof(cuda_backend::Spike, channel) &&
              offsetof(Spike, time) == offsetof(cuda_backend::Spike, time));

void check_gpu_usable() {
  const std::string error_message = cuda_backend::get_device_error();
  if (!error_message.empty()) fail("device cuda: {}", error_message);
}

cuda_backend::Problem make_gpu_problem(const LayerPass& pass) {
  check_gpu_usable();
  const auto convert = [](auto size) {
    return cuda_backend::Size{size.frames, size.height, size.width};
  };
  const Layer& layer = pass.layer;
  return {.geometry = {.input = convert(pass.input.shape),
                       .output = convert(pass.output),
                       .kernel = convert(layer.kernel),
                       .stride = convert(layer.stride),
                       .channel_count = layer.channels,
                       .filter_count = layer.filters(),
                       .min_spike_count = static_cast<int>(pass.min_spike_count),
                       .has_inhibition = layer.inhibition},
          .spike_bytes = std::as_bytes(std::span(pass.input.events)),
          .row_starts = pass.input.row_starts,
          .weights = layer.weights.values,
          .thresholds = layer.thresholds};
}

Activity make_activity(const LayerPass& pass, cuda_backend::SpikeCounts counts) {
  return {pass.output.size(), counts.output, counts.input * pass.output.channels};
}

}  // namespace

void use_device(std::string_view name) {
  if (name != "cpu" && name != "cuda") fail("the device must be cpu or cuda, not '{}'", name);
  if (name == "cuda") check_gpu_usable();
  set_default_device(name == "cuda" ? Device::kCuda : Device::kCpu);
}

Spikes fire_on_gpu(const LayerPass& pass, Activity& activity) {
  Spikes spikes{.shape = pass.output};
  const auto append_spikes = [&](size_t count) {
    check_spike_count(spikes.events.size() + count);
    spikes.events.resize(spikes.events.size() + count);
    return std::as_writable_bytes(std::span(spikes.events).last(count));
  };
  activity += make_activity(
      pass, cuda_backend::fire(make_gpu_problem(pass), append_spikes, spikes.row_starts));
  return spikes;
}

std::vector<BandSums> pool_on_gpu(const LayerPass& pass, std::span<const Band> bands,
                                  float target_time, Extent cells, Activity& activity) {
  const auto get_first_row = [&](int cell) {
    return cuda_backend::get_cell_start(cell, pass.output.height, cells.height);
  };
  std::vector<BandSums> results;
  std::vector<cuda_backend::Region> regions;
  for (const Band band : bands) {
    const IndexRange cell_rows = results.emplace_back(pass, band, cells).cell_rows;
    for (int cell = cell_rows.begin; cell < cell_rows.end; ++cell) {
      regions.push_back({band.frames.begin, band.frames.end,
                         std::max(band.rows.begin, get_first_row(cell)),
                         std::min(band.rows.end, get_first_row(cell + 1))});
    }
  }
  std::vector<float> sums(regions.size() * cells.width * pass.padded_filter_count);
  const cuda_backend::Pooling pooling{cells.width, static_cast<int>(pass.padded_filter_count),
                                      1 / (1 - target_time)};
  activity += make_activity(
      pass, cuda_backend::fire_and_pool(make_gpu_problem(pass), regions, pooling, sums));
  const float* next = sums.data();
  for (BandSums& result : results) {
    std::copy_n(next, result.sums.size(), result.sums.begin());
    next += result.sums.size();
  }
  return results;
}

}  // namespace spikemotion
