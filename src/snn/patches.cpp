#include <algorithm>

#include "spikemotion/core/error.h"
#include "spikemotion/snn/stdp.h"

namespace spikemotion {
namespace {

struct Corner {
  int frame;
  int y;
  int x;
};

Corner draw_uniform_corner(Shape positions, Random& random) {
  return {static_cast<int>(random.uniform_index(positions.frames)),
          static_cast<int>(random.uniform_index(positions.height)),
          static_cast<int>(random.uniform_index(positions.width))};
}

/// A random spike at a random tap of the kernel. Drawing both again when the field lies outside
/// the input keeps each field's probability proportional to its spike count.
Corner draw_active_corner(const Spikes& input, Extent kernel, Shape positions, Random& random) {
  while (true) {
    const size_t event = random.uniform_index(input.events.size());
    const auto row =
        std::ranges::upper_bound(input.row_starts, event) - input.row_starts.begin() - 1;
    const Corner tap = draw_uniform_corner({kernel.frames, kernel.height, kernel.width}, random);
    const Corner corner{static_cast<int>(row / input.shape.height) - tap.frame,
                        static_cast<int>(row % input.shape.height) - tap.y,
                        input.events[event].x - tap.x};
    if (std::min({corner.frame, corner.y, corner.x}) >= 0 && corner.frame < positions.frames &&
        corner.y < positions.height && corner.x < positions.width) {
      return corner;
    }
  }
}

}  // namespace

void draw_patch(const Spikes& input, Extent kernel, PatchChoice choice, Random& random,
                std::span<float> patch) {
  const Layer layer{.kernel = kernel, .channels = input.shape.channels};
  const Shape positions = get_output_shape(layer, input.shape);
  if (patch.size() != static_cast<size_t>(layer.synapses())) {
    fail("patch: expected {} values, one for each synapse, got {}", layer.synapses(), patch.size());
  }
  std::ranges::fill(patch, kNoSpike);
  if (input.events.empty()) return;
  const Corner corner = choice == PatchChoice::kUniform
                            ? draw_uniform_corner(positions, random)
                            : draw_active_corner(input, kernel, positions, random);
  float* line = patch.data();
  for (int df = 0; df < kernel.frames; ++df) {
    for (int dy = 0; dy < kernel.height; ++dy, line += kernel.width * layer.channels) {
      const std::span<const Spike> row = input.row(corner.frame + df, corner.y + dy);
      for (auto spike = std::ranges::lower_bound(row, corner.x, {}, &Spike::x);
           spike != row.end() && spike->x < corner.x + kernel.width; ++spike) {
        line[(spike->x - corner.x) * layer.channels + spike->channel] = spike->time;
      }
    }
  }
}

}  // namespace spikemotion
