#pragma once

#include <cstdint>
#include <vector>

#include "spikemotion/core/execution_context.h"
#include "spikemotion/core/matrix.h"
#include "spikemotion/snn/spikes.h"

namespace spikemotion {

/// A convolution of integrate-and-fire neurons, with no padding. A neuron adds the weights of its
/// inputs in order of (time, synapse) and fires once, when the sum reaches its threshold.
struct Layer {
  Extent kernel = {1, 5, 5};
  Extent stride;
  int channels = 2;
  /// At each position only the earliest filter fires, with any that cross on the same input.
  bool inhibition = false;
  /// (filter, synapse), none negative. Synapses run over (frame, y, x, channel).
  Matrix weights;
  /// One for each filter, all positive.
  std::vector<float> thresholds;

  int filters() const { return static_cast<int>(thresholds.size()); }
  int synapses() const { return kernel.count() * channels; }
  bool operator==(const Layer&) const = default;
};

/// Counts for diagnosing a layer and for estimating its cost on neuromorphic hardware.
struct Activity {
  uint64_t neurons = 0;
  uint64_t spikes = 0;
  /// Deliveries of an input spike to a neuron: the spikes of every receptive field times filters.
  uint64_t synaptic_operations = 0;

  Activity& operator+=(const Activity& other);
  bool operator==(const Activity&) const = default;
};

/// Throws InputError unless the arrays and numbers of `layer` are as documented above.
void validate(const Layer& layer);

/// The last step of training: moves each weight by at most 1/32,767 of its filter's threshold, to
/// a multiple of a unit in which the layer can run in 16-bit integers. Round again if thresholds
/// change.
void round_weights(Layer& layer);

/// Throws InputError if the input is smaller than the kernel or has other channels.
Shape get_output_shape(const Layer& layer, Shape input);

/// The layer's spikes, of get_output_shape(). Adds to `activity`. Every device gives the same bits.
Spikes fire(const Layer& layer, const Spikes& input, Activity& activity,
            Device device = get_default_device());

/// The same as pool_spikes(fire(layer, input, activity), window), with no list of all spikes.
Spikes fire(const Layer& layer, const Spikes& input, Extent window, Activity& activity,
            Device device = get_default_device());

/// The layer's spikes, decoded as clamp(1 - (t - target) / (1 - target), 0, 1) and summed in a grid
/// of cells, of shape (cells.frames, cells.height, cells.width, filters). Position i of n along an
/// axis falls in cell i * cells / n. No full feature map is stored.
Volume<float> fire_and_pool(const Layer& layer, const Spikes& input, float target_time,
                            Extent cells, Activity& activity, Device device = get_default_device());

}  // namespace spikemotion
