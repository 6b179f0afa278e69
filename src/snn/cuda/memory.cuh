#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <stdexcept>

#include "backend.h"

// Each host thread has its own stream, so that clips run concurrently.
namespace spikemotion::cuda_backend {

inline void check_status(cudaError_t status) {
  if (status == cudaSuccess) return;
  // Clears the error, which the next launch on this thread would otherwise report.
  cudaGetLastError();
  throw std::runtime_error(std::string("CUDA error: ") + cudaGetErrorString(status));
}

/// Retains freed memory, since a driver allocation takes longer than a clip.
inline cudaMemPool_t get_memory_pool() {
  static const cudaMemPool_t pool = [] {
    cudaMemPoolProps properties{.allocType = cudaMemAllocationTypePinned};
    properties.location.type = cudaMemLocationTypeDevice;
    cudaMemPool_t result = nullptr;
    check_status(cudaMemPoolCreate(&result, &properties));
    uint64_t threshold = UINT64_MAX;
    check_status(cudaMemPoolSetAttribute(result, cudaMemPoolAttrReleaseThreshold, &threshold));
    return result;
  }();
  return pool;
}

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(size_t size) : size_(size) {
    if (size == 0) return;
    T* data = nullptr;
    check_status(
        cudaMallocFromPoolAsync(&data, size * sizeof(T), get_memory_pool(), cudaStreamPerThread));
    data_.reset(data);
  }
  explicit DeviceArray(std::span<const T> values) : DeviceArray(values.size()) {
    check_status(cudaMemcpyAsync(data(), values.data(), values.size_bytes(), cudaMemcpyHostToDevice,
                                 cudaStreamPerThread));
  }

  T* data() const { return data_.get(); }
  size_t size() const { return size_; }
  void fill_zero() {
    check_status(cudaMemsetAsync(data(), 0, size_ * sizeof(T), cudaStreamPerThread));
  }

  /// Synchronises this thread's stream, and fills `values` from the start of the array.
  void copy_to_host(std::span<T> values) const {
    check_status(cudaMemcpyAsync(values.data(), data(), values.size_bytes(), cudaMemcpyDeviceToHost,
                                 cudaStreamPerThread));
    check_status(cudaStreamSynchronize(cudaStreamPerThread));
  }

 private:
  struct Deleter {
    void operator()(T* data) const { cudaFreeAsync(data, cudaStreamPerThread); }
  };

  std::unique_ptr<T, Deleter> data_;
  size_t size_;
};

}  // namespace spikemotion::cuda_backend
