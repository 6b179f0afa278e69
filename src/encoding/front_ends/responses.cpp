// The output of a user's own front end. A spike at time t becomes the response 1 - t.
#include <algorithm>
#include <cmath>

#include "spikemotion/core/error.h"
#include "spikemotion/encoding/transform.h"
#include "spikemotion/snn/spikes.h"

namespace spikemotion {
namespace {

Volume<float> read_responses(TransformInput& input, const Parameters& parameters) {
  const auto& [values, rate, is_spike_times] = std::get<ResponseSequence>(input.get_recording());
  const InputSpec& spec = parameters.input;
  if (values.values.empty()) fail("expected at least 1 response, got 0");
  if (values.shape.channels != spec.channels || is_spike_times != spec.is_spike_times) {
    const auto get_kind = [](bool is_times) { return is_times ? "spike times" : "responses"; };
    fail("expected {} of {} channels, got {} of {}", get_kind(spec.is_spike_times), spec.channels,
         get_kind(is_spike_times), values.shape.channels);
  }
  Volume<float> responses = values;
  for (float& value : responses.values) {
    if (!is_spike_times) {
      if (!std::isfinite(value)) fail("expected finite responses, got {}", value);
      if (value < 0 && !spec.is_signed) {
        fail("expected responses of at least 0, as in training, got {}", value);
      }
    } else if ((value >= 0 && value <= 1) || value == kNoSpike) {
      value = std::max(0.0F, 1 - value);
    } else {
      fail("expected a spike time from 0 to 1, or infinity for no spike, got {}", value);
    }
  }
  return responses;
}

}  // namespace

Transform make_responses_transform() {
  return {.name = "responses",
          .input_type = InputType::kResponses,
          .get_output_spec =
              [](const InputSpec& input, const Parameters&) {
                return TensorSpec{input.channels, input.is_signed, false};
              },
          .apply = read_responses};
}

}  // namespace spikemotion
