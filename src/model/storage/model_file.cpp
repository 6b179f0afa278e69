#include <charconv>
#include <fstream>

#include "recipes/layout.h"
#include "spikemotion/core/files.h"
#include "spikemotion/model/model.h"
#include "storage/safetensors.h"
#include "timeline/windows.h"

namespace spikemotion {
namespace {

// Version 2 only adds to version 1.
constexpr int kFormatVersion = 2;
constexpr size_t kMaxModelBytes = size_t{4} << 30;

std::string get_stream_prefix(const Stream& stream) {
  return std::format("streams.{}.", stream.settings.name);
}

std::string get_layer_prefix(const Stream& stream, size_t index) {
  return std::format("{}layers.{}.", get_stream_prefix(stream), index + 1);
}

void write_stream(const Stream& stream, Archive& archive) {
  for (const auto& [index, history] : std::views::enumerate(stream.histories)) {
    const std::string prefix = get_layer_prefix(stream, index);
    archive.put_tensor(prefix + "threshold_history", history.thresholds);
    archive.put_tensor(prefix + "win_history", history.wins);
    const auto& ramp = stream.ramp_layer;
    archive.put_tensor(prefix + "weights", ramp ? ramp->weights : stream.layers[index].weights);
    archive.put_row(prefix + "thresholds",
                    ramp ? ramp->thresholds : stream.layers[index].thresholds);
    if (!ramp) continue;
    archive.put_row(prefix + "input_mean", ramp->input_mean);
    archive.put_tensor(prefix + "whitening", ramp->whitening);
    archive.put_row(prefix + "mirror_signs", ramp->mirror_signs);
    archive.put_tensor(prefix + "trace_means", ramp->trace_means);
    archive.put_tensor(prefix + "trace_deviations", ramp->trace_deviations);
  }
  const std::string prefix = get_stream_prefix(stream);
  archive.put_row(prefix + "offsets", stream.offsets);
  archive.put_row(prefix + "factors", stream.factors);
  if (stream.abstains_on_silence) archive.put_row(prefix + "abstains", std::array{1});
}

RampLayer read_ramp_layer(Archive& archive, const Recipe& recipe, const Stream& stream) {
  const std::string prefix = get_layer_prefix(stream, 0);
  const Layer geometry = make_empty_layer(recipe, stream.settings, 0);
  const auto [synapses, components, filters] = get_ramp_shape(recipe, stream.settings);
  RampLayer layer{geometry.kernel,
                  geometry.stride,
                  geometry.channels,
                  archive.take_row(prefix + "input_mean", synapses),
                  archive.take_tensor(prefix + "whitening", components, synapses),
                  stream.mirror_channels.empty()
                      ? std::vector<float>()
                      : archive.take_row(prefix + "mirror_signs", components),
                  archive.take_tensor(prefix + "weights", filters, components),
                  archive.take_row(prefix + "thresholds", filters),
                  archive.take_tensor(prefix + "trace_means", filters, components),
                  archive.take_tensor(prefix + "trace_deviations", filters, components)};
  if (const float min = std::ranges::min(layer.trace_deviations.values); min < 1e-12F) {
    fail("tensor '{}trace_deviations': expected positive values, got {}", prefix, min);
  }
  return layer;
}

void read_stream(Archive& archive, const Recipe& recipe, Stream& stream) {
  const StreamSettings& settings = stream.settings;
  for (const auto& [index, layer_settings] : std::views::enumerate(settings.layers)) {
    const std::string prefix = get_layer_prefix(stream, index);
    size_t filters = layer_settings.filters;
    if (settings.encoder.encoder == Encoder::kRamp) {
      filters = stream.ramp_layer.emplace(read_ramp_layer(archive, recipe, stream)).filters();
    } else {
      Layer& layer = stream.layers.emplace_back(make_empty_layer(recipe, settings, index));
      layer.weights = archive.take_tensor(prefix + "weights", filters, layer.synapses());
      layer.thresholds = archive.take_row(prefix + "thresholds", filters);
      validate(layer);
    }
    stream.histories.push_back(
        {archive.take_tensor(prefix + "threshold_history", layer_settings.epochs, filters),
         archive.take_tensor(prefix + "win_history", layer_settings.epochs, filters)});
  }
  const std::string prefix = get_stream_prefix(stream);
  const bool is_min_max = settings.normalization == Normalization::kMinMax;
  if (is_min_max || settings.normalization == Normalization::kCentered) {
    stream.offsets = archive.take_row(prefix + "offsets", stream.count_features());
  }
  if (is_min_max) stream.factors = archive.take_row(prefix + "factors", stream.count_features());
  stream.abstains_on_silence = archive.tensors.contains(prefix + "abstains") &&
                               archive.take_row(prefix + "abstains", 1)[0] != 0;
}

Archive write_network(const Network& network) {
  Archive archive{{{"format", "spikemotion"},
                   {"format_version", std::to_string(kFormatVersion)},
                   {"recipe", format_recipe(network.recipe)}}};
  for (const Stream& stream : network.streams) write_stream(stream, archive);
  return archive;
}

Network read_network(Archive& archive) {
  if (archive.get_text("format") != "spikemotion") fail("it was not made by spikemotion");
  if (const double version = archive.get_number("format_version", 1); version > kFormatVersion) {
    fail("it has format version {}, and this release reads up to version {}; upgrade spikemotion",
         version, kFormatVersion);
  }
  const Recipe recipe = parse_recipe(archive.get_text("recipe"), "its recipe");
  validate(recipe);
  Network network = make_network(recipe);
  for (Stream& stream : network.streams) read_stream(archive, recipe, stream);
  return network;
}

Head read_head(Archive& archive, const Recipe& recipe, size_t class_count) {
  const std::vector<Block> blocks = get_feature_blocks(recipe);
  Head head;
  head.weights = archive.take_row("readout.block_weights", blocks.size());
  head.variance_fractions = archive.take_row("readout.block_shares", blocks.size());
  for (const float flag : archive.take_row("readout.mirrored", class_count)) {
    head.mirrored.push_back(flag != 0);
  }
  head.c = archive.get_number("c");
  if (archive.tensors.contains("readout.score_gains")) {
    head.correction = {archive.take_row("readout.score_gains", class_count),
                       archive.take_row("readout.score_offsets", class_count)};
  }
  size_t feature_count = 0;
  for (const auto [block, weight] : std::views::zip(blocks, head.weights)) {
    if (weight > 0) feature_count += block.size;
  }
  if (feature_count == 0) fail("tensor 'readout.block_weights': expected a positive weight");
  head.classifier =
      load_classifier(archive, recipe.readout, feature_count, static_cast<int>(class_count));
  return head;
}

void write_timeline(const TimelineSettings& timeline, size_t class_count, Archive& archive) {
  const auto& [overlap, smoothing_seconds, min_bout_seconds, still_classes, head, validation] =
      timeline;
  archive.metadata["window_overlap"] = std::to_string(overlap);
  archive.metadata["smoothing_seconds"] = std::format("{}", smoothing_seconds);
  archive.metadata["min_bout_seconds"] = std::format("{}", min_bout_seconds);
  if (head) archive.metadata["learns_no_action"] = "1";
  if (!still_classes.empty()) {
    std::vector<float> flags(class_count);
    for (const int index : still_classes) flags[index] = 1;
    archive.put_row("timeline.still_classes", flags);
  }
  if (!validation) return;
  archive.put_row("timeline.validation", std::array{validation->frame_accuracy,
                                                    validation->macro_f1, validation->segment_f1});
}

void read_timeline(Archive& archive, Model& model) {
  TimelineSettings& timeline = model.timeline;
  if (!archive.metadata.contains("window_overlap")) {
    timeline.overlap = 3;
    return;
  }
  timeline.overlap = static_cast<int>(archive.get_number("window_overlap", 2, 16));
  timeline.smoothing_seconds = archive.get_number("smoothing_seconds", 0, 60);
  timeline.min_bout_seconds = archive.get_number("min_bout_seconds");
  if (archive.tensors.contains("timeline.still_classes")) {
    const auto flags = archive.take_row("timeline.still_classes", model.classes.size());
    for (const auto [index, flag] : std::views::enumerate(flags)) {
      if (flag != 0) timeline.still_classes.push_back(static_cast<int>(index));
    }
  }
  if (archive.tensors.contains("timeline.validation")) {
    const std::vector<float> values = archive.take_row("timeline.validation", 3);
    timeline.validation = {values[0], values[1], values[2]};
  }
}

Model read_model(Archive& archive) {
  Model model{read_network(archive), decode_texts(archive.get_text("classes"))};
  const bool learns_no_action = archive.metadata.contains("learns_no_action");
  const size_t score_count = model.classes.size() + (learns_no_action ? 1 : 0);
  if (score_count < 2) fail("expected 2 classes or more, got {}", score_count);
  model.head = read_head(archive, model.network.recipe, score_count);
  if (learns_no_action) {
    model.timeline.head = model.head;
    model.head = remove_no_action(model.head);
  }
  read_timeline(archive, model);
  model.sharpness = archive.get_number("sharpness", 1e-30, 1e6);
  model.validation_accuracy = archive.get_number("validation_accuracy");
  model.clip_seconds = archive.get_number("clip_seconds");
  // A double would round a large seed.
  const std::string& seed = archive.get_text("seed");
  if (std::from_chars(seed.data(), seed.data() + seed.size(), model.seed).ec != std::errc()) {
    fail("metadata key 'seed': expected an unsigned integer, got '{:.40}'", seed);
  }
  if (archive.get_number("format_version") < 2) return model;
  model.novelty_threshold = archive.get_number("novelty_threshold", -1e31, INFINITY);
  model.min_seconds = archive.get_number("min_seconds");
  model.accepts_silence = archive.get_number("accepts_silence") != 0;
  return model;
}

template <class Result>
Result parse_with(Result (*read)(Archive&), std::string_view bytes,
                  const std::string& source_name) {
  try {
    Archive archive = parse_archive(bytes);
    return read(archive);
  } catch (const InputError& error) {
    fail("{}: not a usable model: {}", source_name, error.what());
  }
}

}  // namespace

std::string serialize_network(const Network& network) {
  return serialize_archive(write_network(network));
}

Network parse_network(std::string_view bytes, const std::string& source_name) {
  return parse_with(read_network, bytes, source_name);
}

std::string serialize_model(const Model& model) {
  Archive archive = write_network(model.network);
  archive.metadata["classes"] = encode_texts(model.classes);
  archive.metadata["seed"] = std::to_string(model.seed);
  for (const auto& [key, value] : {std::pair("sharpness", model.sharpness),
                                   {"validation_accuracy", model.validation_accuracy},
                                   {"clip_seconds", model.clip_seconds},
                                   {"c", model.head.c},
                                   {"novelty_threshold", model.novelty_threshold},
                                   {"min_seconds", model.min_seconds},
                                   {"accepts_silence", model.accepts_silence}}) {
    archive.metadata[key] = std::format("{}", value);
  }
  write_timeline(model.timeline, model.classes.size(), archive);
  const Head& head = model.timeline.head ? *model.timeline.head : model.head;
  archive.put_row("readout.block_weights", head.weights);
  archive.put_row("readout.block_shares", head.variance_fractions);
  archive.put_row("readout.mirrored", head.mirrored);
  archive.put_row("readout.score_gains", head.correction.gains);
  archive.put_row("readout.score_offsets", head.correction.offsets);
  head.classifier->serialize(archive);
  return serialize_archive(archive);
}

Model parse_model(std::string_view bytes, const std::string& source_name) {
  return parse_with(read_model, bytes, source_name);
}

void save_model(const Model& model, const std::filesystem::path& path) {
  const std::string bytes = serialize_model(model);
  if (bytes.size() > kMaxModelBytes) {
    fail("{}: the model's {} bytes exceed the limit of {}; reduce pool or filters", path.string(),
         bytes.size(), kMaxModelBytes);
  }
  write_file(path, bytes);
}

Model load_model(const std::filesystem::path& path) {
  // A long video that is given as the model is refused by its first bytes.
  if (std::error_code unreadable; std::filesystem::is_regular_file(path, unreadable)) {
    std::string start(kArchiveStartBytes, '\0');
    if (std::ifstream(path, std::ios::binary).read(start.data(), kArchiveStartBytes) &&
        !is_archive_start(start)) {
      return parse_model(start, path.string());
    }
  }
  return parse_model(read_file(path, kMaxModelBytes), path.string());
}

}  // namespace spikemotion
