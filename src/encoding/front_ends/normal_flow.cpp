// The motion along the gradient g, -change x g / (|g|^2 + 10), as 50 x pixels a frame.
#include "spikemotion/encoding/transform.h"
#include "spikemotion/vision/dense_flow.h"

namespace spikemotion {

Transform make_normal_flow_transform() {
  return {.name = "normal-flow",
          .get_output_spec =
              [](const InputSpec&, const Parameters&) {
                return TensorSpec{.channels = 2, .is_signed = true, .negated_channel = 0};
              },
          .apply =
              [](TransformInput& input, const Parameters& parameters) {
                const Volume<uint8_t>& grey = input.get_grey_pixels();
                const Volume<float>& change = input.apply_cached("grey-change", parameters);
                Volume<float> flow = compute_gradient(grey);
                const size_t next_frame = grey.shape.frames > 1 ? flow.shape.frame_size() : 0;
                // In place: frame t becomes the flow from frame t to t + 1, and the last is
                // dropped.
                float* values = flow.values.data();
                for (size_t i = 0; i < change.values.size(); ++i) {
                  const float x = 0.5F * (values[2 * i] + values[2 * i + next_frame]);
                  const float y = 0.5F * (values[2 * i + 1] + values[2 * i + 1 + next_frame]);
                  const float factor = -50 * change.values[i] / (x * x + y * y + 10);
                  values[2 * i] = factor * x;
                  values[2 * i + 1] = factor * y;
                }
                flow.shape.frames = change.shape.frames;
                flow.values.resize(flow.shape.size());
                return flow;
              }};
}

}  // namespace spikemotion
