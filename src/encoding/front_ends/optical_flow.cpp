// Farnebäck's flow as a colour image.
#include "spikemotion/encoding/transform.h"
#include "spikemotion/vision/flow.h"

namespace spikemotion {

Transform make_optical_flow_transform() {
  return {.name = "optical-flow",
          .get_output_spec =
              [](const InputSpec&, const Parameters&) {
                return TensorSpec{.channels = 3, .can_mirror = false};
              },
          .apply =
              [](TransformInput& input, const Parameters&) {
                return render_flow_image(compute_farneback_flow(input.get_pixels()));
              }};
}

}  // namespace spikemotion
