#include "ramp_kernels.h"

#include "targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/ramp_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace spikemotion::ramp::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, kColumnAlignment>;
constexpr size_t kLanes = hn::MaxLanes(Floats());

// Each output is a sum in the order of the inputs, so the vector width does not change it.
template <size_t kRows, size_t kVectors>
HWY_INLINE void multiply_tile(const float* inputs, size_t stride, const float* transform,
                              size_t depth, size_t columns, float* outputs) {
  const Floats d;
  hn::Vec<Floats> sums[kRows][kVectors];
  SPIKEMOTION_UNROLL
  for (size_t i = 0; i < kRows * kVectors; ++i) {
    sums[i / kVectors][i % kVectors] =
        hn::LoadU(d, transform + depth * columns + i % kVectors * kLanes);
  }
  for (size_t k = 0; k < depth; ++k) {
    SPIKEMOTION_UNROLL
    for (size_t i = 0; i < kRows * kVectors; ++i) {
      auto& sum = sums[i / kVectors][i % kVectors];
      sum = hn::MulAdd(hn::Set(d, inputs[i / kVectors * stride + k]),
                       hn::LoadU(d, transform + k * columns + i % kVectors * kLanes), sum);
    }
  }
  SPIKEMOTION_UNROLL
  for (size_t i = 0; i < kRows * kVectors; ++i) {
    hn::StoreU(sums[i / kVectors][i % kVectors], d,
               outputs + i / kVectors * columns + i % kVectors * kLanes);
  }
}

// Covers the columns from `column` with tiles of kVectors vectors, and then with narrower ones.
template <size_t kRows, size_t kVectors>
void multiply_columns(const float* inputs, size_t stride, size_t row_count, const Matrix& transform,
                      size_t column, float* outputs) {
  const size_t columns = transform.columns;
  for (; column + kVectors * kLanes <= columns; column += kVectors * kLanes) {
    for (size_t row = 0; row < row_count; row += kRows) {
      multiply_tile<kRows, kVectors>(inputs + row * stride, stride, &transform.values[column],
                                     transform.rows - 1, columns, outputs + row * columns + column);
    }
  }
  if constexpr (kVectors > 1) {
    multiply_columns<kRows, kVectors - 1>(inputs, stride, row_count, transform, column, outputs);
  }
}

void apply_affine(const float* inputs, size_t stride, size_t row_count, const Matrix& transform,
                  float* outputs) {
  // The sums must fit in the registers: 32 with AVX-512, else 16.
  constexpr size_t kVectors = kLanes == 16 ? 4 : 2;
  multiply_columns<kRowAlignment, kVectors>(inputs, stride, row_count, transform, 0, outputs);
}

void find_winners(const Matrix& potentials, std::span<int32_t> winners) {
  const Floats d;
  const size_t columns = potentials.columns;
  for (size_t row = 0; row < winners.size(); ++row) {
    const float* values = &potentials.values[row * columns];
    auto maxima = hn::LoadU(d, values);
    for (size_t i = kLanes; i < columns; i += kLanes) {
      maxima = hn::Max(maxima, hn::LoadU(d, values + i));
    }
    maxima = hn::MaxOfLanes(d, maxima);
    // Without a branch, which would be mispredicted for most fields.
    auto indices = hn::Set(d, static_cast<float>(columns));
    auto positions = hn::Iota(d, 0);
    for (size_t i = 0; i < columns; i += kLanes) {
      const auto is_maximum = hn::Eq(hn::LoadU(d, values + i), maxima);
      indices = hn::IfThenElse(is_maximum, hn::Min(indices, positions), indices);
      positions = hn::Add(positions, hn::Set(d, kLanes));
    }
    // No value equals a maximum that is NaN.
    const auto index = static_cast<size_t>(hn::GetLane(hn::MinOfLanes(d, indices)));
    winners[row] = index < columns ? static_cast<int32_t>(index) : 0;
  }
}

void add_moments(const Matrix& values, std::span<const int32_t> targets, Matrix& sums) {
  const Floats d;
  const size_t columns = values.columns;
  for (size_t row = 0; row < targets.size(); ++row) {
    const float* input = &values.values[row * columns];
    float* first = &sums.values[sums.columns * targets[row]];
    float* second = first + columns;
    for (size_t i = 0; i < columns; i += kLanes) {
      const auto value = hn::LoadU(d, input + i);
      hn::StoreU(hn::Add(hn::LoadU(d, first + i), value), d, first + i);
      if (sums.columns == columns) continue;
      hn::StoreU(hn::MulAdd(value, value, hn::LoadU(d, second + i)), d, second + i);
    }
  }
}

int32_t find_winner(const float* input, const Matrix& transform, Matrix& potentials) {
  multiply_columns<1, 4>(input, 0, 1, transform, 0, potentials.values.data());
  int32_t winner = 0;
  find_winners(potentials, {&winner, 1});
  return winner;
}

}  // namespace spikemotion::ramp::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spikemotion::ramp {

HWY_EXPORT(apply_affine);
HWY_EXPORT(find_winners);
HWY_EXPORT(add_moments);
HWY_EXPORT(find_winner);

void apply_affine(const float* inputs, size_t stride, size_t row_count, const Matrix& transform,
                  float* outputs) {
  HWY_DYNAMIC_DISPATCH(apply_affine)(inputs, stride, row_count, transform, outputs);
}

void find_winners(const Matrix& potentials, std::span<int32_t> winners) {
  HWY_DYNAMIC_DISPATCH(find_winners)(potentials, winners);
}

void add_moments(const Matrix& values, std::span<const int32_t> targets, Matrix& sums) {
  HWY_DYNAMIC_DISPATCH(add_moments)(values, targets, sums);
}

int32_t find_winner(const float* input, const Matrix& transform, Matrix& potentials) {
  return HWY_DYNAMIC_DISPATCH(find_winner)(input, transform, potentials);
}

}  // namespace spikemotion::ramp
#endif
