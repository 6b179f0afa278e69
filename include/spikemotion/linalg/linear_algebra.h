#pragma once

#include <span>
#include <vector>

#include "spikemotion/core/matrix.h"

namespace spikemotion {

// Dense linear algebra on Eigen, with the widest vector instructions that the processor has. No
// result depends on the thread count.

/// a x transpose(b), of shape (a.rows, b.rows).
Matrix compute_dot_products(const Matrix& a, const Matrix& b);

/// a x transpose(a), in about half the time.
Matrix compute_gram(const Matrix& a);

/// a x b, of shape (a.rows, b.columns).
Matrix multiply_matrices(const Matrix& a, const Matrix& b);

Matrix transpose_matrix(const Matrix& matrix);

/// Solves system x X = right_sides in place. Both are column-major, and only the lower triangle of
/// the size x size `system` is read. Returns false if it is not positive definite.
bool solve_positive_definite(std::span<double> system, size_t size, std::span<double> right_sides);

struct Eigenpairs {
  /// In ascending order.
  std::vector<float> values;
  /// One unit vector in each row.
  Matrix vectors;
};

Eigenpairs decompose_symmetric(const Matrix& matrix);

/// Accumulated in double precision.
float compute_squared_norm(std::span<const float> values);

}  // namespace spikemotion
