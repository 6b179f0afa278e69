#include "spikemotion/encoding/fields.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numbers>
#include <numeric>

#include "spikemotion/core/vectorize.h"

namespace spikemotion {
namespace {

// Repeats the last frame, and centres the frames in zeros.
Volume<float> extend_volume(Volume<float> values, const Shape& target) {
  const Shape shape = values.shape;
  if (Shape{target.frames, target.height, target.width, shape.channels} == shape) return values;
  Volume<float> result({target.frames, target.height, target.width, shape.channels});
  const int height = std::min(shape.height, target.height);
  const int width = std::min(shape.width, target.width);
  for (int t = 0; t < target.frames; ++t) {
    for (int y = 0; y < height; ++y) {
      std::copy_n(&values.at(std::min(t, shape.frames - 1), y, 0), width * shape.channels,
                  &result.at(t, y + (target.height - height) / 2, (target.width - width) / 2));
    }
  }
  return result;
}

// The sum of the window that starts at each position of every `frame_step`th frame. Its spatial
// taps are `dilation` apart.
SPIKEMOTION_VECTORIZE Volume<float> sum_windows(const Volume<float>& values, Extent window,
                                                int frame_step, Extent dilation = {}) {
  const Shape& shape = values.shape;
  Volume<float> sums({(shape.frames - window.frames) / frame_step + 1,
                      shape.height - (window.height - 1) * dilation.height,
                      shape.width - (window.width - 1) * dilation.width, shape.channels});
  const size_t input_size = static_cast<size_t>(shape.width) * shape.channels;
  const size_t output_size = static_cast<size_t>(sums.shape.width) * shape.channels;
  std::vector<float> buffer(input_size);
  float* __restrict columns = buffer.data();
  for (int t = 0; t < sums.shape.frames; ++t) {
    for (int y = 0; y < sums.shape.height; ++y) {
      for (int row = 0; row < window.frames * window.height; ++row) {
        const float* input = &values.at(t * frame_step + row / window.height,
                                        y + row % window.height * dilation.height, 0);
        for (size_t i = 0; i < input_size; ++i) columns[i] = (row > 0 ? columns[i] : 0) + input[i];
      }
      float* __restrict output = &sums.at(t, y, 0);
      for (int x = 0; x < window.width; ++x) {
        const float* input = columns + x * dilation.width * shape.channels;
        for (size_t i = 0; i < output_size; ++i) output[i] += input[i];
      }
    }
  }
  return sums;
}

SPIKEMOTION_VECTORIZE void take_square_roots(std::vector<float>& values) {
  for (float& value : values) value = std::sqrt(std::abs(value));
}

// The sum over the channels of each value, or of its square.
Volume<float> sum_channels(const Volume<float>& values, bool squares) {
  const auto [frames, height, width, channels] = values.shape;
  Volume<float> sums({frames, height, width, 1});
  const float* cell = values.values.data();
  for (float& sum : sums.values) {
    sum = squares ? std::transform_reduce(cell, cell + channels, cell, 0.0F)
                  : std::reduce(cell, cell + channels);
    cell += channels;
  }
  return sums;
}

SPIKEMOTION_VECTORIZE void gather_cells(const float* origin, std::span<const size_t> offsets,
                                        int channels, float factor, float* __restrict output) {
  for (const size_t offset : offsets) {
    const float* cell = origin + offset;
    // The common count is spelt out so that it becomes one vector.
    if (channels == kDirectionCount) {
      for (int c = 0; c < kDirectionCount; ++c) output[c] = cell[c] * factor;
    } else {
      for (int c = 0; c < channels; ++c) output[c] = cell[c] * factor;
    }
    output += channels;
  }
}

}  // namespace

FieldSet::FieldSet(const CellGrid& grid, const CellSettings& settings, Extent kernel, Extent stride)
    : kernel_(kernel), coding_(settings.coding), shape_(grid.cells.shape) {
  if (grid.cells.values.empty()) return;
  const int pitch = settings.get_pitch();
  const auto get_span = [&](const Extent& pixels) {
    return Extent{kernel.frames * pixels.frames, kernel.height * pixels.height / pitch,
                  kernel.width * pixels.width / pitch};
  };
  const Extent min_span = get_span(std::ranges::min(settings.sizes, {}, &Extent::count));
  shape_.frames = std::max(shape_.frames, min_span.frames);
  shape_.height = std::max(shape_.height, min_span.height);
  shape_.width = std::max(shape_.width, min_span.width);
  const Volume<float> base = extend_volume(from_bfloat16(grid.cells), shape_);
  const Volume<float> base_sums = sum_channels(base, false);
  const bool is_gated = !grid.gate.values.empty();
  const Volume<float> base_gate = is_gated ? extend_volume(grid.gate, shape_) : Volume<float>();

  for (const Extent& pixels : settings.sizes) {
    const Extent size{pixels.frames, pixels.height / pitch, pixels.width / pitch};
    const Extent span = get_span(pixels);
    if (span.frames > shape_.frames || span.height > shape_.height || span.width > shape_.width) {
      continue;
    }
    const auto sum_fields = [&](const Volume<float>& cells) {
      return sum_windows(cells, kernel, 1, size);
    };
    Scale& scale = scales_.emplace_back(size, sum_windows(base, size, size.frames));
    if (coding_ == FieldCoding::kSqrt) {
      take_square_roots(scale.cells.values);
      scale.energies = sum_fields(sum_windows(base_sums, size, size.frames));
    } else {
      scale.energies = sum_fields(sum_channels(scale.cells, true));
    }
    const Volume<float> gate =
        is_gated ? sum_fields(sum_windows(base_gate, size, size.frames)) : Volume<float>();

    const int step_y = stride.height * ((size.height + 1) / 2);
    const int step_x = stride.width * ((size.width + 1) / 2);
    std::vector<Field> candidates;
    std::vector<float> magnitudes;
    for (int t = 0; t < scale.energies.shape.frames; t += stride.frames) {
      for (int y = (shape_.height - span.height) % step_y / 2; y + span.height <= shape_.height;
           y += step_y) {
        for (int x = (shape_.width - span.width) % step_x / 2; x + span.width <= shape_.width;
             x += step_x) {
          candidates.push_back({t, static_cast<uint16_t>(y), static_cast<uint16_t>(x),
                                static_cast<int32_t>(scales_.size() - 1)});
          magnitudes.push_back(is_gated ? gate.at(t, y, x) : 0);
        }
      }
    }
    candidate_count_ += candidates.size();
    const float threshold = is_gated ? compute_gate_threshold(magnitudes, settings, pixels) : 0;
    for (size_t i = 0; i < candidates.size(); ++i) {
      const Field& field = candidates[i];
      if (magnitudes[i] >= threshold && scale.energies.at(field.frame, field.y, field.x) > 1e-12F) {
        fields_.push_back(field);
      }
    }
  }
  // More fields would hardly change the pooled traces. The golden ratio avoids aliasing with rows.
  const double fraction = 1.0 * kMaxFields / static_cast<double>(fields_.size());
  double phase = 0;
  if (fraction < 1) {
    std::erase_if(fields_, [&](const Field&) {
      phase += std::numbers::phi - 1;
      phase -= phase >= 1 ? 1 : 0;
      return phase >= fraction;
    });
  }
}

std::array<float, 3> FieldSet::get_center(const Field& field) const {
  const Extent size = scales_[field.scale].size;
  const auto locate = [](int start, int span, int length) {
    return (static_cast<float>(start) + static_cast<float>(span) / 2) / static_cast<float>(length);
  };
  // Along time the fields, not the frames, are spread from 0 to 1, since clips may be very short.
  return {locate(field.frame, 1, scales_[field.scale].energies.shape.frames),
          locate(field.y, kernel_.height * size.height, shape_.height),
          locate(field.x, kernel_.width * size.width, shape_.width)};
}

void FieldSet::read_fields(std::span<const Field> fields, float* values) const {
  std::vector<size_t> offsets;
  int offsets_scale = -1;
  for (const Field& field : fields) {
    const Scale& scale = scales_[field.scale];
    if (field.scale != offsets_scale) {
      offsets_scale = field.scale;
      offsets.clear();
      for (int i = 0; i < kernel_.count(); ++i) {
        offsets.push_back(scale.cells.index(i / (kernel_.height * kernel_.width),
                                            i / kernel_.width % kernel_.height * scale.size.height,
                                            i % kernel_.width * scale.size.width));
      }
    }
    const float factor = coding_ == FieldCoding::kNone
                             ? 1
                             : 1 / std::sqrt(scale.energies.at(field.frame, field.y, field.x));
    gather_cells(&scale.cells.at(field.frame, field.y, field.x), offsets, shape_.channels, factor,
                 values);
    values += offsets.size() * shape_.channels;
  }
}

}  // namespace spikemotion
