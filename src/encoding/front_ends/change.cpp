// The signed difference of consecutive frames.
#include "spikemotion/encoding/transform.h"
#include "spikemotion/vision/dense_flow.h"
#include "spikemotion/vision/motion.h"

namespace spikemotion {

Transform make_change_transform() {
  return {.name = "change",
          .get_output_spec =
              [](const InputSpec& input, const Parameters&) {
                return TensorSpec{.channels = input.channels, .is_signed = true};
              },
          .apply = [](TransformInput& input,
                      const Parameters&) { return compute_frame_change(input.get_pixels()); }};
}

Transform make_grey_change_transform() {
  static constexpr ParameterSpec kCompensate{
      "compensate",
      0,
      0,
      1,
      true,
      "Grey change and what derives from it: 1 undoes the camera's motion first, by dense flow."};
  return {.name = "grey-change",
          .parameters = {kCompensate},
          .get_output_spec = [](const InputSpec&,
                                const Parameters&) { return TensorSpec{.is_signed = true}; },
          .apply =
              [](TransformInput& input, const Parameters& parameters) {
                const Volume<uint8_t>& grey = input.get_grey_pixels();
                if (parameters.get(kCompensate) == 0) return compute_frame_change(grey);
                return compute_compensated_change(grey, input.apply_cached("raw-flow", {}));
              }};
}

}  // namespace spikemotion
