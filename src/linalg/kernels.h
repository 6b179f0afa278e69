#pragma once

#include <cstddef>

namespace spikemotion::linalg {

/// A row-major matrix whose rows start `stride` values apart.
template <class Value>
struct View {
  Value* data;
  std::ptrdiff_t rows;
  std::ptrdiff_t columns;
  std::ptrdiff_t stride;
};

/// One instruction set's build of kernels.cpp.
struct Kernels {
  void (*multiply_transposed)(View<const float> a, View<const float> b, View<float> result);
  void (*multiply)(View<const float> a, View<const float> b, View<float> result);
  bool (*solve)(double* system, std::ptrdiff_t size, double* right_sides, std::ptrdiff_t count);
};

extern const Kernels baseline;
extern const Kernels avx2;
extern const Kernels avx512;

}  // namespace spikemotion::linalg
