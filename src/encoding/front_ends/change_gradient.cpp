// The spatial gradient of the blurred difference of consecutive frames.
#include "spikemotion/encoding/transform.h"
#include "spikemotion/vision/dense_flow.h"

namespace spikemotion {

Transform make_change_gradient_transform() {
  return {
      .name = "change-gradient",
      .get_output_spec =
          [](const InputSpec&, const Parameters&) {
            return TensorSpec{.channels = 2, .is_signed = true, .negated_channel = 0};
          },
      .apply =
          [](TransformInput& input, const Parameters& parameters) {
            return compute_gradient(blur_frames(input.apply_cached("grey-change", parameters), 1));
          }};
}

}  // namespace spikemotion
