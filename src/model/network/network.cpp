#include "spikemotion/model/network.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "network/streams.h"
#include "spikemotion/core/vectorize.h"
#include "spikemotion/linalg/linear_algebra.h"

namespace spikemotion {
namespace {

// Sums the cells of `sums` into a grid whose sides divide its own.
SPIKEMOTION_VECTORIZE Volume<float> merge_cells(const Volume<float>& sums, Extent grid) {
  const auto [frames, height, width, channels] = sums.shape;
  if (grid == Extent{frames, height, width}) return sums;
  Volume<float> merged({grid.frames, grid.height, grid.width, channels});
  for (int t = 0; t < frames; ++t) {
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        const float* cell = &sums.at(t, y, x);
        float* sum =
            &merged.at(t * grid.frames / frames, y * grid.height / height, x * grid.width / width);
        for (int c = 0; c < channels; ++c) sum[c] += cell[c];
      }
    }
  }
  return merged;
}

// Signed square roots of unit length, for the normalizations that begin with them.
SPIKEMOTION_VECTORIZE void take_roots(Normalization kind, std::span<float> values) {
  if (kind != Normalization::kSqrtL2 && kind != Normalization::kCentered) return;
  // Independent partial sums vectorise, unlike one sum.
  std::array<double, 8> sums{};
  size_t i = 0;
  for (; i + sums.size() <= values.size(); i += sums.size()) {
    for (size_t j = 0; j < sums.size(); ++j) sums[j] += std::abs(values[i + j]);
  }
  for (; i < values.size(); ++i) sums[0] += std::abs(values[i]);
  const auto sum = static_cast<float>(std::ranges::fold_left(sums, 0.0, std::plus()));
  if (sum <= 0) return;
  for (float& value : values) value = std::copysign(std::sqrt(std::abs(value) / sum), value);
}

// Traces of unit length. Each filter's are first divided by their length plus the mean such length:
// a frequent pattern then does not dominate, and a rare one, whose traces are noisy, stays small.
SPIKEMOTION_VECTORIZE void equalize_traces(Normalization kind, std::span<float> values,
                                           size_t size) {
  if (kind != Normalization::kSqrtL2 && kind != Normalization::kCentered) return;
  std::vector<float> lengths(values.size() / size);
  float mean_length = 0;
  for (size_t i = 0; i < lengths.size(); ++i) {
    lengths[i] = std::sqrt(compute_squared_norm(values.subspan(i * size, size)));
    mean_length += lengths[i] / static_cast<float>(lengths.size());
  }
  if (mean_length == 0) return;
  float squares = 0;
  for (const float length : lengths) squares += std::pow(length / (length + mean_length), 2.0F);
  for (size_t i = 0; i < lengths.size(); ++i) {
    const float factor = 1 / ((lengths[i] + mean_length) * std::sqrt(squares));
    for (float& value : values.subspan(i * size, size)) value *= factor;
  }
}

std::vector<float> make_features(const Stream& stream, const Volume<float>& sums) {
  std::vector<float> features;
  features.reserve(stream.count_features());
  for (const Extent& grid : stream.settings.pool) {
    Volume<float> merged = merge_cells(sums, grid);
    if (stream.settings.pooling == Pooling::kSpikes || stream.settings.layers.empty()) {
      take_roots(stream.settings.normalization, merged.values);
    } else {
      const int filters =
          stream.ramp_layer ? stream.ramp_layer->filters() : stream.layers.back().filters();
      equalize_traces(stream.settings.normalization, merged.values, sums.shape.channels / filters);
    }
    if (stream.blocks.back().is_odd) {
      append_parity_parts(stream, merged, features);
    } else {
      features.append_range(merged.values);
    }
  }
  return features;
}

}  // namespace

size_t Stream::count_features() const {
  return blocks.back().begin + blocks.back().size - blocks.front().begin;
}

size_t Network::count_features() const {
  return streams.back().blocks.front().begin + streams.back().count_features();
}

Network make_network(const Recipe& recipe) {
  Network network{recipe};
  for (const StreamSettings& settings : recipe.streams) {
    Stream& stream = network.streams.emplace_back(settings);
    if (recipe.readout.mirror == Mirror::kNever) continue;
    stream.mirror_channels = get_mirror_channels(settings.encoder, recipe.get_input_spec());
  }
  for (const Block& block : get_feature_blocks(recipe)) {
    network.streams[block.stream].blocks.push_back(block);
  }
  return network;
}

LayerStatistics& LayerStatistics::operator+=(const LayerStatistics& other) {
  activity += other.activity;
  input_spikes += other.input_spikes;
  responded.resize(std::max(responded.size(), other.responded.size()));
  for (size_t i = 0; i < other.responded.size(); ++i) {
    responded[i] = responded[i] || other.responded[i];
  }
  return *this;
}

StreamOutput run_stream(const Stream& stream, const Encoded& encoded,
                        const ForwardOptions& options) {
  StreamOutput output{.seconds = encoded.seconds};
  if (const auto* fixed = std::get_if<FixedFeatures>(&encoded.data)) {
    output.features = fixed->values;
    output.statistics = {{fixed->activity}};
    take_roots(stream.settings.normalization, output.features);
  } else if (const auto* spikes = std::get_if<Spikes>(&encoded.data)) {
    output.features =
        make_features(stream, run_step_layers(stream, *spikes, options, output.statistics));
    if (!options.mirror) return output;
    std::vector<LayerStatistics> unused;
    const Spikes image = mirror_spikes(*spikes, stream.mirror_channels);
    output.mirror_features =
        make_features(stream, run_step_layers(stream, image, {options.device}, unused));
  } else {
    const Volume<float> sums =
        run_ramp_layer(stream, std::get<CellGrid>(encoded.data), options, output.statistics);
    output.features = make_features(stream, sums);
    if (options.mirror)
      output.mirror_features = make_features(stream, mirror_ramp_sums(stream, sums));
  }
  return output;
}

}  // namespace spikemotion
