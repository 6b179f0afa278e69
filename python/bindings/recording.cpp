// Recordings in memory, to and from arrays.
#include <cstring>

#include "bindings.h"
#include "spikemotion/core/overloaded.h"

namespace spikemotion::python {
namespace {

using SharedRecording = Shared<Recording>;
using Names = std::vector<std::string>;

// Events cross as bytes, which _recordings.py views with this layout.
static_assert(sizeof(Event) == 16 && offsetof(Event, x) == 8 && offsetof(Event, y) == 10 &&
              offsetof(Event, p) == 12);

SharedRecording make_events(const nb::ndarray<const uint8_t, nb::c_contig, nb::device::cpu>& bytes,
                            int width, int height, const std::string& name) {
  std::vector<Event> events(bytes.size() / sizeof(Event));
  std::ranges::copy_n(bytes.data(), events.size() * sizeof(Event),
                      reinterpret_cast<uint8_t*>(events.data()));
  return SharedRecording(make_event_stream(std::move(events), width, height, name));
}

SharedRecording make_pose(Volume<float> joints, double rate, Names points, Names individuals,
                          std::vector<double> times, const std::string& name) {
  PoseSequence pose = make_pose_sequence(std::move(joints), rate, name);
  pose.point_names = std::move(points);
  if (!individuals.empty()) pose.individual_names = std::move(individuals);
  pose.has_timestamps = !times.empty();
  if (pose.has_timestamps) pose.times = std::move(times);
  return SharedRecording(std::move(pose));
}

nb::tuple get_members(const SharedRecording& recording) {
  return std::visit(
      Overloaded{[](const Clip& clip) { return nb::make_tuple(clip.pixels, clip.rate); },
                 [](const EventStream& stream) {
                   return nb::make_tuple(
                       nb::bytes(stream.events.data(), stream.events.size() * sizeof(Event)),
                       stream.width, stream.height, stream.has_stated_size);
                 },
                 [](const PoseSequence& pose) {
                   return nb::make_tuple(pose.joints, pose.rate, pose.point_names,
                                         pose.individual_names, pose.times);
                 },
                 [](const ResponseSequence& own) {
                   return nb::make_tuple(own.values, own.rate, own.is_spike_times);
                 }},
      *recording);
}

}  // namespace

void bind_recording(nb::module_& module) {
  nb::class_<SharedRecording>(module, "Recording")
      .def("get_input_type",
           [](const SharedRecording& self) {
             return std::string(get_input_type_name(get_input_type(*self)));
           })
      .def("get_members", get_members);
  module.def("make_clip", [](Volume<uint8_t> pixels, double rate) {
    return SharedRecording(Clip{std::move(pixels), rate});
  });
  module.def("make_events", make_events);
  module.def("make_pose", make_pose);
  module.def("make_responses", [](Volume<float> values, double rate, bool is_spike_times) {
    return SharedRecording(ResponseSequence{std::move(values), rate, is_spike_times});
  });
  module.attr("default_clip_rate") = Clip().rate;
  module.attr("default_pose_rate") = kDefaultPoseRate;
}

}  // namespace spikemotion::python
