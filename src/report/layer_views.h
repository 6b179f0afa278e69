#pragma once

#include <string>
#include <vector>

#include "images.h"
#include "spikemotion/experiment/inspection.h"
#include "text_table.h"

namespace spikemotion {

/// What reports show of a layer of either kind.
struct LayerView {
  bool is_ramp = false;
  Extent kernel;
  int channels = 0;
  /// (filter, synapse). For a ramp layer, the weights times the whitening.
  Matrix weights;
  /// Of the parameters that inference reads, as 32-bit floats.
  size_t footprint_bytes = 0;

  int count_filters() const { return static_cast<int>(weights.rows); }
};

std::vector<LayerView> view_layers(const Stream& stream);

/// Over the layers of the stream `name`.
size_t count_footprint_bytes(const Network& network, const std::string& name);

/// The fraction of neurons that do not fire.
double get_activation_sparsity(const Activity& activity);
uint64_t get_input_spike_count(const StreamTrace& trace, size_t layer_index);

/// A row for each stream's input and for each of its layers.
TextRows make_activity_rows(const Model& model, const Inspection& inspection);

/// A sheet of images, and how to read it.
struct CaptionedImage {
  image::Frames frames;
  std::string caption;
};

CaptionedImage draw_filters(const LayerView& layer);
/// The first spike at each position, in at most `max_frames` frames.
CaptionedImage draw_first_spikes(const Spikes& spikes, int max_frames);
/// A hue for the filter that fires at each position.
CaptionedImage draw_winners(const Spikes& spikes, int max_frames);
/// The most active filters in the frame with the most spikes.
CaptionedImage draw_feature_maps(const Spikes& spikes, int max_filters);
/// Filters against time.
CaptionedImage draw_raster(const Spikes& spikes);

}  // namespace spikemotion
