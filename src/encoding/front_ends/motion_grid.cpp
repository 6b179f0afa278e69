// One image of the left, right, up and down parts of every flow frame.
#include "spikemotion/encoding/transform.h"
#include "spikemotion/vision/flow.h"

namespace spikemotion {

Transform make_motion_grid_transform() {
  static constexpr ParameterSpec kColumns{
      "grid_columns", 3, 1, 64, true, "Motion grid: flow frames in each row."};
  static constexpr ParameterSpec kScale{
      "grid_scale", 0.5, 0.05, 1, false, "Motion grid: scale of the finished image."};
  return {.name = "motion-grid",
          .parameters = {kColumns, kScale},
          .get_output_spec = [](const InputSpec&,
                                const Parameters&) { return TensorSpec{.can_mirror = false}; },
          .apply =
              [](TransformInput& input, const Parameters& parameters) {
                return render_motion_grid(compute_farneback_flow(input.get_pixels()),
                                          static_cast<int>(parameters.get(kColumns)),
                                          parameters.get(kScale));
              }};
}

}  // namespace spikemotion
