// The sizes that follow from a recipe, and their limits.
#include "recipes/layout.h"

#include <numeric>

#include "spikemotion/core/error.h"

namespace spikemotion {
namespace {

constexpr double kMaxFeatures = 1 << 22;
constexpr double kMaxWeights = 1 << 24;

// The values in one pooling cell.
size_t count_cell_values(const Recipe& recipe, const StreamSettings& stream) {
  if (stream.layers.empty()) return count_encoded_channels(stream.encoder, recipe.get_input_spec());
  const size_t order = std::to_underlying(stream.pooling);
  if (stream.encoder.encoder == Encoder::kRamp) {
    const RampShape shape = get_ramp_shape(recipe, stream);
    return shape.filters * std::max<size_t>(1, order * shape.components);
  }
  const Layer last = make_empty_layer(recipe, stream, stream.layers.size() - 1);
  return stream.layers.back().filters * std::max<size_t>(1, order * last.synapses());
}

void validate_fixed_stream(const StreamSettings& stream, const std::string& error_context) {
  const EncoderSettings& encoder = stream.encoder;
  const bool counts = encoder.points.ordering == Ordering::kCounts;
  if (!stream.layers.empty()) {
    fail("{}: only the spiking and ramp encoders take layers, got {}", error_context,
         stream.layers.size());
  }
  if (encoder.points.frames == 0 && !counts) {
    fail("{}: point_frames = 0 needs ordering = counts, as clips differ in length", error_context);
  }
  if (stream.normalization == Normalization::kSqrtL2 && !counts) {
    fail("{}: normalization sqrt-l2 needs ordering = counts, as coordinates may be negative",
         error_context);
  }
  if (encoder.encoder == Encoder::kJoints) {
    if (counts) fail("{}: joints take ordering sorted or identity, got counts", error_context);
  } else if (encoder.points.remove_background && !encoder.track) {
    fail("{}: remove_background needs track = true", error_context);
  }
}

void validate_neuron_model(const Recipe& recipe, const StreamSettings& stream,
                           const std::string& error_context) {
  if (stream.encoder.encoder != Encoder::kRamp) {
    if (stream.pooling == Pooling::kTracesAndSquares || stream.pool_quantiles != Quantiles::kNone ||
        stream.encoder.require_actor || stream.encoder.cells.sizes.size() > 1) {
      fail(
          "{}: pooling = traces-and-squares, pool_quantiles, require_actor and several cell_sizes "
          "need encoder = ramp",
          error_context);
    }
    return;
  }
  if (stream.layers.size() > 1) {
    fail("{}: encoder = ramp takes at most 1 layer, got {}; the recipe spike-counts stacks layers",
         error_context, stream.layers.size());
  }
  if (stream.layers.empty()) return;
  if (const int synapses = get_ramp_shape(recipe, stream).synapses; synapses > kMaxRampSynapses) {
    fail("{}: {} synapses exceed a ramp layer's limit of {}; reduce kernel", error_context,
         synapses, kMaxRampSynapses);
  }
}

void validate_stream(const Recipe& recipe, const StreamSettings& stream,
                     const std::string& error_context) {
  const EncoderSettings& encoder = stream.encoder;
  if (encoder.require_actor && (!encoder.track || encoder.is_fixed())) {
    fail("{}: require_actor needs track = true and encoder = ramp", error_context);
  }
  if (encoder.is_fixed()) return validate_fixed_stream(stream, error_context);
  if (encoder.on_off.size % 2 == 0) {
    fail("{}: on_off_size must be odd, not {}", error_context, encoder.on_off.size);
  }
  const TensorSpec spec =
      find_transform(encoder.front_end.name)
          .get_output_spec(recipe.get_input_spec(), encoder.front_end.parameters);
  if (encoder.cells.direction_cells && spec.channels != 2) {
    fail("{}: direction_cells expects a front end of 2 channels, got {} from '{}'", error_context,
         spec.channels, encoder.front_end.name);
  }
  validate_neuron_model(recipe, stream, error_context);
  for (const auto& [index, layer] : std::views::enumerate(stream.layers)) {
    const double weights = 1.0 * layer.filters * make_empty_layer(recipe, stream, index).synapses();
    if (weights > kMaxWeights) {
      fail("{}, layer {}: {} weights exceed the limit of {}; reduce filters or kernel",
           error_context, index + 1, weights, kMaxWeights);
    }
  }
  const Extent grid = find_common_grid(stream.pool);
  const double sums = 1.0 * grid.frames * grid.height * grid.width *
                      static_cast<double>(count_cell_values(recipe, stream));
  if (sums > kMaxFeatures) {
    fail(
        "{}: pool needs {} sums, over the limit of {}; use fewer cells, in grids whose sides "
        "divide "
        "each other",
        error_context, sums, kMaxFeatures);
  }
}

}  // namespace

InputType Recipe::get_input_type() const {
  return streams.empty() ? InputType::kVideo : streams.front().encoder.get_input_type();
}

InputSpec Recipe::get_input_spec() const {
  if (get_input_type() == InputType::kVideo) return {video.color ? 3 : 1};
  return streams.front().encoder.front_end.parameters.input;
}

void Recipe::set_input_spec(const InputSpec& input) {
  for (StreamSettings& stream : streams) stream.encoder.front_end.parameters.input = input;
}

Layer make_empty_layer(const Recipe& recipe, const StreamSettings& stream, size_t layer_index) {
  const LayerSettings& settings = stream.layers[layer_index];
  return {settings.kernel, settings.stride,
          layer_index == 0 ? count_encoded_channels(stream.encoder, recipe.get_input_spec())
                           : stream.layers[layer_index - 1].filters,
          settings.inhibition};
}

RampShape get_ramp_shape(const Recipe& recipe, const StreamSettings& stream) {
  const LayerSettings& settings = stream.layers.front();
  const int synapses = make_empty_layer(recipe, stream, 0).synapses();
  return {synapses, settings.whitening > 0 ? std::min(settings.whitening, synapses) : synapses,
          settings.filters + (recipe.readout.mirror == Mirror::kNever ? 0 : settings.filters % 2)};
}

Extent find_common_grid(std::span<const Extent> grids) {
  const auto find_multiple = [](int a, int b) { return std::min(std::lcm(a, b), 1 << 20); };
  Extent common;
  for (const Extent& grid : grids) {
    common = {find_multiple(common.frames, grid.frames), find_multiple(common.height, grid.height),
              find_multiple(common.width, grid.width)};
  }
  return common;
}

bool splits_parity(const Recipe& recipe) {
  return recipe.readout.mirror != Mirror::kNever &&
         std::ranges::all_of(recipe.streams, [](const StreamSettings& stream) {
           return stream.encoder.encoder == Encoder::kRamp && !stream.layers.empty();
         });
}

std::vector<Block> get_feature_blocks(const Recipe& recipe) {
  std::vector<Block> blocks;
  size_t begin = 0;
  const size_t part_count = splits_parity(recipe) ? 2 : 1;
  for (size_t s = 0; s < recipe.streams.size(); ++s) {
    const StreamSettings& stream = recipe.streams[s];
    if (stream.encoder.is_fixed()) {
      begin += blocks.emplace_back(s, 0, begin, count_fixed_features(stream.encoder)).size;
      continue;
    }
    for (size_t grid = 0; grid < stream.pool.size(); ++grid) {
      const size_t size = stream.pool[grid].count() * count_cell_values(recipe, stream);
      for (size_t part = 0; part < part_count; ++part) {
        blocks.emplace_back(s, grid, begin, size / part_count, part == 1);
        begin += size / part_count;
      }
    }
  }
  return blocks;
}

void validate(const Recipe& recipe) {
  const std::string error_context = "recipe " + recipe.name;
  if (recipe.streams.empty()) fail("{}: it has no stream", error_context);
  if (recipe.video.spread && recipe.video.frames == 0) {
    fail("{}: video.spread needs a number of video.frames to spread", error_context);
  }
  const InputType type = recipe.get_input_type();
  for (const StreamSettings& stream : recipe.streams) {
    if (stream.encoder.get_input_type() != type) {
      fail("{}: stream {} reads {} input, but the first stream reads {}", error_context,
           stream.name, get_input_type_name(stream.encoder.get_input_type()),
           get_input_type_name(type));
    }
    validate_stream(recipe, stream, error_context + ", stream " + stream.name);
    if (recipe.readout.mirror != Mirror::kNever &&
        get_mirror_channels(stream.encoder, recipe.get_input_spec()).empty()) {
      fail("{}: stream {} cannot be mirrored; set readout.mirror=never", error_context,
           stream.name);
    }
  }
  const Block last = get_feature_blocks(recipe).back();
  if (static_cast<double>(last.begin + last.size) > kMaxFeatures) {
    fail("{}: {} features exceed the limit of {}; reduce pool or filters", error_context,
         last.begin + last.size, kMaxFeatures);
  }
}

}  // namespace spikemotion
