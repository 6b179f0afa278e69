#include "spikemotion/encoding/cells.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "spikemotion/core/vectorize.h"

namespace spikemotion {
namespace {

// add_row(pixels, count, sums) adds a row's values to `channels` planes of `count` columns each.
template <class AddRow>
Volume<float> sum_rows_in_cells(const Volume<float>& values, int pitch, int channels,
                                const AddRow& add_row) {
  const Shape& shape = values.shape;
  const int cell_height = std::min(pitch, shape.height);
  const int cell_width = std::min(pitch, shape.width);
  Volume<float> cells(
      {shape.frames, shape.height / cell_height, shape.width / cell_width, channels});
  const int top = shape.height % cell_height / 2;
  const int left = shape.width % cell_width / 2;
  const int count = cells.shape.width * cell_width;
  std::vector<float> planes(static_cast<size_t>(count) * channels);
  for (int t = 0; t < shape.frames; ++t) {
    for (int y = 0; y < cells.shape.height; ++y) {
      std::ranges::fill(planes, 0);
      for (int row = 0; row < cell_height; ++row) {
        add_row(&values.at(t, top + y * cell_height + row, left), count, planes.data());
      }
      const float* sums = planes.data();
      float* output = &cells.at(t, y, 0);
      for (int c = 0; c < channels; ++c) {
        for (int x = 0; x < cells.shape.width; ++x, sums += cell_width) {
          // The common width is spelt out so that it is unrolled.
          output[x * channels + c] = cell_width == 4
                                         ? (sums[0] + sums[1]) + (sums[2] + sums[3])
                                         : std::accumulate(sums, sums + cell_width, 0.0F);
        }
      }
    }
  }
  return cells;
}

SPIKEMOTION_VECTORIZE void add_directions(const float* vectors, int count, float* sums) {
  constexpr float kDiagonal = std::numbers::sqrt2_v<float>;
  const auto rectify = [](float value) { return value > 0 ? value : 0; };
  const auto take_min = [](float a, float b) { return a < b ? a : b; };
#pragma GCC ivdep
  for (int i = 0; i < count; ++i) {
    const float x = vectors[2 * i];
    const float y = vectors[2 * i + 1];
    sums[i] += rectify(x - std::abs(y));
    sums[i + count] += rectify(kDiagonal * take_min(x, y));
    sums[i + 2 * count] += rectify(y - std::abs(x));
    sums[i + 3 * count] += rectify(kDiagonal * take_min(-x, y));
    sums[i + 4 * count] += rectify(-x - std::abs(y));
    sums[i + 5 * count] += rectify(kDiagonal * take_min(-x, -y));
    sums[i + 6 * count] += rectify(-y - std::abs(x));
    sums[i + 7 * count] += rectify(kDiagonal * take_min(x, -y));
  }
}

SPIKEMOTION_VECTORIZE void add_magnitudes(const float* values, int count, int channels,
                                          float* __restrict sums) {
  for (int i = 0; i < count && channels == 2; ++i) {
    sums[i] += std::sqrt(values[2 * i] * values[2 * i] + values[2 * i + 1] * values[2 * i + 1]);
  }
  for (int i = 0; i < count && channels != 2; ++i) {
    const float* pixel = values + i * channels;
    sums[i] += std::sqrt(std::inner_product(pixel, pixel + channels, pixel, 0.0F));
  }
}

}  // namespace

int CellSettings::get_pitch() const {
  int pitch = 0;
  for (const Extent& size : sizes) pitch = std::gcd(pitch, std::gcd(size.height, size.width));
  return pitch;
}

Volume<float> sum_cells(const Volume<float>& values, int pitch) {
  if (pitch == 1) return values;
  const int channels = values.shape.channels;
  return sum_rows_in_cells(values, pitch, channels, [&](const float* row, int count, float* sums) {
    for (int c = 0; c < channels; ++c) {
      for (int i = 0; i < count; ++i) sums[c * count + i] += row[i * channels + c];
    }
  });
}

Volume<float> sum_direction_cells(const Volume<float>& vectors, int pitch) {
  return sum_rows_in_cells(vectors, pitch, kDirectionCount, add_directions);
}

Volume<float> sum_magnitude_cells(const Volume<float>& values, int pitch) {
  return sum_rows_in_cells(values, pitch, 1, [&](const float* row, int count, float* sums) {
    add_magnitudes(row, count, values.shape.channels, sums);
  });
}

float compute_gate_threshold(std::span<const float> magnitudes, const CellSettings& settings,
                             const Extent& size) {
  // The plain mean falls as idle area or time is added, until noise passes the gate. The mean
  // weighted by the magnitudes themselves does not.
  constexpr double kWeightedMeanFactor = 0.35;
  double sum = 0;
  double squares = 0;
  for (const double magnitude : magnitudes) {
    sum += magnitude;
    squares += magnitude * magnitude;
  }
  const double level = sum == 0 ? 0 : kWeightedMeanFactor * squares / sum;
  return static_cast<float>(
      std::max(settings.gate_level * level,
               settings.gate_floor * size.count() / settings.sizes.front().count()));
}

Volume<uint16_t> to_bfloat16(const Volume<float>& values) {
  Volume<uint16_t> result(values.shape);
  std::ranges::transform(values.values, result.values.begin(), [](float value) {
    return static_cast<uint16_t>((std::bit_cast<uint32_t>(value) + 0x8000) >> 16);
  });
  return result;
}

Volume<float> from_bfloat16(const Volume<uint16_t>& values) {
  Volume<float> result(values.shape);
  std::ranges::transform(values.values, result.values.begin(),
                         [](uint32_t bits) { return std::bit_cast<float>(bits << 16); });
  return result;
}

}  // namespace spikemotion
