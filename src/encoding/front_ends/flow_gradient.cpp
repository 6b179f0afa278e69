// Motion boundaries: the spatial gradients of the two parts of the dense flow.
#include "spikemotion/encoding/transform.h"
#include "spikemotion/vision/dense_flow.h"

namespace spikemotion {

Transform make_flow_x_gradient_transform() {
  return {.name = "flow-x-gradient",
          .get_output_spec =
              [](const InputSpec&, const Parameters&) {
                return TensorSpec{.channels = 2, .is_signed = true, .negated_channel = 1};
              },
          .apply =
              [](TransformInput& input, const Parameters& parameters) {
                return compute_gradient(input.apply_cached("dense-flow", parameters), 0);
              }};
}

Transform make_flow_y_gradient_transform() {
  return {.name = "flow-y-gradient",
          .get_output_spec =
              [](const InputSpec&, const Parameters&) {
                return TensorSpec{.channels = 2, .is_signed = true, .negated_channel = 0};
              },
          .apply =
              [](TransformInput& input, const Parameters& parameters) {
                return compute_gradient(input.apply_cached("dense-flow", parameters), 1);
              }};
}

}  // namespace spikemotion
