#include <algorithm>
#include <array>
#include <numbers>

#include "network/streams.h"
#include "recipes/layout.h"
#include "spikemotion/encoding/fields.h"

namespace spikemotion {
namespace {

// Each field's cell in `grid`, as an index in (frame, y, x) order.
std::vector<int32_t> assign_cells(const FieldSet& set, Extent grid, Quantiles quantiles) {
  constexpr int kBinCount = 1024;
  const std::vector<std::array<float, 3>> centers(
      std::from_range,
      std::views::transform(set.get_fields(), [&](auto& field) { return set.get_center(field); }));
  std::vector<int32_t> cells(centers.size());
  for (const auto [axis, size] :
       std::views::enumerate(std::array{grid.frames, grid.height, grid.width})) {
    if (size == 1) continue;
    const auto get_bin = [axis](const auto& center) {
      return std::min(static_cast<int>(center[axis] * kBinCount), kBinCount - 1);
    };
    const bool uses_ranks =
        quantiles == Quantiles::kAll || (quantiles == Quantiles::kTime && axis == 0);
    std::vector<size_t> counts(kBinCount, uses_ranks ? 0 : 1);
    for (const auto& center : centers) counts[get_bin(center)] += uses_ranks ? 1 : 0;
    const size_t total = uses_ranks ? centers.size() : kBinCount;
    std::vector<int> bin_cells;
    for (size_t rank = 0; const size_t count : counts) {
      bin_cells.push_back(static_cast<int>((2 * rank + count) * size / (2 * total)));
      rank += count;
    }
    for (auto [cell, center] : std::views::zip(cells, centers)) {
      cell = cell * size + bin_cells[get_bin(center)];
    }
  }
  return cells;
}

// With no layer, the coded cells themselves are summed.
Volume<float> pool_cells(const Stream& stream, const CellGrid& input, Extent grid) {
  const int channels =
      static_cast<int>(stream.count_features()) /
      std::ranges::fold_left(std::views::transform(stream.settings.pool, &Extent::count), 0,
                             std::plus());
  Volume<float> sums({grid.frames, grid.height, grid.width, channels});
  const FieldSet set(input, stream.settings.encoder.cells, {}, {});
  if (set.get_fields().empty()) return sums;
  std::vector<float> values(channels);
  for (const auto [field, cell] :
       std::views::zip(set.get_fields(), assign_cells(set, grid, stream.settings.pool_quantiles))) {
    set.read_fields({&field, 1}, values.data());
    for (int c = 0; c < channels; ++c) sums.values[cell * channels + c] += values[c];
  }
  return sums;
}

int get_mirror_cell(int cell, int width) { return cell + width - 1 - 2 * (cell % width); }

// The factor that mirroring applies to each of a filter's values.
std::vector<float> get_trace_signs(const Stream& stream, size_t size) {
  std::vector<float> signs;
  if (stream.ramp_layer && stream.settings.pooling != Pooling::kSpikes)
    signs = stream.ramp_layer->mirror_signs;
  signs.resize(size, 1);
  return signs;
}

}  // namespace

Volume<float> run_ramp_layer(const Stream& stream, const CellGrid& input,
                             const ForwardOptions& options,
                             std::vector<LayerStatistics>& statistics) {
  const StreamSettings& settings = stream.settings;
  const Extent grid = find_common_grid(settings.pool);
  if (!stream.ramp_layer) return pool_cells(stream, input, grid);
  const RampLayer& layer = *stream.ramp_layer;
  const FieldSet set(input, settings.encoder.cells, layer.kernel, layer.stride);
  const std::span<const Field> fields = set.get_fields();
  const std::vector<int32_t> cells =
      fields.empty() ? std::vector<int32_t>() : assign_cells(set, grid, settings.pool_quantiles);

  constexpr size_t kBatchSize = TraceAccumulator::kBatchSize;
  TraceAccumulator accumulator(layer, grid.count(), settings.pooling == Pooling::kTracesAndSquares);
  std::vector<float> batch(kBatchSize * layer.synapses());
  std::vector<int32_t> winners;
  for (size_t first = 0; first < fields.size(); first += kBatchSize) {
    const size_t count = std::min(kBatchSize, fields.size() - first);
    set.read_fields(fields.subspan(first, count), batch.data());
    winners.append_range(accumulator.add_fields(batch, std::span(cells).subspan(first, count)));
  }

  const uint64_t input_spikes = fields.size() * layer.synapses();
  std::vector<uint8_t> responded(layer.filters());
  for (const int32_t winner : winners) responded[winner] = 1;
  statistics.push_back(
      {{set.count_candidates() * layer.filters(), fields.size(), input_spikes * layer.filters()},
       input_spikes,
       {responded.begin(), responded.end()}});
  if (options.layer_outputs) {
    const Shape shape = input.cells.shape;
    Volume<float> times({shape.frames, shape.height, shape.width, layer.filters()}, kNoSpike);
    for (const auto [field, winner] : std::views::zip(fields, winners)) {
      const auto [time, y, x] = set.get_center(field);
      times.at(field.frame, static_cast<int>(y * shape.height), static_cast<int>(x * shape.width),
               winner) = 0;
    }
    options.layer_outputs->push_back(fields.empty() ? Spikes() : from_spike_times(times));
  }
  Matrix traces = accumulator.compute_traces(std::to_underlying(settings.pooling));
  Volume<float> sums;
  sums.shape = {grid.frames, grid.height, grid.width, static_cast<int>(traces.columns)};
  sums.values = std::move(traces.values);
  return sums;
}

Volume<float> mirror_ramp_sums(const Stream& stream, const Volume<float>& sums) {
  const auto [frames, height, width, channels] = sums.shape;
  const int size = stream.ramp_layer ? channels / stream.ramp_layer->filters() : 1;
  const std::vector<float> signs =
      stream.ramp_layer ? get_trace_signs(stream, size) : std::vector{1.0F};
  Volume<float> image(sums.shape);
  for (int cell = 0; cell < frames * height * width; ++cell) {
    const float* source = &sums.values[get_mirror_cell(cell, width) * channels];
    for (int unit = 0; unit < channels / size; ++unit) {
      const int twin = stream.ramp_layer ? unit ^ 1 : stream.mirror_channels[unit];
      float* target = &image.values[cell * channels + unit * size];
      for (int i = 0; i < size; ++i) target[i] = signs[i] * source[twin * size + i];
    }
  }
  return image;
}

void append_parity_parts(const Stream& stream, const Volume<float>& sums,
                         std::vector<float>& features) {
  constexpr float kScale = std::numbers::sqrt2_v<float> / 2;
  const auto [frames, height, width, channels] = sums.shape;
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): splits_parity() requires the layer.
  const int size = channels / stream.ramp_layer->filters();
  const std::vector<float> signs = get_trace_signs(stream, size);
  const size_t half = sums.values.size() / 2;
  features.resize(features.size() + 2 * half);
  float* __restrict even = features.data() + features.size() - 2 * half;
  float* __restrict odd = even + half;
  for (int cell = 0; cell < frames * height * width; ++cell) {
    const float* values = &sums.values[cell * channels];
    const float* twins = &sums.values[get_mirror_cell(cell, width) * channels + size];
    // The second filter of each pair would only repeat these values.
    for (int first = 0; first < channels; first += 2 * size, even += size, odd += size) {
      for (int i = 0; i < size; ++i) {
        even[i] = kScale * (values[first + i] + signs[i] * twins[first + i]);
        odd[i] = kScale * (values[first + i] - signs[i] * twins[first + i]);
      }
    }
  }
}

}  // namespace spikemotion
