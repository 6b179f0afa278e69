#pragma once

#include <span>
#include <variant>
#include <vector>

#include "spikemotion/encoding/cells.h"
#include "spikemotion/points/points.h"
#include "spikemotion/snn/layer.h"
#include "spikemotion/vision/on_off.h"
#include "spikemotion/vision/tracking.h"

namespace spikemotion {

/// What a stream turns a recording into: spikes for layers with step synapses, a fixed vector of
/// spike or joint positions, or cells for a layer with ramp synapses.
enum class Encoder { kSpiking, kRankOrder, kJoints, kRamp };

/// The stages of a stream that learn nothing, and so serve every fold and seed.
struct EncoderSettings {
  FrontEndSettings front_end;
  OnOffSettings on_off;
  Encoder encoder = Encoder::kSpiking;
  bool track = false;
  /// The key is view_size, since no two sections share a key.
  int size = 0;
  PointSettings points;
  bool subtract_background = false;
  bool condition = false;
  bool require_actor = false;
  double max_zoom = 0;
  CellSettings cells;

  /// Whether it gives the features itself, so that the stream has no layers and no pooling.
  bool is_fixed() const { return encoder == Encoder::kRankOrder || encoder == Encoder::kJoints; }
  InputType get_input_type() const;
};

struct FixedFeatures {
  std::vector<float> values;
  /// The neurons behind the values, and their spikes.
  Activity activity;
};

/// A recording as a stream's layers receive it.
struct Encoded {
  std::variant<Spikes, FixedFeatures, CellGrid> data;
  /// The recording's duration.
  double seconds = 0;

  size_t count_bytes() const;
};

/// The intermediate results of one encoder. A stage that it lacks is empty.
struct EncoderTrace {
  /// The clip that the tracker saw, and the result.
  Clip clip;
  Track track;
  Volume<float> front_end;
  /// After the on/off filter or the direction cells.
  Volume<float> responses;
  /// Rank order: the spikes that the stream uses, and those with the background included.
  SpikeSequence points;
  SpikeSequence unmasked_points;
};

/// Encodes a recording for several streams, doing the work that they share once. `traces` is empty
/// or has an element for each encoder.
std::vector<Encoded> encode(const Recording& recording, std::span<const EncoderSettings> encoders,
                            std::span<EncoderTrace> traces = {});

/// The frames of `frame_shape` that fit the limit on the input neurons of all `encoders`.
int64_t count_max_frames(const Shape& frame_shape, std::span<const EncoderSettings> encoders);

/// The channels of an encoder's spikes or cells.
int count_encoded_channels(const EncoderSettings& encoder, const InputSpec& input);
size_t count_fixed_features(const EncoderSettings& encoder);

/// The channel that each channel of the spikes or cells becomes in the mirror image; empty if the
/// mirror image cannot be derived.
std::vector<int> get_mirror_channels(const EncoderSettings& encoder, const InputSpec& input);

/// The spikes of a recording's mirror image.
Spikes mirror_spikes(const Spikes& spikes, std::span<const int> mirror_channels);

}  // namespace spikemotion
