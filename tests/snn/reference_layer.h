#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "spikemotion/snn/stdp.h"

/// The equations of docs/development/layer.md, as scalar loops.
namespace spikemotion::reference {

/// When each filter fires on one field.
inline std::vector<float> fire_field(const Layer& layer, std::span<const float> field) {
  std::vector<std::pair<float, int>> inputs;
  for (int synapse = 0; synapse < layer.synapses(); ++synapse) {
    if (field[synapse] != kNoSpike) inputs.emplace_back(field[synapse], synapse);
  }
  std::sort(inputs.begin(), inputs.end());
  std::vector<float> potentials(layer.filters());
  std::vector<float> times(layer.filters(), kNoSpike);
  for (const auto& [time, synapse] : inputs) {
    bool fired = false;
    for (size_t filter = 0; filter < layer.weights.rows; ++filter) {
      if (times[filter] != kNoSpike) continue;
      potentials[filter] += layer.weights.at(filter, synapse);
      if (potentials[filter] < layer.thresholds[filter]) continue;
      times[filter] = time;
      fired = true;
    }
    if (fired && layer.inhibition) break;
  }
  return times;
}

inline std::vector<float> get_field(const Volume<float>& input, Extent kernel, int frame, int y,
                                    int x) {
  std::vector<float> field;
  for (int df = 0; df < kernel.frames; ++df) {
    for (int dy = 0; dy < kernel.height; ++dy) {
      const float* line = &input.at(frame + df, y + dy, x);
      field.insert(field.end(), line, line + kernel.width * input.shape.channels);
    }
  }
  return field;
}

inline Volume<float> fire(const Layer& layer, const Volume<float>& input, Activity& activity) {
  const auto count_spikes = [](const std::vector<float>& times) {
    return times.size() - std::count(times.begin(), times.end(), kNoSpike);
  };
  const Extent kernel = layer.kernel;
  const Extent stride = layer.stride;
  Volume<float> output(get_output_shape(layer, input.shape));
  for (int frame = 0; frame + kernel.frames <= input.shape.frames; frame += stride.frames) {
    for (int y = 0; y + kernel.height <= input.shape.height; y += stride.height) {
      for (int x = 0; x + kernel.width <= input.shape.width; x += stride.width) {
        const std::vector<float> field = get_field(input, kernel, frame, y, x);
        const std::vector<float> times = fire_field(layer, field);
        std::copy(times.begin(), times.end(),
                  &output.at(frame / stride.frames, y / stride.height, x / stride.width));
        activity.neurons += times.size();
        activity.spikes += count_spikes(times);
        activity.synaptic_operations += count_spikes(field) * times.size();
      }
    }
  }
  return output;
}

inline Volume<double> pool(const Volume<float>& times, double target, Extent cells) {
  const Shape shape = times.shape;
  Volume<double> sums({cells.frames, cells.height, cells.width, shape.channels});
  const float* time = times.values.data();
  for (int frame = 0; frame < shape.frames; ++frame) {
    for (int y = 0; y < shape.height; ++y) {
      for (int x = 0; x < shape.width; ++x) {
        double* cell = &sums.at(frame * cells.frames / shape.frames,
                                y * cells.height / shape.height, x * cells.width / shape.width);
        for (int filter = 0; filter < shape.channels; ++filter, ++time) {
          cell[filter] += std::clamp(1 - (*time - target) / (1 - target), 0.0, 1.0);
        }
      }
    }
  }
  return sums;
}

/// Returns the winner, or -1.
inline int train_on_patch(Layer& layer, std::span<const float> patch,
                          const StdpSettings& settings) {
  Layer inhibited = layer;
  inhibited.inhibition = true;
  const std::vector<float> times = fire_field(inhibited, patch);
  const int winner = std::min_element(times.begin(), times.end()) - times.begin();
  const double time = times[winner];
  if (time == kNoSpike) return -1;
  for (int synapse = 0; synapse < layer.synapses(); ++synapse) {
    const double weight = layer.weights.at(winner, synapse);
    const bool early = patch[synapse] <= time;
    double size = settings.rate;
    if (settings.rule == StdpRule::kBiological) {
      size *= std::exp(-std::abs(time - patch[synapse]) / settings.tau);
    } else if (settings.rule == StdpRule::kMultiplicative) {
      size *= std::exp(early ? -weight : weight - 1);
    }
    layer.weights.at(winner, synapse) = std::clamp(weight + (early ? size : -size), 0.0, 1.0);
  }
  for (int filter = 0; filter < layer.filters(); ++filter) {
    const double share = filter == winner ? 1 : -1.0 / (layer.filters() - 1);
    const double change = settings.threshold_rate * (share - (time - settings.target_time));
    layer.thresholds[filter] = std::max(layer.thresholds[filter] + change, settings.min_threshold);
  }
  return winner;
}

}  // namespace spikemotion::reference
