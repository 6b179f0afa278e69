// Lucas-Kanade flow.
#include "spikemotion/encoding/transform.h"
#include "spikemotion/vision/motion.h"

namespace spikemotion {

Transform make_local_flow_transform() {
  return {.name = "local-flow",
          .get_output_spec =
              [](const InputSpec&, const Parameters&) {
                return TensorSpec{.channels = 2, .is_signed = true, .negated_channel = 0};
              },
          .apply = [](TransformInput& input,
                      const Parameters&) { return compute_local_flow(input.get_grey_pixels()); }};
}

}  // namespace spikemotion
