// One spiking layer.
#include "bindings.h"
#include "spikemotion/model/sections.h"
#include "spikemotion/snn/device.h"

namespace spikemotion::python {
namespace {

using Times = Volume<float>;

// Kernel, stride, channels, inhibition, weights and thresholds.
using LayerState = std::tuple<Lengths, Lengths, int, bool, Matrix, std::vector<float>>;

LayerState get_layer_state(const Layer& layer) {
  return {to_lengths(layer.kernel),
          to_lengths(layer.stride),
          layer.channels,
          layer.inhibition,
          layer.weights,
          layer.thresholds};
}

void restore_layer(Layer* self, const LayerState& state) {
  const auto& [kernel, stride, channels, inhibition, weights, thresholds] = state;
  Layer layer{to_extent(kernel), to_extent(stride), channels, inhibition, weights, thresholds};
  validate(layer);
  new (self) Layer(std::move(layer));
}

Layer make_random_layer(int channels, const KeyValues& keys, uint64_t seed) {
  const LayerSettings settings = parse_layer_settings(keys, "SpikingLayer");
  Layer layer{settings.kernel, settings.stride, channels, settings.inhibition};
  Random random(seed);
  randomize(layer, settings.filters, settings.threshold_mean, settings.threshold_deviation, random);
  validate(layer);
  return layer;
}

Task fire_layer(const Layer& layer, Times times) {
  return Task([layer, input = std::move(times)](TaskChannel&) {
    Activity activity;
    return to_spike_times(fire(layer, from_spike_times(input), activity));
  });
}

Task pool_layer(const Layer& layer, Times times, const KeyValues& grid_keys,
                const KeyValues& layer_keys) {
  const Extent cells = parse_encoder_settings(grid_keys, "pool").points.cells;
  const auto target_time =
      static_cast<float>(parse_layer_settings(layer_keys, "pool").stdp.target_time);
  return Task([=, input = std::move(times)](TaskChannel&) {
    Activity activity;
    return fire_and_pool(layer, from_spike_times(input), target_time, cells, activity);
  });
}

Task draw_patches(const Layer& layer, std::vector<Times> clips, size_t count, const KeyValues& keys,
                  uint64_t seed) {
  const PatchChoice choice = parse_layer_settings(keys, "draw_patches").patch_choice;
  return Task([=, inputs = std::move(clips)](TaskChannel& channel) {
    Matrix patches(count, layer.synapses());
    Random random(seed);
    Progress progress(channel.monitor, "drawing patches", inputs.size());
    for (size_t clip = 0; clip < inputs.size(); ++clip, progress.advance()) {
      const Spikes spikes = from_spike_times(inputs[clip]);
      for (size_t row = clip; row < count; row += inputs.size()) {
        draw_patch(spikes, layer.kernel, choice, random, patches.row(row));
      }
    }
    return patches;
  });
}

Task train_layer(const Layer& layer, Matrix patches, const KeyValues& keys,
                 const std::optional<Matrix>& table) {
  LayerSettings settings = parse_layer_settings(keys, "train");
  if (table) settings.stdp.table = std::make_shared<const Matrix>(*table);
  return Task([=, input = std::move(patches)](TaskChannel&) {
    Layer trained = layer;
    TrainingHistory history = train_stdp(trained, input, settings.epochs, settings.stdp);
    return std::tuple(trained, history.thresholds, history.wins);
  });
}

}  // namespace

void bind_layer(nb::module_& module) {
  using nb::arg;
  nb::class_<Layer>(module, "Layer")
      .def("__init__", restore_layer)
      .def("__getstate__", get_layer_state)
      .def("__setstate__", restore_layer)
      .def("fire", fire_layer)
      .def("pool", pool_layer)
      .def("round_weights", round_weights)
      .def("draw_patches", draw_patches)
      .def("train", train_layer, arg("patches"), arg("keys"), arg("table").none());
  module.def("make_random_layer", make_random_layer);
  module.def("get_stdp_grid", [] {
    const auto [time_differences, weights] = get_stdp_grid();
    return std::pair(time_differences, weights);
  });
  module.def("use_device", [](const std::string& name) { use_device(name); });
}

}  // namespace spikemotion::python
