#include <stdexcept>

#include "cuda/backend.h"

namespace spikemotion::cuda_backend {

std::string get_device_error() {
  return "this build has no CUDA; build with -DSPIKEMOTION_CUDA=ON, as `make cuda` does";
}

SpikeCounts fire(const Problem& /*problem*/,
                 const std::function<std::span<std::byte>(size_t)>& /*append_spikes*/,
                 std::vector<uint32_t>& /*row_starts*/) {
  throw std::logic_error(get_device_error());
}

SpikeCounts fire_and_pool(const Problem& /*problem*/, std::span<const Region> /*regions*/,
                          Pooling /*pooling*/, std::span<float> /*sums*/) {
  throw std::logic_error(get_device_error());
}

}  // namespace spikemotion::cuda_backend
