// Reichardt detectors on change events.
#include "spikemotion/encoding/transform.h"
#include "spikemotion/vision/motion.h"

namespace spikemotion {

Transform make_coincidences_transform() {
  return {.name = "coincidences",
          .get_output_spec =
              [](const InputSpec&, const Parameters&) {
                return TensorSpec{.channels = 2, .is_signed = true, .negated_channel = 0};
              },
          .apply = [](TransformInput& input,
                      const Parameters&) { return detect_coincidences(input.get_grey_pixels()); }};
}

}  // namespace spikemotion
