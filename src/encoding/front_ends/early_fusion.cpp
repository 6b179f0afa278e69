// One tall frame, whose row y x frames + t is row y of frame t.
#include <algorithm>

#include "spikemotion/encoding/transform.h"

namespace spikemotion {

Transform make_early_fusion_transform() {
  return {
      .name = "early-fusion",
      .get_output_spec = [](const InputSpec& input,
                            const Parameters&) { return TensorSpec{.channels = input.channels}; },
      .apply =
          [](TransformInput& input, const Parameters&) {
            const Volume<uint8_t>& pixels = input.get_pixels();
            const auto [frames, height, width, channels] = pixels.shape;
            Volume<float> fused({1, height * frames, width, channels});
            for (int t = 0; t < frames; ++t) {
              for (int y = 0; y < height; ++y) {
                std::copy_n(&pixels.at(t, y, 0), width * channels, &fused.at(0, y * frames + t, 0));
              }
            }
            return fused;
          }};
}

}  // namespace spikemotion
