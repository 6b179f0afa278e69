#include "spikemotion/linalg/linear_algebra.h"

#include <hwy/targets.h>

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <array>

#include "kernels.h"
#include "spikemotion/core/parallel.h"

namespace spikemotion {
namespace {

// Fixed tiles keep the order of additions independent of the thread count.
constexpr size_t kTileRows = 96;
constexpr size_t kTileColumns = 4096;

const linalg::Kernels& select_kernels() {
#ifdef __x86_64__
  // Each call runs cpuid, which traps in a virtual machine.
  static const int64_t targets = hwy::SupportedTargets();
  if ((targets & HWY_AVX3) != 0) return linalg::avx512;
  if ((targets & HWY_AVX2) != 0) return linalg::avx2;
#endif
  return linalg::baseline;
}

template <class M>
auto slice_matrix(M& matrix, size_t row, size_t row_count, size_t column = 0,
                  size_t column_count = SIZE_MAX) {
  return linalg::View<std::remove_pointer_t<decltype(matrix.values.data())>>{
      matrix.values.data() + row * matrix.columns + column,
      static_cast<std::ptrdiff_t>(std::min(row_count, matrix.rows - row)),
      static_cast<std::ptrdiff_t>(std::min(column_count, matrix.columns - column)),
      static_cast<std::ptrdiff_t>(matrix.columns)};
}

size_t count_tiles(size_t size, size_t tile_size) { return (size + tile_size - 1) / tile_size; }

}  // namespace

Matrix compute_dot_products(const Matrix& a, const Matrix& b) {
  Matrix products(a.rows, b.rows);
  const linalg::Kernels& kernels = select_kernels();
  parallel_for(count_tiles(a.rows, kTileRows), [&](size_t tile) {
    const size_t row = tile * kTileRows;
    kernels.multiply_transposed(slice_matrix(a, row, kTileRows), slice_matrix(b, 0, b.rows),
                                slice_matrix(products, row, kTileRows));
  });
  return products;
}

Matrix compute_gram(const Matrix& a) {
  Matrix gram(a.rows, a.rows);
  const linalg::Kernels& kernels = select_kernels();
  parallel_for(count_tiles(a.rows, kTileRows), [&](size_t tile) {
    const size_t first = tile * kTileRows;
    const size_t end = std::min(first + kTileRows, a.rows);
    kernels.multiply_transposed(slice_matrix(a, 0, end), slice_matrix(a, first, kTileRows),
                                slice_matrix(gram, 0, end, first, kTileRows));
    for (size_t i = first; i < end; ++i) {
      for (size_t j = 0; j < i; ++j) gram.at(i, j) = gram.at(j, i);
    }
  });
  return gram;
}

Matrix multiply_matrices(const Matrix& a, const Matrix& b) {
  Matrix product(a.rows, b.columns);
  const linalg::Kernels& kernels = select_kernels();
  parallel_for(count_tiles(b.columns, kTileColumns), [&](size_t tile) {
    const size_t column = tile * kTileColumns;
    kernels.multiply(slice_matrix(a, 0, a.rows), slice_matrix(b, 0, b.rows, column, kTileColumns),
                     slice_matrix(product, 0, a.rows, column, kTileColumns));
  });
  return product;
}

Matrix transpose_matrix(const Matrix& matrix) {
  Matrix result(matrix.columns, matrix.rows);
  const auto rows = static_cast<Eigen::Index>(matrix.rows);
  const auto columns = static_cast<Eigen::Index>(matrix.columns);
  Eigen::MatrixXf::Map(result.values.data(), rows, columns) =
      Eigen::MatrixXf::Map(matrix.values.data(), columns, rows).transpose();
  return result;
}

bool solve_positive_definite(std::span<double> system, size_t size, std::span<double> right_sides) {
  return select_kernels().solve(system.data(), static_cast<std::ptrdiff_t>(size),
                                right_sides.data(),
                                static_cast<std::ptrdiff_t>(right_sides.size() / size));
}

Eigenpairs decompose_symmetric(const Matrix& matrix) {
  const auto size = static_cast<Eigen::Index>(matrix.rows);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXf> solver(
      Eigen::MatrixXf::Map(matrix.values.data(), size, size));
  Eigenpairs pairs{{solver.eigenvalues().begin(), solver.eigenvalues().end()},
                   Matrix(matrix.rows, matrix.rows)};
  std::copy_n(solver.eigenvectors().data(), size * size, pairs.vectors.values.begin());
  return pairs;
}

float compute_squared_norm(std::span<const float> values) {
  // Independent partial sums vectorise, unlike one sum.
  std::array<double, 8> sums{};
  size_t i = 0;
  for (; i + sums.size() <= values.size(); i += sums.size()) {
    for (size_t j = 0; j < sums.size(); ++j) sums[j] += double{values[i + j]} * values[i + j];
  }
  for (; i < values.size(); ++i) sums[0] += double{values[i]} * values[i];
  return static_cast<float>(std::ranges::fold_left(sums, 0.0, std::plus()));
}

}  // namespace spikemotion
