// The absolute difference of consecutive frames.
#include <cmath>

#include "spikemotion/encoding/transform.h"
#include "spikemotion/vision/motion.h"

namespace spikemotion {

Transform make_frame_subtraction_transform() {
  return {
      .name = "frame-subtraction",
      .get_output_spec = [](const InputSpec& input,
                            const Parameters&) { return TensorSpec{.channels = input.channels}; },
      .apply =
          [](TransformInput& input, const Parameters&) {
            Volume<float> change = compute_frame_change(input.get_pixels());
            for (float& value : change.values) value = std::abs(value);
            return change;
          }};
}

}  // namespace spikemotion
