// The spatial gradient of the grey frames.
#include "spikemotion/encoding/transform.h"
#include "spikemotion/vision/dense_flow.h"

namespace spikemotion {

Transform make_gradient_transform() {
  return {.name = "gradient",
          .get_output_spec =
              [](const InputSpec&, const Parameters&) {
                return TensorSpec{.channels = 2, .is_signed = true, .negated_channel = 0};
              },
          .apply = [](TransformInput& input,
                      const Parameters&) { return compute_gradient(input.get_grey_pixels()); }};
}

}  // namespace spikemotion
