#include "spikemotion/model/features.h"

#include <algorithm>

#include "data/error_context.h"
#include "recipes/keys.h"
#include "spikemotion/core/parallel.h"

namespace spikemotion {
namespace {

using StreamOutputs = std::vector<std::shared_ptr<const StreamOutput>>;

// A stream that is not requested has no output. `keys` is empty if outputs are not cached.
StreamOutputs run_streams(Workspace& workspace, const Network& network,
                          const std::vector<std::string>& keys, size_t sample,
                          const ExtractOptions& options) {
  StreamOutputs outputs(network.streams.size());
  std::vector<size_t> missing;
  std::vector<EncoderSettings> encoders;
  for (size_t s = 0; s < outputs.size(); ++s) {
    if (!options.streams.empty() && !options.streams[s]) continue;
    if (!keys.empty()) outputs[s] = workspace.stream_outputs.find(keys[s], sample);
    if (outputs[s]) continue;
    missing.push_back(s);
    encoders.push_back(network.streams[s].settings.encoder);
  }
  const auto encoded =
      encode_sample(workspace, sample, network.recipe.video, encoders, CacheUse::kRead);
  parallel_for(missing.size(), [&](size_t i) {
    const size_t s = missing[i];
    const auto output = outputs[s] =
        std::make_shared<StreamOutput>(run_for_sample(workspace.dataset().samples[sample], [&] {
          return run_stream(network.streams[s], *encoded[i],
                            {workspace.context().device, options.mirrors});
        }));
    if (keys.empty()) return;
    const size_t value_count = output->features.size() + output->mirror_features.size();
    workspace.stream_outputs.insert(keys[s], sample, output, value_count * sizeof(float));
  });
  return outputs;
}

}  // namespace

ExtractionSummary extract_rows(Workspace& workspace, const Network& network,
                               std::span<const size_t> samples, const ExtractOptions& options,
                               const RowCallback& callback) {
  ExtractionSummary summary{.seconds = std::vector<double>(samples.size())};
  std::vector<std::string> keys;
  for (const Stream& stream : network.streams) {
    summary.statistics.emplace_back(
        stream.settings.encoder.is_fixed() ? 1 : stream.settings.layers.size());
    if (network.cache_key.empty()) continue;
    keys.push_back(std::format("{} {} {}\n{}", options.mirrors, stream.blocks.size(),
                               network.cache_key, format_stream(stream.settings)));
  }

  std::mutex mutex;
  Progress progress(workspace.monitor(), "extracting features", samples.size());
  const auto extract_sample = [&](size_t i) {
    const StreamOutputs outputs = run_streams(workspace, network, keys, samples[i], options);
    for (size_t s = 0; s < outputs.size(); ++s) {
      if (!outputs[s]) continue;
      summary.seconds[i] = outputs[s]->seconds;
      const std::lock_guard lock(mutex);
      for (auto [total, layer] : std::views::zip(summary.statistics[s], outputs[s]->statistics)) {
        total += layer;
      }
    }
    std::vector<float> row(network.count_features());
    for (size_t image = 0; image < (options.mirrors ? 2 : 1); ++image) {
      for (const auto& [stream, output] : std::views::zip(network.streams, outputs)) {
        if (!output) continue;
        const auto columns =
            std::span(row).subspan(stream.blocks[0].begin, stream.count_features());
        std::ranges::copy(image == 0 ? output->features : output->mirror_features, columns.begin());
        normalize_features(stream, columns);
      }
      callback(image * samples.size() + i, row, summary.seconds[i]);
    }
    progress.advance();
  };
  workspace.context().run([&] { parallel_for(samples.size(), extract_sample); });
  return summary;
}

Features extract(Workspace& workspace, const Network& network, std::span<const size_t> samples,
                 const ExtractOptions& options) {
  const size_t row_count = samples.size() * (options.mirrors ? 2 : 1);
  check_feature_memory(workspace.dataset(), row_count, network.count_features());
  Matrix values(row_count, network.count_features());
  ExtractionSummary summary;
  run_with_read_errors(workspace, network.recipe, samples, [&] {
    summary = extract_rows(workspace, network, samples, options,
                           [&](size_t row, std::span<const float> features, double) {
                             std::ranges::copy(features, values.row(row).begin());
                           });
  });
  return {std::move(summary), std::move(values)};
}

void check_feature_memory(const Dataset& dataset, size_t row_count, size_t feature_count) {
  constexpr size_t kMaxValues = size_t{1} << 31;
  if (row_count * feature_count <= kMaxValues) return;
  fail(
      "{}: {} clips of {} features exceed the limit of {} values in memory; reduce pool or filters",
      dataset.name, row_count, feature_count, kMaxValues);
}

}  // namespace spikemotion
