#include "spikemotion/encoding/encoder.h"

#include <algorithm>
#include <map>
#include <memory>
#include <tuple>

#include "spikemotion/core/error.h"
#include "spikemotion/core/overloaded.h"
#include "spikemotion/core/parallel.h"
#include "spikemotion/pose/joints.h"
#include "spikemotion/vision/background.h"
#include "spikemotion/vision/conditioning.h"

namespace spikemotion {
namespace {

// A clip, conditioned or not, with its track if some stream needs that.
struct TrackedClip {
  Clip conditioned;
  const Clip* clip = nullptr;
  Track track;
};

// What one or more streams see of a recording.
struct View {
  const EncoderSettings* encoder = nullptr;
  const TrackedClip* source = nullptr;
  Recording frames;
  std::unique_ptr<TransformInput> input;
};

Clip make_view(const TrackedClip& source, const EncoderSettings& encoder) {
  const Clip& clip = *source.clip;
  if (encoder.track && source.track.found) {
    if (!encoder.subtract_background) return crop(clip, source.track, encoder.size);
    return crop(subtract_median_background(clip), source.track, encoder.size);
  }
  if (encoder.max_zoom == 0 || encoder.size == 0) return shrink(clip, encoder.size);
  return zoom_clip(clip, encoder.size, encoder.max_zoom);
}

FixedFeatures encode_points(const View& view, const EncoderSettings& encoder, EncoderTrace* trace) {
  const Volume<uint8_t>& pixels = view.input->get_pixels();
  const Volume<uint8_t> masks =
      encoder.track ? crop_masks(view.source->track, encoder.size) : Volume<uint8_t>();
  const SpikeSequence sequence = find_spikes(pixels, masks, encoder.points);
  if (trace) {
    PointSettings unmasked = encoder.points;
    unmasked.remove_background = false;
    trace->points = sequence;
    trace->unmasked_points = find_spikes(pixels, masks, unmasked);
  }
  return {compute_spike_features(sequence, encoder.points),
          {count_neurons(sequence, encoder.points), sequence.spikes.size()}};
}

// on_off() for any number of channels, of which OpenCV's filters take few.
Volume<float> filter_channels(const Volume<float>& values, const OnOffSettings& settings,
                              bool is_signed) {
  constexpr int kMaxFilteredChannels = 128;
  const auto [frames, height, width, channels] = values.shape;
  if (channels <= kMaxFilteredChannels) return on_off(values, settings, is_signed);
  if (settings.enabled || settings.blur > 0) {
    fail("on_off and blur expect at most {} channels, got {}", kMaxFilteredChannels, channels);
  }
  Volume<float> flat = values;
  flat.shape = {frames, height, width * channels, 1};
  flat = on_off(flat, settings, is_signed);
  flat.shape = {frames, height, width, channels * flat.shape.channels};
  return flat;
}

Volume<float> compute_cells(const Volume<float>& values, const EncoderSettings& encoder) {
  const int pitch = encoder.cells.get_pitch();
  if (encoder.cells.direction_cells) return sum_direction_cells(values, pitch);
  if (encoder.encoder == Encoder::kRamp && encoder.cells.coding != FieldCoding::kSqrt) {
    return sum_cells(values, pitch);
  }
  const FrontEndSettings& front_end = encoder.front_end;
  const TensorSpec spec = find_transform(front_end.name)
                              .get_output_spec(front_end.parameters.input, front_end.parameters);
  Volume<float> responses = filter_channels(values, encoder.on_off, spec.is_signed);
  return pitch == 1 ? responses : sum_cells(responses, pitch);
}

void apply_gate(Volume<float>& responses, const Volume<float>& gate, const CellSettings& settings) {
  const float threshold = compute_gate_threshold(gate.values, settings, settings.sizes.front());
  const size_t channels = responses.shape.channels;
  for (int t = 0; t < responses.shape.frames; ++t) {
    const std::span<const float> magnitudes = gate.frame(std::min(t, gate.shape.frames - 1));
    for (size_t i = 0; i < magnitudes.size(); ++i) {
      if (magnitudes[i] < threshold) std::fill_n(&responses.frame(t)[i * channels], channels, 0);
    }
  }
}

decltype(Encoded::data) encode_responses(TransformInput& input, const EncoderSettings& encoder,
                                         bool is_shared, EncoderTrace* trace) {
  const auto& [name, parameters] = encoder.front_end;
  const Volume<float> own = is_shared ? Volume<float>() : apply_front_end(input, encoder.front_end);
  const Volume<float>& values = is_shared ? input.apply_cached(name, parameters) : own;
  Volume<float> responses = compute_cells(values, encoder);
  Volume<float> gate;
  if (const std::string& source = encoder.cells.gate; source != "none") {
    gate = sum_magnitude_cells(source == "input" ? values : input.apply_cached(source, parameters),
                               encoder.cells.get_pitch());
    if (gate.shape.height != responses.shape.height || gate.shape.width != responses.shape.width) {
      fail("gate '{}': expected {}x{} cells as from front end '{}', got {}x{}", source,
           responses.shape.width, responses.shape.height, name, gate.shape.width,
           gate.shape.height);
    }
    if (encoder.encoder == Encoder::kSpiking) apply_gate(responses, gate, encoder.cells);
  }
  if (trace) {
    trace->front_end = values;
    trace->responses = responses;
  }
  if (encoder.encoder == Encoder::kRamp) return CellGrid{to_bfloat16(responses), std::move(gate)};
  const auto* given = std::get_if<ResponseSequence>(&input.get_recording());
  if (!given || !given->is_spike_times) return latency_code(responses);
  if (encoder.on_off.enabled || responses.shape != given->values.shape) {
    fail("spike times reach step layers unchanged: expected on_off = false and cell_sizes = [1]");
  }
  return from_spike_times(given->values);
}

void check_recording(const Recording& recording, std::span<const EncoderSettings> encoders) {
  for (const EncoderSettings& encoder : encoders) {
    if (encoder.get_input_type() == get_input_type(recording)) continue;
    fail("the recipe expects {} input, got {}", get_input_type_name(encoder.get_input_type()),
         get_input_type_name(get_input_type(recording)));
  }
  const Clip* clip = std::get_if<Clip>(&recording);
  if (!clip) return;
  const Shape& shape = clip->pixels.shape;
  if (const int64_t max_frames = count_max_frames(shape, encoders); shape.frames > max_frames) {
    fail(
        "{} frames of {}x{} exceed this recipe's limit of {} frames; label a long recording with "
        "predict --timeline, train on excerpts with a manifest's start_time and end_time, or "
        "reduce video.size or view_size",
        shape.frames, shape.width, shape.height, max_frames);
  }
}

std::map<bool, TrackedClip> track_clips(const Clip& clip,
                                        std::span<const EncoderSettings> encoders) {
  std::map<bool, TrackedClip> sources;
  for (const EncoderSettings& encoder : encoders) {
    TrackedClip& source = sources[encoder.condition];
    if (!source.clip && encoder.condition) source.conditioned = condition_clip(clip);
    source.clip = encoder.condition ? &source.conditioned : &clip;
    if (encoder.track && source.track.boxes.empty()) source.track = track_actor(*source.clip);
  }
  return sources;
}

}  // namespace

size_t Encoded::count_bytes() const {
  return std::visit(
      Overloaded{[](const Spikes& spikes) {
                   return spikes.events.capacity() * sizeof(Spike) +
                          spikes.row_starts.capacity() * sizeof(uint32_t);
                 },
                 [](const FixedFeatures& fixed) { return fixed.values.capacity() * sizeof(float); },
                 [](const CellGrid& grid) {
                   return grid.cells.values.capacity() * sizeof(uint16_t) +
                          grid.gate.values.capacity() * sizeof(float);
                 }},
      data);
}

std::vector<Encoded> encode(const Recording& recording, std::span<const EncoderSettings> encoders,
                            std::span<EncoderTrace> traces) {
  check_recording(recording, encoders);
  const Clip* clip = std::get_if<Clip>(&recording);
  const auto sources = clip ? track_clips(*clip, encoders) : std::map<bool, TrackedClip>();

  // Streams with equal view settings share a view. One that requires a missing actor has none.
  std::map<std::tuple<bool, bool, bool, int, double>, View> views;
  std::vector<View*> distinct_views;
  std::vector<View*> stream_views;
  for (const EncoderSettings& encoder : encoders) {
    const TrackedClip* source = clip ? &sources.at(encoder.condition) : nullptr;
    const bool is_cropped = source && encoder.track && source->track.found;
    if (encoder.require_actor && !is_cropped) {
      stream_views.push_back(nullptr);
      continue;
    }
    const auto [entry, is_new] =
        views.try_emplace({encoder.condition, is_cropped, is_cropped && encoder.subtract_background,
                           encoder.size, encoder.max_zoom},
                          &encoder, source);
    if (is_new) distinct_views.push_back(&entry->second);
    stream_views.push_back(&entry->second);
  }
  parallel_for(distinct_views.size(), [&](size_t i) {
    View& view = *distinct_views[i];
    if (clip) view.frames = restore_rate(make_view(*view.source, *view.encoder), clip->rate);
    view.input = std::make_unique<TransformInput>(clip ? view.frames : recording);
  });

  std::vector<Encoded> encoded(encoders.size(), {CellGrid(), get_duration(recording)});
  parallel_for(encoders.size(), [&](size_t i) {
    const EncoderSettings& encoder = encoders[i];
    EncoderTrace* trace = traces.empty() ? nullptr : &traces[i];
    if (trace && clip && encoder.track) {
      trace->clip = *sources.at(encoder.condition).clip;
      trace->track = sources.at(encoder.condition).track;
    }
    if (!stream_views[i]) return;
    if (encoder.encoder == Encoder::kJoints) {
      const PointSettings& points = encoder.points;
      encoded[i].data = FixedFeatures{compute_joint_features(
          normalize_body_poses(std::get<PoseSequence>(recording), points.frames, points.align),
          points.ordering)};
    } else if (encoder.encoder == Encoder::kRankOrder) {
      encoded[i].data = encode_points(*stream_views[i], encoder, trace);
    } else {
      const bool is_shared = std::ranges::any_of(encoders, [&](const EncoderSettings& other) {
        return other.cells.gate == encoder.front_end.name;
      });
      encoded[i].data = encode_responses(*stream_views[i]->input, encoder, is_shared, trace);
    }
  });
  return encoded;
}

}  // namespace spikemotion
