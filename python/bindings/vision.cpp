// The stages from a recording to spikes, each on its own.
#include "bindings.h"
#include "spikemotion/model/sections.h"
#include "spikemotion/vision/segmentation.h"

namespace spikemotion::python {
namespace {

using Pixels = Volume<uint8_t>;

Task run_front_end(const Shared<Recording>& recording, const KeyValues& keys) {
  return Task([recording, settings = parse_encoder_settings(keys, "front_end")](TaskChannel&) {
    TransformInput input(*recording);
    return apply_front_end(input, settings.front_end);
  });
}

Task run_on_off(Volume<float> frames, const KeyValues& keys, bool is_signed) {
  const OnOffSettings settings = parse_encoder_settings(keys, "on_off").on_off;
  return Task(
      [=, input = std::move(frames)](TaskChannel&) { return on_off(input, settings, is_signed); });
}

Task run_direction_cells(Volume<float> vectors, int size) {
  return Task([size, input = std::move(vectors)](TaskChannel&) {
    return sum_direction_cells(input, size);
  });
}

Task run_latency_code(Volume<float> responses) {
  return Task(
      [input = std::move(responses)](TaskChannel&) { return to_spike_times(latency_code(input)); });
}

Task run_segment(Pixels pixels, std::optional<std::array<float, 3>> weights, int iterations) {
  return Task([=, frames = std::move(pixels)](TaskChannel&) {
    Segmentation result = segment(frames,
                                  weights ? std::make_from_tuple<SegmentationWeights>(*weights)
                                          : estimate_segmentation_weights(frames),
                                  iterations);
    Pixels masks = result.masks();
    return std::tuple(std::move(masks), std::move(result.background), std::move(result.stillness));
  });
}

Task run_track(Pixels pixels, double rate, const KeyValues& keys) {
  const int size = parse_encoder_settings(keys, "track").size;
  return Task([size, clip = Clip{std::move(pixels), rate}](TaskChannel&) {
    const Track track = track_actor(clip);
    const auto boxes = map_vector(track.boxes, [](const Box& box) {
      return std::array{box.left, box.top, box.width, box.height};
    });
    return std::tuple(track.found, boxes, crop(clip, track, size).pixels, crop_masks(track, size));
  });
}

Task run_find_spikes(Pixels pixels, const std::optional<Pixels>& masks, const KeyValues& keys) {
  PointSettings settings = parse_encoder_settings(keys, "spike_points").points;
  settings.remove_background = masks.has_value();
  return Task([=, frames = std::move(pixels)](TaskChannel&) {
    const SpikeSequence sequence = find_spikes(frames, masks.value_or(Pixels()), settings);
    return map_vector(sequence.spikes, [](const SpikePoint& point) {
      return std::tuple<int, int, int, int, int, float>(point.frame, point.y, point.x, point.scale,
                                                        point.profile, point.coefficient);
    });
  });
}

}  // namespace

void bind_vision(nb::module_& module) {
  using nb::arg;
  module.def("front_end", run_front_end);
  module.def("on_off", run_on_off);
  module.def("direction_cells", run_direction_cells);
  module.def("latency_code", run_latency_code);
  module.def("segment", run_segment, arg("frames"), arg("weights").none(), arg("iterations"));
  module.def("track", run_track);
  module.def("spike_points", run_find_spikes, arg("frames"), arg("masks").none(), arg("keys"));
}

}  // namespace spikemotion::python
