// Datasets, and reading their samples.
#include "bindings.h"
#include "spikemotion/events/reader.h"
#include "spikemotion/model/sections.h"
#include "spikemotion/pose/reader.h"

namespace spikemotion::python {
namespace {

// Path, first and last frame, start and end time, crop, and input rate.
using SourceTuple = std::tuple<fs::path, int, int, double, double, RegionTuple, double>;
// Source, label, subject, split and group.
using SampleTuple = std::tuple<SourceTuple, std::string, std::string, int, std::string>;

Sample unpack_source(const SourceTuple& source) {
  const auto& [path, first, last, start, end, crop, input_rate] = source;
  return {.path = path,
          .range = {first, last},
          .times = {start, end},
          .crop = unpack_region(crop),
          .input_rate = input_rate};
}

SourceTuple pack_source(const Sample& sample) {
  const RegionTuple crop = sample.crop.transform([](const Region& region) {
    return std::array{region.x, region.y, region.width, region.height};
  });
  return {sample.path, sample.range.first, sample.range.last, sample.times.start, sample.times.end,
          crop,        sample.input_rate};
}

SampleTuple pack_sample(const Sample& sample) {
  return {pack_source(sample), sample.label, sample.subject, std::to_underlying(sample.split),
          sample.group};
}

void add_sample(Dataset& dataset, const SampleTuple& packed,
                const std::optional<Shared<Recording>>& recording) {
  const auto& [source, label, subject, split, group] = packed;
  Sample& sample = dataset.samples.emplace_back(unpack_source(source));
  sample.label = label;
  sample.subject = subject;
  sample.split = static_cast<Split>(split);
  sample.group = group;
  if (recording) sample.recording = recording->value;
}

void construct_dataset(Dataset* self, const fs::path& name,
                       const std::optional<std::string>& protocol, bool is_annotated,
                       bool is_partly_annotated,
                       const std::vector<SourceTuple>& ambiguous_intervals) {
  new (self) Dataset{name.string(),
                     {},
                     protocol.transform(parse_protocol),
                     is_annotated,
                     is_partly_annotated,
                     map_vector(ambiguous_intervals, unpack_source)};
}

Task read_samples(const fs::path& path, const std::optional<std::string>& layout) {
  return Task([path, known = layout.transform(parse_known_dataset)](TaskChannel& channel) {
    const auto [dataset, coverage] = known ? read_known_dataset(*known, path, channel.monitor)
                                           : KnownCopy{read_dataset(path, channel.monitor)};
    return std::tuple(map_vector(dataset.samples, pack_sample),
                      dataset.protocol.transform([](Protocol protocol) {
                        return std::string(get_protocol_name(protocol));
                      }),
                      coverage, dataset.is_annotated, dataset.is_partly_annotated,
                      map_vector(dataset.ambiguous_intervals, pack_source));
  });
}

// `read` takes a path, ReadOptions and a Monitor.
template <class Read>
Task read_source(const SourceTuple& source, Read read) {
  return Task([read, sample = unpack_source(source)](TaskChannel& channel) {
    return Shared<Recording>(read(sample.path, sample.get_read_options(), channel.monitor));
  });
}

}  // namespace

std::optional<Region> unpack_region(const RegionTuple& region) {
  return region.transform([](const auto& sides) { return std::make_from_tuple<Region>(sides); });
}

void bind_dataset(nb::module_& module) {
  using nb::arg;
  nb::class_<Dataset>(module, "Dataset")
      .def("__init__", construct_dataset, arg("name"), arg("protocol").none(), arg("is_annotated"),
           arg("is_partly_annotated"), arg("ambiguous_intervals"))
      .def("add_sample", add_sample, arg("sample"), arg("recording").none());
  module.def("read_samples", read_samples, arg("path"), arg("layout").none());
  module.def("read_video", [](const SourceTuple& source, const KeyValues& keys) {
    return read_source(
        source, [sampling = parse_video_settings(keys, "read_video")](
                    const fs::path& path, const ReadOptions& options, const Monitor& monitor) {
          return read_clip(path, sampling, options, monitor);
        });
  });
  module.def("read_events",
             [](const SourceTuple& source) { return read_source(source, read_events); });
  module.def("read_pose", [](const SourceTuple& source) { return read_source(source, read_pose); });
}

}  // namespace spikemotion::python
