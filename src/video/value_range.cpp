#include "value_range.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <vector>

namespace spikemotion::video {
namespace {

bool is_float(const AVFrame& frame) { return get_descriptor(frame).flags & AV_PIX_FMT_FLAG_FLOAT; }

int get_color_channel_count(const AVFrame& frame) {
  return get_descriptor(frame).nb_components >= 3 ? 3 : 1;
}

// Calls visit(y, channel, values) for each row of each channel but alpha.
void for_each_row(const AVFrame& frame, const auto& visit) {
  const AVPixFmtDescriptor& descriptor = get_descriptor(frame);
  const bool swaps_bytes =
      ((descriptor.flags & AV_PIX_FMT_FLAG_BE) != 0) != (std::endian::native == std::endian::big);
  std::vector<float> values(frame.width);
  const auto load_row = [&]<class Bits, class Value>(const uint8_t* input, int step, Bits bits,
                                                     Value) {
    for (float& value : values) {
      std::memcpy(&bits, input, sizeof bits);
      input += step;
      value = std::bit_cast<Value>(swaps_bytes ? std::byteswap(bits) : bits);
    }
  };
  for (int y = 0; y < frame.height; ++y) {
    for (int channel = 0; channel < get_color_channel_count(frame); ++channel) {
      const AVComponentDescriptor& component = descriptor.comp[channel];
      const uint8_t* input = frame.data[component.plane] +
                             ptrdiff_t{y} * frame.linesize[component.plane] + component.offset;
      if (is_float(frame)) {
        load_row(input, component.step, uint32_t{}, float{});
      } else {
        load_row(input, component.step, uint16_t{}, uint16_t{});
      }
      visit(y, channel, values);
    }
  }
}

}  // namespace

bool ValueRange::applies_to(const AVFrame& frame) {
  const AVPixFmtDescriptor& descriptor = get_descriptor(frame);
  const bool is_yuv = descriptor.nb_components >= 3 && !(descriptor.flags & AV_PIX_FMT_FLAG_RGB);
  return descriptor.comp[0].depth == (is_float(frame) ? 32 : 16) && !is_yuv;
}

void ValueRange::probe(Source& source) {
  constexpr double kMaxProbeCount = 16;
  // A seek stops at a keyframe, and some files cannot seek at all.
  constexpr int kMaxSkippedFrames = 32;
  const double duration = source.get_duration();
  const int probe_count = std::clamp(duration * source.get_rate(), 1.0, kMaxProbeCount);
  for (int i = 0; i < probe_count; ++i) {
    const double time = duration * i / probe_count;
    source.seek_to_time(time);
    std::optional<SourceFrame> frame = source.read_frame();
    for (int skipped = 0; frame && frame->time < time && skipped < kMaxSkippedFrames; ++skipped) {
      frame = source.read_frame();
    }
    if (!frame) return;
    if (const Image image = frame->load_image(); applies_to(*image.pixels)) include(*image.pixels);
  }
}

void ValueRange::include(const AVFrame& frame) {
  // Depth cameras mark an invalid pixel with 65535, or with infinity or NaN.
  const float invalid_value = is_float(frame) ? 1e30F : 65535;
  float max_value = 0;
  for_each_row(frame, [&](int, int, std::span<const float> values) {
    for (const float value : values)
      max_value = value < invalid_value && value > max_value ? value : max_value;
  });
  // Filters overshoot the unit range a little.
  float white_level = is_float(frame) && max_value < 2 ? 1 : 256;
  while (white_level > 1 && white_level <= max_value) white_level *= 4;
  white_level_ = std::max(white_level_, white_level);
}

std::shared_ptr<const AVFrame> ValueRange::normalize(std::shared_ptr<const AVFrame> frame) {
  include(*frame);
  if (!is_float(*frame) && white_level_ == 65536) return frame;
  const int channel_count = get_color_channel_count(*frame);
  Owned<AVFrame> output =
      make_frame(get_layout(Shape{1, frame->height, frame->width, channel_count}));
  // Truncation undoes both usual ways to widen 8 bits: a shift, and a stretch to the maximum.
  const float gain = 256 / white_level_;
  for_each_row(*frame, [&](int y, int channel, std::span<const float> values) {
    uint8_t* row = output->data[0] + ptrdiff_t{y} * output->linesize[0] + channel;
    for (const float value : values) {
      *row = value > 0 ? static_cast<uint8_t>(std::min(value * gain, 255.0F)) : 0;
      row += channel_count;
    }
  });
  return output;
}

}  // namespace spikemotion::video
