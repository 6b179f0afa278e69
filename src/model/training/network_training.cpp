#include "training/network_training.h"

#include <algorithm>
#include <expected>

#include "network/normalization.h"
#include "recipes/keys.h"
#include "spikemotion/core/parallel.h"
#include "spikemotion/core/text.h"
#include "spikemotion/model/adaptation.h"
#include "training/layer_training.h"

namespace spikemotion {
namespace {

std::expected<void, std::string> check_layer(const Stream& stream, size_t index,
                                             const LayerStatistics& statistics, size_t clip_count) {
  const LayerSettings& settings = stream.settings.layers[index];
  const double cutoff = stream.settings.encoder.on_off.cutoff;
  if (statistics.input_spikes == 0) {
    return std::unexpected(
        std::format("it received 0 spikes on {} clips; reduce cutoff ({}), or choose a front_end "
                    "that responds to these clips",
                    clip_count, cutoff));
  }
  if (!std::ranges::contains(statistics.responded, true)) {
    return std::unexpected(std::format(
        "it emitted 0 spikes on {} clips; reduce threshold_mean ({}), min_threshold ({}) or cutoff "
        "({})",
        clip_count, settings.threshold_mean, settings.stdp.min_threshold, cutoff));
  }
  if (settings.epochs > 0 && std::ranges::max(stream.histories[index].wins.values) == 0) {
    return std::unexpected(std::format(
        "it emitted 0 spikes in training; set patch_choice=activity or reduce threshold_mean ({})",
        settings.threshold_mean));
  }
  return {};
}

// The messages have no counts, so that many folds give one warning.
void warn_of_weak_layer(const Stream& stream, size_t index, const LayerStatistics& statistics,
                        const std::string& error_context, const Monitor& monitor) {
  if (stream.ramp_layer) return;
  const auto is_majority = [&](auto count) {
    return 2 * count >= std::ssize(statistics.responded);
  };
  if (is_majority(std::ranges::count(statistics.responded, false))) {
    monitor.warn(error_context +
                 ": half or more of its filters are dead: they never fire on the training clips; "
                 "reduce filters or threshold_mean, or increase threshold_rate or epochs");
  }
  const LayerSettings& settings = stream.settings.layers[index];
  const auto is_at_floor = [&](float value) { return value < 1.05 * settings.stdp.min_threshold; };
  if (index > 0 && settings.epochs > 0 &&
      is_majority(std::ranges::count_if(stream.layers[index].thresholds, is_at_floor))) {
    monitor.warn(std::format(
        "{}: half or more of its thresholds sank to min_threshold ({}), so its filters learn "
        "little; its input arrives after its target_time ({}): increase that",
        error_context, settings.stdp.min_threshold, settings.stdp.target_time));
  }
}

bool has_distinct_rows(const FeatureTable& features) {
  std::vector<float> first(features.count_columns());
  std::vector<float> row(first.size());
  features.read_row(0, 0, first);
  return std::ranges::any_of(std::views::iota(size_t{1}, features.count_rows()), [&](size_t i) {
    features.read_row(i, 0, row);
    return row != first;
  });
}

// Judges the layers by what they did on their training clips, naming the setting to change.
void check_health(const NetworkTraining& training, const Monitor& monitor) {
  const Recipe& recipe = training.network.recipe;
  std::vector<std::string> silent_streams;
  for (const auto& [stream, layers] :
       std::views::zip(training.network.streams, training.summary.statistics)) {
    const std::string& name = stream.settings.name;
    for (size_t i = 0; i < stream.settings.layers.size(); ++i) {
      const std::string error_context = std::format("stream {}, layer {}", name, i + 1);
      const auto status = check_layer(stream, i, layers[i], training.summary.seconds.size());
      if (status) {
        warn_of_weak_layer(stream, i, layers[i], error_context, monitor);
        continue;
      }
      if (stream.settings.encoder.require_actor) break;
      const std::string message = std::format("{}: {}", error_context, status.error());
      if (!recipe.readout.choose) throw SilentStream(name, message);
      // The other streams suffice, as when still images have no motion.
      if (layers[i].input_spikes > 0) monitor.warn(message);
      if (layers[i].input_spikes == 0) silent_streams.push_back(name);
      break;
    }
  }
  if (training.features.count_rows() > 1 && !has_distinct_rows(training.features)) {
    fail(
        "recipe {}: every training clip gives the same features; check the clips, or reduce cutoff",
        recipe.name);
  }
  if (!silent_streams.empty()) {
    monitor.warn(
        "these streams find nothing above their cutoff in any training clip, and are left out: " +
        join(silent_streams, ", "));
  }
}

}  // namespace

NetworkTraining train_network(Workspace& workspace, const Recipe& recipe,
                              std::span<const size_t> samples, uint64_t seed, bool mirrors) {
  validate(recipe);
  if (samples.empty()) fail("{}: there is no clip to train on", workspace.dataset().name);
  Network untrained = make_network(adapt_recipe(workspace, recipe, samples));
  const size_t feature_count = untrained.count_features();
  NetworkTraining training{
      std::move(untrained), {}, {samples.size() * (mirrors ? 2 : 1), feature_count}};
  auto& [network, summary, features] = training;
  if (workspace.trained_streams.is_enabled()) {
    network.cache_key = std::format("{}{}{} {} {}", format_keys(recipe.video),
                                    format_input(recipe.get_input_spec()),
                                    recipe.readout.mirror == Mirror::kNever, seed, samples);
  }
  train_layers(workspace, network, samples, seed);
  summary = extract_rows(
      workspace, network, samples, {.mirrors = mirrors},
      [&](size_t row, std::span<const float> values, double) { features.write_row(row, values); });
  check_health(training, workspace.monitor());

  parallel_for(network.streams.size(),
               [&](size_t s) { fit_normalization(network.streams[s], features); });
  parallel_for(features.count_rows(), [&](size_t i) {
    std::vector<float> row(feature_count);
    features.read_row(i, 0, row);
    for (const Stream& stream : network.streams) {
      normalize_features(stream,
                         std::span(row).subspan(stream.blocks[0].begin, stream.count_features()));
    }
    features.write_row(i, row);
  });
  return training;
}

Network train_extractor(Workspace& workspace, const Recipe& recipe, std::span<const size_t> samples,
                        uint64_t seed, Features& features, bool mirrors) {
  validate(recipe);
  const Recipe adapted = adapt_recipe(workspace, recipe, samples);
  check_feature_memory(workspace.dataset(), samples.size() * (mirrors ? 2 : 1),
                       make_network(adapted).count_features());
  Network network;
  run_with_read_errors(workspace, recipe, samples, [&] {
    NetworkTraining training = train_network(workspace, adapted, samples, seed, mirrors);
    features = {std::move(training.summary), view_table(training.features).read_all()};
    network = std::move(training.network);
  });
  return network;
}

}  // namespace spikemotion
