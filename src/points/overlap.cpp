#include "overlap.h"

#include <algorithm>
#include <cmath>

namespace spikemotion {

const Overlap& Overlap::get_cached(int scale, int other) {
  static const std::vector<Overlap> table = [] {
    std::vector<Overlap> all;
    all.reserve(size_t{kMaxScales} * kMaxScales);
    for (int i = 0; i < kMaxScales * kMaxScales; ++i) {
      all.emplace_back(i / kMaxScales, i % kMaxScales);
    }
    return all;
  }();
  return table[scale * kMaxScales + other];
}

Overlap::Overlap(int scale, int other) : other_(other) {
  const Hat a(scale);
  const Hat b(other);
  radius_ = a.radius + b.radius;
  phase_length_ = 2 * radius_ / b.stride + 1;
  gain_ = a.gain * b.gain;
  for (int pair = 0; pair < 4; ++pair) {
    factors_[pair].resize(static_cast<size_t>(phase_length_) * b.stride);
    for (int i = 0; i <= 2 * a.radius; ++i) {
      for (int j = 0; j <= 2 * b.radius; ++j) {
        factors_[pair][get_table_index(i + j - radius_)] +=
            a.profiles[pair / 2][i] * b.profiles[pair % 2][j];
      }
    }
  }
  bounds_.resize(2 * radius_ + 1);
  for (int dy = 0; dy <= radius_; ++dy) {
    float max_magnitude = 0;
    for (int dx = 0; dx <= radius_; ++dx) {
      float value = 0;
      subtract(1, dy, dx, &value, 1);
      max_magnitude = std::max(max_magnitude, std::abs(value));
    }
    // With a margin for rounding error.
    bounds_[radius_ + dy] = bounds_[radius_ - dy] = max_magnitude * 1.001F;
  }
}

}  // namespace spikemotion
