// Dense flow: raw, in pixels a frame; and less the camera's motion, as 50 x pixels a frame.
#include "spikemotion/vision/dense_flow.h"

#include "spikemotion/encoding/transform.h"

namespace spikemotion {
namespace {

TensorSpec get_flow_spec(const InputSpec& /*input*/, const Parameters& /*parameters*/) {
  return {.channels = 2, .is_signed = true, .negated_channel = 0};
}

}  // namespace

Transform make_raw_flow_transform() {
  return {.name = "raw-flow",
          .get_output_spec = get_flow_spec,
          .apply = [](TransformInput& input, const Parameters&) {
            return compute_dense_flow(input.get_grey_pixels());
          }};
}

Transform make_dense_flow_transform() {
  return {.name = "dense-flow",
          .get_output_spec = get_flow_spec,
          .apply = [](TransformInput& input, const Parameters&) {
            Volume<float> flow = subtract_camera_motion(input.apply_cached("raw-flow", {}));
            for (float& value : flow.values) value *= 50;
            return flow;
          }};
}

}  // namespace spikemotion
