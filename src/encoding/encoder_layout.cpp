// What follows from an encoder's settings alone: channels, limits and mirror symmetry.
#include <algorithm>
#include <numeric>

#include "spikemotion/encoding/encoder.h"
#include "spikemotion/pose/joints.h"

namespace spikemotion {
namespace {

TensorSpec get_front_end_spec(const EncoderSettings& encoder, const InputSpec& input) {
  return find_transform(encoder.front_end.name)
      .get_output_spec(input, encoder.front_end.parameters);
}

// Only square-root coding needs values of one sign, as spike times do.
bool splits_signs(const EncoderSettings& encoder, const TensorSpec& spec) {
  return (encoder.on_off.enabled || spec.is_signed) &&
         (encoder.encoder != Encoder::kRamp || encoder.cells.coding == FieldCoding::kSqrt);
}

}  // namespace

InputType EncoderSettings::get_input_type() const {
  if (is_fixed()) return encoder == Encoder::kJoints ? InputType::kPose : InputType::kVideo;
  return find_transform(front_end.name).input_type;
}

int64_t count_max_frames(const Shape& frame_shape, std::span<const EncoderSettings> encoders) {
  constexpr double kMaxInputNeurons = 1 << 29;
  double neurons = 1e-9;
  for (const EncoderSettings& encoder : encoders) {
    const double frame_area = 1.0 * frame_shape.height * frame_shape.width;
    const double view_area = 1.0 * encoder.size * encoder.size;
    const double zoom = std::max(encoder.max_zoom, 1.0);
    const double area = view_area == 0  ? frame_area
                        : encoder.track ? view_area
                                        : std::min(view_area, frame_area * zoom * zoom);
    const InputSpec input{frame_shape.channels};
    if (!encoder.is_fixed()) {
      neurons +=
          area * (encoder.cells.direction_cells ? 2 : count_encoded_channels(encoder, input));
    } else if (area > frame_area) {
      // Spike points store little but their view, which only counts where it exceeds the clip.
      neurons += area * frame_shape.channels;
    }
  }
  return static_cast<int64_t>(kMaxInputNeurons / neurons);
}

int count_encoded_channels(const EncoderSettings& encoder, const InputSpec& input) {
  if (encoder.cells.direction_cells) return kDirectionCount;
  const TensorSpec spec = get_front_end_spec(encoder, input);
  return spec.channels * (splits_signs(encoder, spec) ? 2 : 1);
}

size_t count_fixed_features(const EncoderSettings& encoder) {
  if (encoder.encoder == Encoder::kRankOrder) return count_spike_features(encoder.points);
  return 2 * get_joint_names().size() * encoder.points.frames;
}

std::vector<int> get_mirror_channels(const EncoderSettings& encoder, const InputSpec& input) {
  const TensorSpec spec = get_front_end_spec(encoder, input);
  if (encoder.is_fixed() || !spec.can_mirror) return {};
  std::vector<int> channels(count_encoded_channels(encoder, input));
  std::ranges::iota(channels, 0);
  if (spec.negated_channel < 0) return channels;
  if (encoder.cells.direction_cells) {
    const int axis = spec.negated_channel == 0 ? kDirectionCount / 2 : 0;
    for (int& channel : channels) channel = (kDirectionCount + axis - channel) % kDirectionCount;
    return channels;
  }
  if (!splits_signs(encoder, spec)) return {};
  std::swap(channels[2 * spec.negated_channel], channels[2 * spec.negated_channel + 1]);
  return channels;
}

Spikes mirror_spikes(const Spikes& spikes, std::span<const int> mirror_channels) {
  Spikes image = spikes;
  for (size_t row = 0; row + 1 < spikes.row_starts.size(); ++row) {
    Spike* output = image.events.data() + spikes.row_starts[row];
    for (size_t end = spikes.row_starts[row + 1], begin = end; end > spikes.row_starts[row];
         end = begin) {
      const uint16_t x = spikes.events[end - 1].x;
      while (begin > spikes.row_starts[row] && spikes.events[begin - 1].x == x) --begin;
      const std::span pixel(output, end - begin);
      for (size_t i = begin; i < end; ++i) {
        *output++ = {static_cast<uint16_t>(spikes.shape.width - 1 - x),
                     static_cast<uint16_t>(mirror_channels[spikes.events[i].channel]),
                     spikes.events[i].time};
      }
      if (pixel.size() > 1) std::ranges::sort(pixel, {}, &Spike::channel);
    }
  }
  return image;
}

}  // namespace spikemotion
