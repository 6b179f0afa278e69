#include "spikemotion/model/adaptation.h"

#include <algorithm>

#include "recipes/layout.h"

namespace spikemotion {
namespace {

// Many channels leave a ramp layer synapses for few positions.
void shrink_kernel(Extent& kernel, int channels) {
  while (kernel.count() > 1 && kernel.count() > kMaxRampSynapses / channels) {
    --*std::ranges::max({&kernel.width, &kernel.height, &kernel.frames}, {},
                        [](const int* side) { return *side; });
  }
}

}  // namespace

bool needs_adaptation(const Recipe& recipe) {
  return recipe.get_input_type() != InputType::kVideo && !recipe.get_input_spec().is_measured &&
         !std::ranges::all_of(recipe.streams, &EncoderSettings::is_fixed, &StreamSettings::encoder);
}

Recipe adapt_recipe(Workspace& workspace, const Recipe& recipe, std::span<const size_t> samples) {
  if (!needs_adaptation(recipe) || samples.empty()) return recipe;
  Recipe adapted = recipe;
  adapted.set_input_spec(measure_input(samples.size(), [&](size_t i) {
    return *load_sample(workspace, samples[i], recipe.video, {&recipe.streams.front().encoder, 1});
  }));
  for (StreamSettings& stream : adapted.streams) {
    const auto& [name, parameters] = stream.encoder.front_end;
    const int height = find_transform(name).get_output_spec(parameters.input, parameters).height;
    for (Extent& grid : stream.pool) {
      if (height > 0) grid.height = std::min(grid.height, height);
    }
    if (stream.encoder.encoder == Encoder::kRamp && !stream.layers.empty()) {
      shrink_kernel(stream.layers.front().kernel,
                    count_encoded_channels(stream.encoder, parameters.input));
    }
  }
  validate(adapted);
  return adapted;
}

}  // namespace spikemotion
