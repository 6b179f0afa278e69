#pragma once

#include <array>
#include <vector>

#include "spikemotion/points/hats.h"

namespace spikemotion {

/// The inner products of two hats at every offset. Each is a sum of four terms, one for each pair
/// of their Gaussians, and each term is a factor for x times the same kind of factor for y.
class Overlap {
 public:
  /// Returns an entry of a table that is built once.
  static const Overlap& get_cached(int scale, int other);

  Overlap(int scale, int other);

  /// Hats further apart than this, along either axis, do not overlap.
  int get_radius() const { return radius_; }

  /// No overlap at this dy has a larger magnitude.
  float get_bound(int dy) const { return bounds_[dy + radius_]; }

  /// Subtracts amount x overlap from `count` neighbours in a row of the other scale, of which the
  /// first is at (dy, dx). All must be within get_radius().
  void subtract(float amount, int dy, int dx, float* __restrict responses, int count) const {
    const auto term = [&](int pair) {
      return amount * gain_ * factors_[pair][get_table_index(dy)];
    };
    const std::array<float, 4> vertical_terms = {term(0), term(1), term(2), term(3)};
    const int first = get_table_index(dx);
    for (int x = 0; x < count; ++x) {
      responses[x] -=
          vertical_terms[0] * factors_[0][first + x] - vertical_terms[1] * factors_[1][first + x] -
          vertical_terms[2] * factors_[2][first + x] + vertical_terms[3] * factors_[3][first + x];
    }
  }

 private:
  // Offsets that are a stride apart are contiguous, so that the loop over a row vectorises.
  int get_table_index(int offset) const {
    return ((offset + radius_) & ((1 << other_) - 1)) * phase_length_ +
           ((offset + radius_) >> other_);
  }

  int other_;
  int radius_ = 0;
  int phase_length_ = 0;
  float gain_ = 0;
  std::array<std::vector<float>, 4> factors_;
  std::vector<float> bounds_;
};

}  // namespace spikemotion
