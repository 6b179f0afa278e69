#include "spikemotion/experiment/inspection.h"

#include "spikemotion/core/overloaded.h"

namespace spikemotion {
namespace {

Activity count_input_activity(const Encoded& encoded) {
  return std::visit(
      Overloaded{
          [](const Spikes& spikes) { return Activity{spikes.shape.size(), spikes.events.size()}; },
          [](const FixedFeatures& fixed) { return fixed.activity; },
          [](const CellGrid& grid) {
            const std::vector<uint16_t>& cells = grid.cells.values;
            return Activity{cells.size(), cells.size() - std::ranges::count(cells, 0)};
          }},
      encoded.data);
}

}  // namespace

Inspection inspect(const Model& model, const Sample& sample, const Monitor& monitor) {
  const Network& network = model.network;
  const std::vector<EncoderSettings> encoders(
      std::from_range, std::views::transform(network.recipe.streams, &StreamSettings::encoder));
  Workspace workspace({sample.path.string(), {sample}}, Monitor{.on_warning = monitor.on_warning});
  workspace.recordings.enable();
  Inspection inspection{sample.path.string(),
                        *load_sample(workspace, 0, network.recipe.video, encoders),
                        {},
                        predict(model, workspace, make_indices(1)).front()};
  std::vector<EncoderTrace> traces(encoders.size());
  std::vector<Encoded> encodings = encode(inspection.recording, encoders, traces);
  for (auto [stream, trace, encoded] : std::views::zip(network.streams, traces, encodings)) {
    std::vector<Spikes> outputs;
    const StreamOutput output = run_stream(stream, encoded, {.layer_outputs = &outputs});
    const Activity input = count_input_activity(encoded);
    StreamTrace& result = inspection.streams.emplace_back(std::move(trace), std::move(encoded));
    result.input = input;
    for (auto [spikes, statistics] : std::views::zip(outputs, output.statistics)) {
      result.layers.push_back({std::move(spikes), statistics.activity});
    }
  }
  return inspection;
}

}  // namespace spikemotion
