// Trained networks, and each stage of their streams on its own.
#include "spikemotion/model/network.h"

#include "bindings.h"
#include "spikemotion/core/indices.h"
#include "spikemotion/model/features.h"

namespace spikemotion::python {
namespace {

using SharedNetwork = Shared<Network>;

// Spike times; cells and their gate; or the features of a fixed encoder.
using EncodedArrays =
    std::variant<Volume<float>, std::pair<Volume<float>, Volume<float>>, std::vector<float>>;

struct StreamHandle {
  SharedNetwork network;
  size_t index;

  const Stream& get_stream() const { return network->streams.at(index); }
  const EncoderSettings& get_encoder() const { return get_stream().settings.encoder; }
};

Task train_network(const Dataset& dataset, const Recipe& recipe, uint64_t seed) {
  return Task([=](TaskChannel& channel) {
    Workspace workspace(dataset, channel.monitor);
    Features features;
    SharedNetwork network(train_extractor(
        workspace, recipe, training_samples(dataset, channel.monitor), seed, features));
    return std::pair(std::move(network), std::move(features.values));
  });
}

Task extract_features(const SharedNetwork& network, const Dataset& dataset) {
  return Task([=](TaskChannel& channel) {
    Workspace workspace(dataset, channel.monitor, /*budget=*/0);
    return extract(workspace, *network, make_indices(dataset.samples.size())).values;
  });
}

// `target` with those settings of `source` that apply after the view.
EncoderSettings copy_response_settings(const EncoderSettings& source, EncoderSettings target) {
  target.front_end = source.front_end;
  target.on_off = source.on_off;
  target.encoder = source.encoder;
  target.cells = source.cells;
  return target;
}

Task read_stream_input(const StreamHandle& handle, const Dataset& dataset) {
  return Task([=](TaskChannel& channel) {
    Workspace workspace(dataset, channel.monitor, /*budget=*/0);
    return Shared(
        *load_sample(workspace, 0, handle.network->recipe.video, {&handle.get_encoder(), 1}));
  });
}

// The view is the output of the default front end. It is empty if a required actor is missing.
Task compute_view(const StreamHandle& handle, const Shared<Recording>& recording) {
  return Task([=](TaskChannel&) {
    const EncoderSettings encoder =
        copy_response_settings({.on_off = {.enabled = false}}, handle.get_encoder());
    EncoderTrace trace;
    encode(*recording, {&encoder, 1}, {&trace, 1});
    return std::move(trace.front_end);
  });
}

Task apply_stream_front_end(const StreamHandle& handle, const Shared<Recording>& recording) {
  return Task([=](TaskChannel&) {
    TransformInput input(*recording);
    return apply_front_end(input, handle.get_encoder().front_end);
  });
}

Task apply_stream_on_off(const StreamHandle& handle, Volume<float> values) {
  return Task([handle, input = std::move(values)](TaskChannel&) {
    const auto& [name, parameters] = handle.get_encoder().front_end;
    const TensorSpec spec =
        find_transform(name).get_output_spec(handle.network->recipe.get_input_spec(), parameters);
    return on_off(input, handle.get_encoder().on_off, spec.is_signed);
  });
}

Task encode_recording(const StreamHandle& handle, const Shared<Recording>& recording,
                      bool is_view) {
  return Task([=](TaskChannel&) -> EncodedArrays {
    const EncoderSettings encoder =
        is_view ? copy_response_settings(handle.get_encoder(), {}) : handle.get_encoder();
    Encoded encoded = std::move(encode(*recording, {&encoder, 1}).front());
    if (const auto* spikes = std::get_if<Spikes>(&encoded.data)) return to_spike_times(*spikes);
    if (const auto* grid = std::get_if<CellGrid>(&encoded.data)) {
      return std::pair(from_bfloat16(grid->cells), grid->gate);
    }
    return std::get<FixedFeatures>(encoded.data).values;
  });
}

// The stream without its first `layer_index` step layers.
Stream drop_layers(Stream stream, size_t layer_index) {
  stream.layers.erase(stream.layers.begin(), stream.layers.begin() + layer_index);
  std::vector<LayerSettings>& settings = stream.settings.layers;
  settings.erase(settings.begin(), settings.begin() + layer_index);
  return stream;
}

Task fire_stream_layer(const StreamHandle& handle, size_t layer_index, Volume<float> times) {
  return Task([=, input = std::move(times)](TaskChannel&) {
    const Stream stream = drop_layers(handle.get_stream(), layer_index);
    Volume<float> output;
    use_layer_input(stream, 0, from_spike_times(input), get_default_device(), [&](auto& spikes) {
      Activity activity;
      output = to_spike_times(fire(stream.layers.front(), spikes, activity));
    });
    return output;
  });
}

// Runs the last layer, whose kernels are fused with the pooling.
Task pool_stream(const StreamHandle& handle, EncodedArrays arrays) {
  return Task([handle, input = std::move(arrays)](TaskChannel&) {
    const Stream& stream = handle.get_stream();
    Encoded encoded;
    if (const auto* times = std::get_if<0>(&input)) encoded.data = from_spike_times(*times);
    if (const auto* cells = std::get_if<1>(&input)) {
      encoded.data = CellGrid{to_bfloat16(cells->first), cells->second};
    }
    if (const auto* values = std::get_if<2>(&input)) encoded.data = FixedFeatures{*values};
    return run_stream(drop_layers(stream, std::max<size_t>(stream.layers.size(), 1) - 1), encoded)
        .features;
  });
}

// Of the input of the last layer or, with no layer, of the pooling.
int count_pool_channels(const StreamHandle& handle) {
  const std::vector<Layer>& layers = handle.get_stream().layers;
  if (!layers.empty()) return layers.back().channels;
  return count_encoded_channels(handle.get_encoder(), handle.network->recipe.get_input_spec());
}

}  // namespace

void bind_network(nb::module_& module) {
  nb::class_<StreamHandle>(module, "Stream")
      .def("get_input_type",
           [](const StreamHandle& self) {
             return std::string(get_input_type_name(self.get_encoder().get_input_type()));
           })
      .def("count_features",
           [](const StreamHandle& self) { return self.get_stream().count_features(); })
      .def("count_fixed_features",
           [](const StreamHandle& self) { return count_fixed_features(self.get_encoder()); })
      .def("count_pool_channels", count_pool_channels)
      .def("get_layers", [](const StreamHandle& self) { return self.get_stream().layers; })
      .def("get_ramp_layer",
           [](const StreamHandle& self) {
             return self.get_stream().ramp_layer.transform([](const RampLayer& layer) {
               return std::tuple(to_lengths(layer.kernel), layer.weights, layer.whitening,
                                 layer.input_mean, layer.thresholds);
             });
           })
      .def("read", read_stream_input)
      .def("compute_view", compute_view)
      .def("apply_front_end", apply_stream_front_end)
      .def("apply_on_off", apply_stream_on_off)
      .def("encode", encode_recording)
      .def("fire", fire_stream_layer)
      .def("pool", pool_stream)
      .def("normalize", [](const StreamHandle& self, std::vector<float> features) {
        normalize_features(self.get_stream(), features);
        return features;
      });

  nb::class_<SharedNetwork>(module, "Network")
      .def("get_recipe", [](const SharedNetwork& self) { return self->recipe; })
      .def("get_stream",
           [](const SharedNetwork& self, size_t index) { return StreamHandle{self, index}; })
      .def("transform", extract_features)
      .def("__getstate__",
           [](const SharedNetwork& self) {
             const std::string bytes = serialize_network(*self);
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("__setstate__", [](SharedNetwork* self, const nb::bytes& bytes) {
        new (self) SharedNetwork(parse_network({bytes.c_str(), bytes.size()}, "pickle"));
      });
  module.def("train_network", train_network);
}

}  // namespace spikemotion::python
