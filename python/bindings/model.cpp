// Training, prediction and inspection.
#include "bindings.h"
#include "spikemotion/core/indices.h"
#include "spikemotion/core/overloaded.h"
#include "spikemotion/core/parallel.h"
#include "spikemotion/report/experiments.h"
#include "spikemotion/report/pages.h"

namespace spikemotion::python {
namespace {

using SharedModel = Shared<Model>;

Task train_model(const Dataset& dataset, const Recipe& recipe, uint64_t seed) {
  return Task([=](TaskChannel& channel) {
    Workspace workspace(dataset, channel.monitor);
    return SharedModel((dataset.is_annotated ? train_timeline : train)(
        workspace, recipe, training_samples(dataset, channel.monitor), seed));
  });
}

std::vector<Prediction> predict_dataset(const Model& model, const Dataset& dataset,
                                        const Monitor& monitor) {
  Workspace workspace(dataset, monitor, /*budget=*/0);
  return predict(model, workspace, make_indices(dataset.samples.size()));
}

Task predict_samples(const SharedModel& model, const Dataset& dataset) {
  return Task([=](TaskChannel& channel) {
    return map_vector(predict_dataset(*model, dataset, channel.monitor), [](const Prediction& row) {
      return std::tuple(row.label, row.scores, row.novelty, row.unknown);
    });
  });
}

// On the clock of Sample::times.
TimeRange measure_interval(const Sample& sample, const Monitor& monitor) {
  const Recording recording = load_recording(sample, {.size = 16, .fast = true}, monitor);
  const double start = std::visit(
      Overloaded{[](const EventStream& stream) { return (stream.start - stream.origin) / 1e6; },
                 [](const ResponseSequence&) { return 0.0; },
                 [](const auto& frames) { return frames.times.empty() ? 0 : frames.times[0]; }},
      recording);
  return {start, start + get_duration(recording)};
}

// For each fraction, how many of `samples` get their label from that fraction of their duration.
Task count_correct_prefixes(const SharedModel& model, const Dataset& dataset,
                            const Indices& samples, const std::vector<double>& fractions) {
  Dataset tested{dataset.name,
                 map_vector(samples, [&](size_t i) { return dataset.samples.at(i); })};
  return Task([model, fractions, full = std::move(tested)](TaskChannel& channel) {
    std::vector<TimeRange> intervals(full.samples.size());
    parallel_for(intervals.size(), [&](size_t i) {
      intervals[i] = measure_interval(full.samples[i], channel.monitor);
    });
    return map_vector(fractions, [&](double fraction) {
      Dataset prefixes = full;
      for (auto [sample, interval] : std::views::zip(prefixes.samples, intervals)) {
        if (fraction < 1) sample.times.end = std::lerp(interval.start, interval.end, fraction);
      }
      size_t correct_count = 0;
      for (const auto [prediction, sample] :
           std::views::zip(predict_dataset(*model, prefixes, channel.monitor), full.samples)) {
        if (model->classes[prediction.label] == sample.label) ++correct_count;
      }
      return correct_count;
    });
  });
}

// Text, JSON and HTML, of the model alone or of its stages on the dataset's one sample.
Task inspect_model(const SharedModel& model, const Dataset& dataset) {
  return Task([=](TaskChannel& channel) {
    if (dataset.samples.empty()) {
      return std::tuple(format_inspection_text(*model), format_inspection_json(*model),
                        format_model_page(*model));
    }
    const Inspection inspection = inspect(*model, dataset.samples.front(), channel.monitor);
    return std::tuple(format_inspection_text(*model, &inspection),
                      format_inspection_json(*model, &inspection),
                      format_inspection_page(*model, inspection));
  });
}

}  // namespace

void bind_model(nb::module_& module) {
  nb::class_<SharedModel> model_class(module, "Model");
  model_class.def("get_classes", [](const SharedModel& self) { return self->classes; })
      .def("get_recipe", [](const SharedModel& self) { return self->network.recipe; })
      .def("get_seed", [](const SharedModel& self) { return self->seed; })
      .def("get_network", [](const SharedModel& self) { return Shared(self->network); })
      .def("predict", predict_samples)
      .def("count_correct_prefixes", count_correct_prefixes)
      .def("inspect", inspect_model)
      .def("save",
           [](const SharedModel& self, const fs::path& path) {
             return Task([=](TaskChannel&) {
               save_model(*self, path);
               return std::monostate();
             });
           })
      .def("__getstate__",
           [](const SharedModel& self) {
             const std::string bytes = serialize_model(*self);
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("__setstate__", [](SharedModel* self, const nb::bytes& bytes) {
        new (self) SharedModel(parse_model({bytes.c_str(), bytes.size()}, "pickle"));
      });
  bind_timeline(module, model_class);
  module.def("train", train_model);
  module.def("load_model", [](const fs::path& path) {
    return Task([=](TaskChannel&) { return SharedModel(load_model(path)); });
  });
}

}  // namespace spikemotion::python
