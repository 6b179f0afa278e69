#include "images.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <numbers>

#include "html.h"
#include "spikemotion/video/clip.h"
#include "spikemotion/video/writer.h"

namespace spikemotion::image {
namespace {

using Light = std::array<float, 3>;

uint8_t to_level(float fraction) { return std::lround(255 * std::clamp(fraction, 0.0F, 1.0F)); }

Light get_channel_light(int channel, int channels) {
  if (channels == 1) return {1, 1, 1};
  // The two add up to white.
  if (channels == 2) return channel == 0 ? Light{1, 0.5F, 0} : Light{0, 0.5F, 1};
  Light light{};
  const float hue = static_cast<float>(channel) / static_cast<float>(channels);
  for (int c = 0; c < 3; ++c) {
    const float angle = 2 * std::numbers::pi_v<float> * (hue - static_cast<float>(c) / 3);
    light[c] = std::clamp(0.5F + std::cos(angle), 0.0F, 1.0F);
  }
  return light;
}

Shape get_rgb_shape(Shape shape) { return {shape.frames, shape.height, shape.width, 3}; }

}  // namespace

std::vector<int> spread_indices(int count, int max_count) {
  std::vector<int> indices(std::min(count, max_count));
  const int64_t gaps = std::max<int64_t>(std::ssize(indices) - 1, 1);
  for (int64_t i = 0; i < std::ssize(indices); ++i) {
    indices[i] = static_cast<int>((i * (count - 1) + gaps / 2) / gaps);
  }
  return indices;
}

Frames make_preview(const Frames& frames, int max_count, int max_side) {
  Clip chosen;
  Shape& shape = chosen.pixels.shape = frames.shape;
  shape.frames = std::min(shape.frames, max_count);
  for (const int i : spread_indices(frames.shape.frames, max_count)) {
    const auto frame = frames.frame(i);
    chosen.pixels.values.insert(chosen.pixels.values.end(), frame.begin(), frame.end());
  }
  const double scale = static_cast<double>(max_side) / std::max(shape.width, shape.height);
  if (scale >= 1) return chosen.pixels;
  return sample_clip(chosen, {.scale = scale, .color = shape.channels == 3}).pixels;
}

float find_display_max(const Volume<float>& volume) {
  std::vector<float> values = volume.values;
  std::erase_if(values, [](float value) { return !(value > 0); });
  if (values.empty()) return 1;
  const auto high = values.end() - 1 - std::ssize(values) / 100;
  std::ranges::nth_element(values, high);
  return *high;
}

Color get_ramp_color(float fraction) {
  constexpr std::array<Light, 5> kStops = {
      {{50, 30, 110}, {50, 90, 150}, {33, 145, 140}, {95, 200, 100}, {253, 231, 37}}};
  const float position = 4 * std::clamp(fraction, 0.0F, 1.0F);
  const int stop = std::min(static_cast<int>(position), 3);
  Color color{};
  for (int c = 0; c < 3; ++c) {
    color[c] = std::lround(
        std::lerp(kStops[stop][c], kStops[stop + 1][c], position - static_cast<float>(stop)));
  }
  return color;
}

Frames color_by_ramp(const Volume<float>& values, int channel, float top) {
  Frames frames(get_rgb_shape(values.shape));
  for (size_t pixel = 0; 3 * pixel < frames.values.size(); ++pixel) {
    const float value = values.values[pixel * values.shape.channels + channel];
    if (value > 0) std::ranges::copy(get_ramp_color(value / top), &frames.values[3 * pixel]);
  }
  return frames;
}

Frames blend_channels(const Volume<float>& values, float top) {
  const int channels = values.shape.channels;
  std::vector<Light> lights(channels);
  Light white{};
  for (int channel = 0; channel < channels; ++channel) {
    lights[channel] = get_channel_light(channel, channels);
    for (int c = 0; c < 3; ++c) white[c] += lights[channel][c];
  }
  Frames frames(get_rgb_shape(values.shape));
  for (size_t i = 0; i < frames.values.size() && top > 0; ++i) {
    float sum = 0;
    for (int channel = 0; channel < channels; ++channel) {
      sum += lights[channel][i % 3] * values.values[i / 3 * channels + channel];
    }
    // With many channels some overlap is usual, and must not wash the image out.
    frames.values[i] = to_level(sum / (top * std::max(1.0F, 0.7F * white[i % 3])));
  }
  return frames;
}

std::string describe_channel_colors(int channels) {
  if (channels == 1) return "Brighter is stronger.";
  if (channels == 2) return "The first channel (on) is orange and the second (off) is blue.";
  if (channels == 3) return "The three channels are red, green and blue.";
  return std::format("Each of the {} channels has a hue, from red through green to violet.",
                     channels);
}

Frames tile_frames(const Frames& frames, int columns, int gap) {
  const Shape shape = frames.shape;
  columns = std::clamp(columns, 1, shape.frames);
  const int rows = (shape.frames + columns - 1) / columns;
  Frames sheet({1, rows * (shape.height + gap) - gap, columns * (shape.width + gap) - gap, 3}, 255);
  for (int i = 0; i < shape.frames; ++i) {
    const int top = i / columns * (shape.height + gap);
    const int left = i % columns * (shape.width + gap);
    for (int y = 0; y < shape.height; ++y) {
      for (int x = 0; x < shape.width; ++x) {
        for (int c = 0; c < 3; ++c) {
          sheet.at(0, top + y, left + x, c) = frames.at(i, y, x, c % shape.channels);
        }
      }
    }
  }
  return sheet;
}

std::string render_image(const Frames& frames, std::string_view description, int width) {
  return std::format(R"(<img alt="{}" width="{}" src="{}">)", html::escape(description), width,
                     html::make_data_uri("image/png", encode_png(frames)));
}

std::string render_strip(const Frames& frames, std::string_view description, int max_count,
                         int frame_width) {
  const Frames shown = make_preview(frames, max_count, frame_width);
  const int gap = std::max(1, shown.shape.width / 50);
  // Tall frames are held to the height of square ones.
  const int width =
      frame_width * shown.shape.width / std::max(shown.shape.width, shown.shape.height);
  return render_image(tile_frames(shown, max_count, gap), description,
                      shown.shape.frames * std::max(width, 1));
}

}  // namespace spikemotion::image
