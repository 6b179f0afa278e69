// The pixels themselves.
#include "spikemotion/encoding/transform.h"

namespace spikemotion {

Transform make_frames_transform() {
  return {
      .name = "frames",
      .get_output_spec = [](const InputSpec& input,
                            const Parameters&) { return TensorSpec{.channels = input.channels}; },
      .apply =
          [](TransformInput& input, const Parameters&) {
            Volume<float> frames;
            frames.shape = input.get_pixels().shape;
            frames.values.assign_range(input.get_pixels().values);
            return frames;
          }};
}

}  // namespace spikemotion
