#include "layer_views.h"

#include <algorithm>
#include <cmath>
#include <format>

#include "spikemotion/linalg/linear_algebra.h"
#include "spikemotion/report/pages.h"
#include "spikemotion/video/writer.h"
#include "text_table.h"

namespace spikemotion {
namespace {

constexpr int kMaxShownFilters = 256;
// More channels than this cannot be told apart by hue.
constexpr int kMaxHues = 12;

// (filter, y, frame and x, channel), with a kernel's frames side by side.
Volume<float> unroll_weights(const LayerView& layer) {
  const Extent kernel = layer.kernel;
  const int channels = layer.channels > kMaxHues ? 1 : layer.channels;
  Volume<float> weights({std::min(layer.count_filters(), kMaxShownFilters), kernel.height,
                         kernel.frames * kernel.width, channels});
  for (int filter = 0; filter < weights.shape.frames; ++filter) {
    const float* weight = layer.weights.row(filter).data();
    for (int position = 0; position < kernel.count(); ++position) {
      const int y = position / kernel.width % kernel.height;
      const int x =
          position / (kernel.width * kernel.height) * kernel.width + position % kernel.width;
      for (int c = 0; c < layer.channels; ++c)
        weights.at(filter, y, x, c % channels) += std::max(*weight++, 0.0F);
    }
  }
  if (channels == layer.channels) return weights;
  // Sums over many channels differ little.
  const float min_sum = std::ranges::min(weights.values);
  for (float& sum : weights.values) sum -= min_sum;
  return weights;
}

template <class Visit>
void for_each_spike(const Spikes& spikes, int frame, const Visit& visit) {
  for (int y = 0; y < spikes.shape.height; ++y) {
    for (const Spike& spike : spikes.row(frame, y)) visit(y, spike);
  }
}

// Positive for any spike, and 1 for the earliest possible.
float get_earliness(const Spike& spike) { return std::max(1 - spike.time, 1e-6F); }

// Filters with many channels and no spatial extent, as those of pose, are rows of one image.
CaptionedImage draw_weight_matrix(const LayerView& layer) {
  const int rows = std::min(layer.count_filters(), kMaxShownFilters);
  const std::vector<int> synapses =
      image::spread_indices(static_cast<int>(layer.weights.columns), 340);
  Volume<float> values({1, rows, static_cast<int>(synapses.size()), 2});
  for (int filter = 0; filter < rows; ++filter) {
    for (int x = 0; x < values.shape.width; ++x) {
      const float weight = layer.weights.at(filter, synapses[x]);
      values.at(0, filter, x, weight < 0 ? 1 : 0) = std::abs(weight);
    }
  }
  return {image::blend_channels(values, image::find_display_max(values)),
          std::format("A row for each of {} and a column for each of {}. Positive weights are "
                      "orange and negative ones blue.",
                      format_count(rows, "filter"), format_count(synapses.size(), "synapse"))};
}

// Enlarges by repeating pixels, since viewers blur a small image.
std::string encode_enlarged_png(const image::Frames& frames) {
  const image::Frames sheet = image::tile_frames(frames, frames.shape.frames, 1);
  const int zoom = std::max(1, 1024 / std::max(sheet.shape.width, sheet.shape.height));
  image::Frames large({1, sheet.shape.height * zoom, sheet.shape.width * zoom, 3});
  for (int y = 0; y < large.shape.height; ++y) {
    for (int x = 0; x < large.shape.width; ++x) {
      std::copy_n(&sheet.at(0, y / zoom, x / zoom), 3, &large.at(0, y, x));
    }
  }
  return encode_png(large);
}

}  // namespace

std::vector<LayerView> view_layers(const Stream& stream) {
  std::vector<LayerView> views;
  views.reserve(stream.layers.size() + 1);
  for (const Layer& layer : stream.layers) {
    views.push_back({false, layer.kernel, layer.channels, layer.weights,
                     sizeof(float) * (layer.weights.values.size() + layer.thresholds.size())});
  }
  if (const auto& layer = stream.ramp_layer) {
    views.push_back({true, layer->kernel, layer->channels,
                     multiply_matrices(layer->weights, layer->whitening),
                     sizeof(float) * (layer->input_mean.size() + layer->whitening.values.size() +
                                      layer->weights.values.size() + layer->thresholds.size() +
                                      layer->trace_means.values.size() +
                                      layer->trace_deviations.values.size())});
  }
  return views;
}

size_t count_footprint_bytes(const Network& network, const std::string& name) {
  size_t bytes = 0;
  for (const Stream& stream : network.streams) {
    if (stream.settings.name != name) continue;
    for (const LayerView& layer : view_layers(stream)) bytes += layer.footprint_bytes;
  }
  return bytes;
}

double get_activation_sparsity(const Activity& activity) {
  return 1 - static_cast<double>(activity.spikes) /
                 static_cast<double>(std::max<uint64_t>(activity.neurons, 1));
}

uint64_t get_input_spike_count(const StreamTrace& trace, size_t layer_index) {
  return layer_index == 0 ? trace.input.spikes : trace.layers[layer_index - 1].output.events.size();
}

TextRows make_activity_rows(const Model& model, const Inspection& inspection) {
  TextRows rows = {{"stream", "stage", "neurons", "input spikes", "spikes", "synaptic operations",
                    "activation sparsity"}};
  for (const auto& [stream, trace] : std::views::zip(model.network.streams, inspection.streams)) {
    const std::string& name = stream.settings.name;
    rows.push_back({name, "input", std::to_string(trace.input.neurons), "",
                    std::to_string(trace.input.spikes), "", ""});
    for (const auto& [depth, layer] : std::views::enumerate(trace.layers)) {
      const Activity& activity = layer.activity;
      rows.push_back({name, std::format("layer {}", depth + 1), std::to_string(activity.neurons),
                      std::to_string(get_input_spike_count(trace, depth)),
                      std::to_string(activity.spikes), std::to_string(activity.synaptic_operations),
                      std::format("{:.2f}%", 100 * get_activation_sparsity(activity))});
    }
  }
  return rows;
}

CaptionedImage draw_filters(const LayerView& layer) {
  if (layer.is_ramp && layer.channels > kMaxHues) return draw_weight_matrix(layer);
  const Volume<float> weights = unroll_weights(layer);
  const Shape shape = weights.shape;
  const double aspect = (shape.width + 1.0) / (shape.height + 1.0);
  const auto columns = static_cast<int>(std::ceil(std::sqrt(1.5 * shape.frames / aspect)));
  const float max =
      layer.is_ramp ? image::find_display_max(weights) / 2 : std::ranges::max(weights.values);
  return {
      image::tile_frames(image::blend_channels(weights, max), columns, 1),
      std::format(
          "{}{} of {}×{}{}. {}{}",
          shape.frames < layer.count_filters() ? std::format("{} of ", shape.frames) : "",
          format_count(layer.count_filters(), "filter"), layer.kernel.width, layer.kernel.height,
          layer.kernel.frames > 1 ? std::format(", {} frames side by side", layer.kernel.frames)
                                  : "",
          layer.is_ramp ? "Only positive weights show. " : "",
          layer.channels > kMaxHues
              ? std::format("Brightness is the sum over {} channels.", layer.channels)
              : image::describe_channel_colors(layer.channels))};
}

CaptionedImage draw_first_spikes(const Spikes& spikes, int max_frames) {
  const std::vector<int> frames = image::spread_indices(spikes.shape.frames, max_frames);
  Volume<float> first(
      {static_cast<int>(frames.size()), spikes.shape.height, spikes.shape.width, 1});
  for (int i = 0; i < first.shape.frames; ++i) {
    for_each_spike(spikes, frames[i], [&](int y, const Spike& spike) {
      first.at(i, y, spike.x) = std::max(first.at(i, y, spike.x), get_earliness(spike));
    });
  }
  const float top = image::find_display_max(first);
  return {image::color_by_ramp(first, 0, top),
          std::format("{} from {} neurons. The first spike at each position, from yellow (time "
                      "{:.2f} or earlier) to violet (time 1); black is silence.",
                      format_count(spikes.events.size(), "spike"), spikes.shape.size(), 1 - top)};
}

CaptionedImage draw_winners(const Spikes& spikes, int max_frames) {
  // The last frames begin no receptive field.
  int frame_count = spikes.shape.frames;
  while (frame_count > 1 &&
         spikes.row_starts[size_t{1} * (frame_count - 1) * spikes.shape.height] ==
             spikes.events.size()) {
    --frame_count;
  }
  const std::vector<int> frames = image::spread_indices(frame_count, max_frames);
  Volume<float> hues(
      {static_cast<int>(frames.size()), spikes.shape.height, spikes.shape.width, kMaxHues});
  for (int i = 0; i < hues.shape.frames; ++i) {
    for_each_spike(spikes, frames[i], [&](int y, const Spike& spike) {
      std::fill_n(&hues.at(i, y, spike.x), kMaxHues, 0);
      hues.at(i, y, spike.x, spike.channel * kMaxHues / spikes.shape.channels) = 1;
    });
  }
  return {image::blend_channels(hues, 0.3F),
          "The hue is the filter that fires; black fields are gated off."};
}

CaptionedImage draw_feature_maps(const Spikes& spikes, int max_filters) {
  const Shape shape = spikes.shape;
  const auto count_spikes = [&](size_t frame) {
    return spikes.row_starts[(frame + 1) * shape.height] - spikes.row_starts[frame * shape.height];
  };
  const auto frame =
      static_cast<int>(std::ranges::max(make_indices(shape.frames), {}, count_spikes));
  std::vector<float> strengths(shape.channels);
  for_each_spike(spikes, frame, [&](int, const Spike& spike) {
    strengths[spike.channel] += get_earliness(spike);
  });
  std::vector<size_t> filters = make_indices(shape.channels);
  std::ranges::stable_sort(filters, std::greater(), [&](size_t f) { return strengths[f]; });
  filters.resize(std::min<size_t>(filters.size(), max_filters));

  Volume<float> maps({static_cast<int>(filters.size()), shape.height, shape.width, 1});
  std::string numbers;
  for (int i = 0; i < maps.shape.frames; ++i) {
    for_each_spike(spikes, frame, [&](int y, const Spike& spike) {
      if (spike.channel == filters[i]) maps.at(i, y, spike.x) = get_earliness(spike);
    });
    numbers += std::format("{}{}", i == 0 ? "" : ", ", filters[i] + 1);
  }
  return {image::color_by_ramp(maps, 0, image::find_display_max(maps)),
          std::format("The most active filters ({}) in the busiest frame ({} of {}).", numbers,
                      frame + 1, shape.frames)};
}

CaptionedImage draw_raster(const Spikes& spikes) {
  constexpr int kColumnCount = 256;
  const Shape shape = spikes.shape;
  // A ramp layer's spikes have no time within their frame.
  const bool has_times =
      std::ranges::any_of(spikes.events, [](const Spike& spike) { return spike.time > 0; });
  const int row_height = std::max(1, 64 / shape.channels);
  Volume<float> counts(
      {1, std::min(shape.channels, kMaxShownFilters) * row_height, kColumnCount, 1});
  for (int frame = 0; frame < shape.frames; ++frame) {
    const auto get_column = [&](double time) {
      return std::min(static_cast<int>((frame + time) * kColumnCount / shape.frames),
                      kColumnCount - 1);
    };
    for_each_spike(spikes, frame, [&](int, const Spike& spike) {
      if (spike.channel >= counts.shape.height) return;
      const int first = get_column(spike.time);
      const int end = has_times ? first + 1 : std::max(first + 1, get_column(1));
      for (int y = spike.channel * row_height; y < (spike.channel + 1) * row_height; ++y) {
        for (int x = first; x < end; ++x) ++counts.at(0, y, x);
      }
    });
  }
  return {image::color_by_ramp(counts, 0, image::find_display_max(counts)),
          std::format("A row for each filter, over {}. Yellow is more spikes.",
                      format_count(shape.frames, "frame"))};
}

std::vector<ImageFile> render_layer_images(const Model& model, const Inspection* inspection) {
  constexpr int kFrameCount = 6;
  std::vector<ImageFile> files;
  for (const auto& [s, stream] : std::views::enumerate(model.network.streams)) {
    for (const auto& [depth, layer] : std::views::enumerate(view_layers(stream))) {
      const auto add_file = [&](std::string_view kind, const CaptionedImage& sheet) {
        files.push_back({std::format("{}-layer-{}-{}.png", stream.settings.name, depth + 1, kind),
                         encode_enlarged_png(sheet.frames)});
      };
      add_file("filters", draw_filters(layer));
      if (!inspection) continue;
      const Spikes& spikes = inspection->streams[s].layers.at(depth).output;
      if (spikes.events.empty()) continue;
      add_file("spikes", (layer.is_ramp ? draw_winners : draw_first_spikes)(spikes, kFrameCount));
      add_file("maps", draw_feature_maps(spikes, kFrameCount));
      add_file("raster", draw_raster(spikes));
    }
  }
  return files;
}

}  // namespace spikemotion
