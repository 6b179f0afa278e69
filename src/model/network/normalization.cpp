#include "network/normalization.h"

#include <algorithm>
#include <cmath>

#include "spikemotion/linalg/linear_algebra.h"

namespace spikemotion {
namespace {

void fit_ranges(Stream& stream, const FeatureTable& features) {
  std::vector<float> row(stream.count_features());
  std::vector<float> low(row.size(), INFINITY);
  std::vector<float> high(row.size(), -INFINITY);
  for (size_t i = 0; i < features.count_rows(); ++i) {
    features.read_row(i, stream.blocks.front().begin, row);
    for (size_t j = 0; j < row.size(); ++j) {
      low[j] = std::min(low[j], row[j]);
      high[j] = std::max(high[j], row[j]);
    }
  }
  for (const auto [min, max] : std::views::zip(low, high)) {
    stream.factors.push_back(max > min ? 1 / (max - min) : 0);
  }
  stream.offsets = std::move(low);
}

// A stream that requires an actor is silent whenever it finds none, so it always abstains. Any
// other abstains only if no training row is silent.
void fit_means(Stream& stream, const FeatureTable& features) {
  std::vector<float> row(stream.count_features());
  std::vector<double> sums(row.size());
  size_t active_count = 0;
  for (size_t i = 0; i < features.count_rows(); ++i) {
    features.read_row(i, stream.blocks.front().begin, row);
    if (is_silent(row)) continue;
    ++active_count;
    for (size_t j = 0; j < row.size(); ++j) sums[j] += row[j];
  }
  stream.abstains_on_silence =
      stream.settings.encoder.require_actor || active_count == features.count_rows();
  const size_t count = stream.abstains_on_silence ? active_count : features.count_rows();
  for (const Block& block : stream.blocks) {
    for (size_t j = 0; j < block.size; ++j) {
      // The odd features of the samples and their mirror images cancel.
      const double sum = block.is_odd ? 0 : sums[stream.offsets.size()];
      stream.offsets.push_back(static_cast<float>(sum / std::max(1.0, 1.0 * count)));
    }
  }
}

}  // namespace

bool is_silent(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return value == 0; });
}

void fit_normalization(Stream& stream, const FeatureTable& features) {
  if (stream.settings.normalization == Normalization::kMinMax) fit_ranges(stream, features);
  if (stream.settings.normalization == Normalization::kCentered) fit_means(stream, features);
}

void normalize_features(const Stream& stream, std::span<float> features) {
  // Nearer to the mean than this, a direction is only rounding noise.
  constexpr float kMinLength = 1e-3F;
  if (stream.offsets.empty() || (stream.abstains_on_silence && is_silent(features))) return;
  for (size_t j = 0; j < stream.offsets.size(); ++j) features[j] -= stream.offsets[j];
  for (size_t j = 0; j < stream.factors.size(); ++j) features[j] *= stream.factors[j];
  if (stream.settings.normalization != Normalization::kCentered) return;
  const size_t blocks_in_grid = stream.blocks.back().is_odd ? 2 : 1;
  for (const Block& block : stream.blocks) {
    if (block.is_odd) continue;
    const std::span<float> grid =
        features.subspan(block.begin - stream.blocks.front().begin, block.size * blocks_in_grid);
    const float length = std::max(std::sqrt(compute_squared_norm(grid)), kMinLength);
    for (float& value : grid) value /= length;
  }
}

}  // namespace spikemotion
