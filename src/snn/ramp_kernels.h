#pragma once

#include <cstdint>
#include <span>

#include "spikemotion/core/matrix.h"

namespace spikemotion::ramp {

/// Column counts are multiples of this, the widest vector.
inline constexpr size_t kColumnAlignment = 16;
/// Row counts of apply_affine() are multiples of this.
inline constexpr size_t kRowAlignment = 6;

/// outputs = inputs x all but the last row of `transform`, plus that last row. The rows of `inputs`
/// are `stride` values apart.
void apply_affine(const float* inputs, size_t stride, size_t row_count, const Matrix& transform,
                  float* outputs);

/// The column of the largest value of each of the first winners.size() rows; the first on a tie.
void find_winners(const Matrix& potentials, std::span<int32_t> winners);

/// Adds row i of `values` to row targets[i] of `sums`, and then its squares if `sums` is wider.
void add_moments(const Matrix& values, std::span<const int32_t> targets, Matrix& sums);

/// apply_affine() and find_winners() for one input, with `potentials` of one row.
int32_t find_winner(const float* input, const Matrix& transform, Matrix& potentials);

}  // namespace spikemotion::ramp
