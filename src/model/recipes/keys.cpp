// Every recipe key is declared once, here or in its Transform, for parsing, printing and the
// reference.
#include "recipes/keys.h"

#include "spikemotion/points/hats.h"

namespace spikemotion {
namespace {

// `names` are in the order of the enum's values.
template <class Enum>
Choice bind_enum(Enum& field, const std::vector<std::string>& names) {
  return {names, [&field, names] { return names.at(std::to_underlying(field)); },
          [&field](size_t index) { field = static_cast<Enum>(index); }};
}

// One of `names`, or of the transforms' names.
Choice bind_transform_name(std::string& field, std::vector<std::string> names) {
  for (const Transform& transform : get_transforms()) names.emplace_back(transform.name);
  return {names, [&field] { return field; },
          [&field, names](size_t index) { field = names[index]; }};
}

std::vector<Key> get_parameter_specs(PointSettings& points) {
  return {
      {"point_frames", &points.frames,
       "Rank order and joints: frames in the vector, spread over the clip; 0 takes all.", 0, 1000},
      {"align", &points.align,
       "Take them from one phase instead: around the tracked actor's widest pose, or over the "
       "joints' first stride."},
      {"spikes", &points.spikes, "Rank order: spikes for each frame.", 1, 1000},
      {"scales", &points.scales, "Rank order: Mexican-hat scales, an octave apart.", 1, kMaxScales},
      {"hat_frames", &points.hat_frames,
       "Rank order: frames in a neuron's field; above 1, spikes compete in space and time.", 1, 8},
      {"remove_background", &points.remove_background,
       "Rank order: only neurons on the tracked actor may fire."},
      {"ordering", bind_enum(points.ordering, {"sorted", "identity", "counts"}),
       "Rank order and joints: list coordinates by position, list them by rank or joint, or count "
       "spikes in cells."},
      {"cells", &points.cells, "Rank order: the grid in which spikes are counted.", 1, 64},
  };
}

std::vector<Key> get_parameter_specs(CellSettings& cells) {
  return {
      {"direction_cells", &cells.direction_cells,
       "Split a front end's vectors among eight directions, in place of the on/off filter."},
      {"cell_sizes", &cells.sizes,
       "The cells, in frames and pixels, in which responses are summed; a ramp layer's filters "
       "serve all.",
       1, 256},
      {"gate", bind_transform_name(cells.gate, {"none", "input"}),
       "Keep only the fields where this front end, or the stream's own, is strong."},
      {"gate_level", &cells.gate_level,
       "The gate's threshold, in units of 0.35 x the self-weighted mean magnitude of the "
       "recording.",
       0, 100},
      {"gate_floor", &cells.gate_floor,
       "Its minimum, as a sum over a field of the first cell size.", 0, 1e9},
      {"field_coding", bind_enum(cells.coding, {"sqrt", "unit", "none"}),
       "Ramp: scale a field to the square roots of its fractions of its sum, or to unit length."},
  };
}

}  // namespace

std::vector<Key> get_parameter_specs(Sampling& video) {
  return {
      {"rate", &video.rate, "Resample to this many frames a second; 0 takes frames as they come.",
       0, 240},
      {"step", &video.step, "Keep one frame in this many.", 1, 1000},
      {"frames", &video.frames, "Frames in a clip; a short one repeats its last. 0 keeps all.", 0,
       10000},
      {"spread", &video.spread, "Spread the frames over the whole video instead of its start."},
      {"scale", &video.scale, "Multiply width and height by this.", 0.01, 4},
      {"size", &video.size, "Then shrink to at most size x size pixels in area; 0 sets no bound.",
       0, 4096},
      {"color", &video.color, "Keep red, green and blue instead of grey."},
      {"fast", &video.fast, "Decode and scale by cheaper methods, whose pixels differ slightly."},
  };
}

std::vector<Key> get_parameter_specs(InputSpec& input) {
  return {
      {"channels", &input.channels, "Coordinates of a point, or channels of responses.", 1, 32767},
      {"seconds", &input.seconds, "Events: the typical duration.", 1e-6, 1e6},
      {"sensor_size", &input.sensor_size, "Events: the square root of the sensor's typical area.",
       1, kMaxSensorSize},
      {"point_count", &input.point_count, "Pose: points in a file.", 1, kMaxPosePoints},
      {"point_indices", &input.point_indices, "Pose: the points that are read, from 0.", 0,
       kMaxPosePoints - 1, true, kMaxSelectedPoints},
      {"point_names", &input.point_names, "Pose: their names, if they have any.", 0, 0, false,
       kMaxSelectedPoints},
      {"relations", &input.has_relations, "Pose: whether there are several individuals."},
      {"body_size", &input.body_size,
       "Pose: the size of a body of which no two points are visible together.", 1e-30, 1e30},
      {"signed", &input.is_signed, "Responses: whether some are negative."},
      {"spike_times", &input.is_spike_times, "Responses: whether they are spike times."},
  };
}

std::vector<Key> get_parameter_specs(EncoderSettings& encoder) {
  FrontEndSettings& front = encoder.front_end;
  OnOffSettings& filter = encoder.on_off;
  std::vector<Key> all = {
      {"encoder", bind_enum(encoder.encoder, {"spiking", "rank-order", "joints", "ramp"}),
       "Layers with step synapses, rank-order spike points, twelve joints, or a layer with ramp "
       "synapses."},
      {"track", &encoder.track, "Look at a box that follows the actor, if one is found."},
      {"subtract_background", &encoder.subtract_background,
       "Take the median frame away before cropping to that box."},
      {"view_size", &encoder.size,
       "Resize that box to this side, or shrink a whole frame to its area; 0 for neither.", 0,
       4096},
      {"require_actor", &encoder.require_actor,
       "Ramp: stay silent if no actor is found, rather than look at the whole frame."},
      {"max_zoom", &encoder.max_zoom,
       "If above 0, also enlarge a smaller frame to view_size, by at most this factor.", 0, 8},
      {"condition", &encoder.condition,
       "Drop black bars and blank, flashed and repeated frames, and equalize brightness and "
       "contrast."},
      {"front_end", bind_transform_name(front.name, {}), "What the stream looks at."},
  };
  for (const Transform& transform : get_transforms()) {
    for (const ParameterSpec& spec : transform.parameters) {
      // Transforms may share a parameter.
      if (std::ranges::contains(all, spec.name, &Key::name)) continue;
      double& value = front.parameters.values.emplace(spec.name, spec.default_value).first->second;
      all.push_back({spec.name, &value, spec.help, spec.min, spec.max, spec.is_integer});
    }
  }
  all.insert(
      all.end(),
      {
          {"blur", &filter.blur, "Sigma of a Gaussian blur before the on/off filter; 0 for none.",
           0, 16},
          {"on_off", &filter.enabled, "Apply the on/off (difference of Gaussians) filter."},
          {"on_off_size", &filter.size, "Side of the two Gaussians; odd.", 3, 63},
          {"center_sigma", &filter.center_sigma, "Sigma of the centre Gaussian.", 0.1, 32},
          {"surround_sigma", &filter.surround_sigma, "Sigma of the surround Gaussian.", 0.1, 32},
          {"cutoff", &filter.cutoff, "Responses at or below this (0-255 scale) give no spike.", 0,
           255},
          {"squash", &filter.squash,
           "Turn a response x into x / (x + the mean response) before latency coding."},
      });
  all.append_range(get_parameter_specs(encoder.cells));
  all.append_range(get_parameter_specs(encoder.points));
  return all;
}

std::vector<Key> get_parameter_specs(StreamSettings& stream) {
  std::vector<Key> all = get_parameter_specs(stream.encoder);
  all.push_back(
      {"pool", &stream.pool, "Grids of cells in which the last layer's output is summed.", 1, 64});
  all.push_back(
      {"pooling", bind_enum(stream.pooling, {"spikes", "traces", "traces-and-squares"}),
       "Sum decoded spikes, or the winners' eligibility traces, or (ramp) their squares too."});
  all.push_back(
      {"pool_quantiles", bind_enum(stream.pool_quantiles, {"none", "time", "all"}),
       "Ramp: the axes along which cells hold equal numbers of fields, not equal lengths."});
  all.push_back(
      {"normalization", bind_enum(stream.normalization, {"min-max", "sqrt-l2", "centered", "none"}),
       "Scale each feature by its range in training, or each grid's square roots to "
       "unit length; centered then takes the training mean away and restores unit length."});
  return all;
}

std::vector<Key> get_parameter_specs(LayerSettings& layer) {
  StdpSettings& stdp = layer.stdp;
  return {
      {"filters", &layer.filters,
       "Filters, which compete at each position. A mirrored ramp layer rounds up to even.", 1,
       1024},
      {"kernel", &layer.kernel, "Receptive field; more than one frame makes it 3D.", 1, 32},
      {"stride", &layer.stride, "Distance between positions.", 1, 32},
      {"spike_pool", &layer.spike_pool,
       "First keep only the earliest input spike of each channel in windows of this size.", 1, 32},
      {"inhibition", &layer.inhibition, "Only the earliest filter fires at inference too."},
      {"epochs", &layer.epochs, "Training epochs; 0 leaves the filters random.", 0, 10000},
      {"patches", &layer.patches, "Patches in an epoch; 0 means one from each training clip.", 0,
       1000000},
      {"patch_choice", bind_enum(layer.patch_choice, {"uniform", "activity"}),
       "Draw patches anywhere, or in proportion to their spikes."},
      {"threshold_mean", &layer.threshold_mean, "Mean of the initial thresholds.", 0.001, 100000},
      {"threshold_deviation", &layer.threshold_deviation, "Their standard deviation.", 0, 10000},
      {"calibrate", &layer.calibrate,
       "Start each threshold at its filter's mean potential at the target time instead."},
      {"stdp", bind_enum(stdp.rule, {"biological", "multiplicative", "additive"}),
       "Learning rule."},
      {"stdp_rate", &stdp.rate, "Learning rate of the weights.", 0, 1},
      {"stdp_tau", &stdp.tau, "Time constant of the biological rule.", 0.001, 100},
      {"target_time", &stdp.target_time, "The firing time that thresholds adapt towards.", 0, 0.99},
      {"threshold_rate", &stdp.threshold_rate, "Learning rate of the thresholds.", 0, 100},
      {"min_threshold", &stdp.min_threshold, "Floor of the thresholds.", 0.001, 100000},
      {"count_silence", &stdp.count_silence,
       "A patch that fires nothing lowers the thresholds, as a spike at time 1 would."},
      {"annealing", &stdp.annealing, "Both rates are multiplied by this after each epoch.", 0, 1},
      {"whitening", &layer.whitening, "Ramp: principal components kept; 0 keeps all, unscaled.", 0,
       2048},
      {"whitening_power", &layer.whitening_power, "Each is divided by its variance to this power.",
       0, 0.5},
  };
}

std::vector<Key> get_parameter_specs(ReadoutSettings& readout) {
  return {
      {"classifier",
       bind_enum(readout.classifier,
                 {"svm", "nearest", "spiking", "least-squares", "spiking-ramp"}),
       "What names the class."},
      {"svm_kernel", bind_enum(readout.kernel, {"linear", "polynomial", "radial", "sigmoid"}),
       "The SVM's kernel."},
      {"degree", &readout.degree, "Degree of the polynomial kernel.", 1, 10},
      {"gamma", &readout.gamma,
       "Scale inside the kernel; 0 fits it to the spread of the training features.", 0, 1e9},
      {"offset", &readout.offset, "Constant term of the polynomial and sigmoid kernels.", -1000,
       1000},
      {"c", &readout.c, "The cost of an error, for the SVM and least squares.", 1e-6, 1e6},
      {"tolerance", &readout.tolerance, "The SVM solver stops within this.", 1e-6, 1},
      {"balance", &readout.balance, "Weigh errors so that rare classes count as much as others."},
      {"rebalance", &readout.rebalance,
       "Also correct each class's score for its number of clips, by validation."},
      {"solver", bind_enum(readout.solver, {"auto", "gram", "blocks"}),
       "Least squares: on the Gram matrix, or by blocks of rows in linear time, as auto does above "
       "4,000 rows."},
      {"mirror", bind_enum(readout.mirror, {"never", "always", "choose"}),
       "Also learn from mirror images of the training clips; choose decides by validation, class "
       "by class."},
      {"choose", &readout.choose,
       "Weigh streams and pooling grids alike, then choose tracking, pooling, weights and c by "
       "validation."},
      {"class_neurons", &readout.spiking.neurons,
       "Spiking classifier: competing neurons for each class.", 1, 16},
      {"class_epochs", &readout.spiking.epochs, "Both spiking classifiers: passes over the clips.",
       1, 1000},
      {"class_gap", &readout.spiking.gap,
       "Spiking classifier: how much earlier the true class should fire.", 0.001, 1},
      {"class_rate", &readout.spiking.rate, "Both spiking classifiers: learning rate.", 0, 10},
      {"class_threshold", &readout.spiking.threshold,
       "Spiking classifier: threshold as a fraction of a neuron's weights.", 0.01, 1},
  };
}

}  // namespace spikemotion
