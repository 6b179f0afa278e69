#include "luma_scaler.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <string_view>

namespace spikemotion::video {

LumaScaler::Filter::Filter(int input_size, int output_size) : starts(output_size) {
  for (int i = 0; i < output_size; ++i) {
    starts[i] = i * input_size / output_size;
    tap_count = std::max(tap_count, ((i + 1) * input_size - 1) / output_size + 1 - starts[i]);
  }
  for (int i = 0; i < output_size; ++i) {
    starts[i] = std::min(starts[i], input_size - tap_count);
    // Differences of the rounded cumulative coverage sum to exactly 256.
    const auto get_coverage = [&](int input_index) {
      const int covered = std::clamp(input_index * output_size - i * input_size, 0, input_size);
      return (256 * covered + input_size / 2) / input_size;
    };
    for (int k = starts[i]; k < starts[i] + tap_count; ++k)
      weights.push_back(get_coverage(k + 1) - get_coverage(k));
  }
}

bool LumaScaler::supports(const AVFrame& frame) {
  const AVPixFmtDescriptor& descriptor = get_descriptor(frame);
  return !(descriptor.flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) &&
         descriptor.comp[0].depth == 8 && descriptor.comp[0].step == 1;
}

void LumaScaler::configure(const Layout& from, const Layout& to) {
  from_ = from;
  to_ = to;
  horizontal_ = Filter(from.width, to.width);
  vertical_ = Filter(from.height, to.height);
  row_.resize(from.width);
  output_ = make_frame(to);
  const bool is_full_range = from.full_range || from.format == AV_PIX_FMT_GRAY8 ||
                             std::string_view(av_get_pix_fmt_name(from.format)).starts_with("yuvj");
  for (auto [index, value] : std::views::enumerate(range_table_)) {
    const double luma = (index + 0.5) / 4;
    value = std::clamp(std::round(is_full_range ? luma : (luma - 16.125) * 255 / 219), 0.0, 255.0);
  }
}

// A kTapCount of 0 selects the count at run time.
template <int kTapCount>
void LumaScaler::filter_row(uint8_t* __restrict output) const {
  const int tap_count = kTapCount > 0 ? kTapCount : horizontal_.tap_count;
  const uint16_t* weights = horizontal_.weights.data();
  for (const int start : horizontal_.starts) {
    uint32_t sum = 0;
    for (int k = 0; k < tap_count; ++k) sum += uint32_t{*weights++} * row_[start + k];
    *output++ = range_table_[sum >> 14];
  }
}

// The vertical pass is first, since it vectorizes and leaves fewer rows for the horizontal one.
const AVFrame& LumaScaler::scale(const AVFrame& frame, const Layout& to) {
  if (const Layout from = get_layout(frame); from != from_ || to != to_) configure(from, to);
  const int width = frame.width;
  for (int y = 0; y < to.height; ++y) {
    std::ranges::fill(row_, 0);
    uint16_t* __restrict sums = row_.data();
    for (int k = 0; k < vertical_.tap_count; ++k) {
      const uint16_t weight = vertical_.weights[y * vertical_.tap_count + k];
      if (weight == 0) continue;
      const uint8_t* input = frame.data[0] + ptrdiff_t{vertical_.starts[y] + k} * frame.linesize[0];
      for (int x = 0; x < width; ++x) sums[x] += weight * input[x];
    }
    uint8_t* output = output_->data[0] + ptrdiff_t{y} * output_->linesize[0];
    switch (horizontal_.tap_count) {
      case 1:
        filter_row<1>(output);
        break;
      case 2:
        filter_row<2>(output);
        break;
      case 3:
        filter_row<3>(output);
        break;
      case 4:
        filter_row<4>(output);
        break;
      default:
        filter_row<0>(output);
    }
  }
  return *output_;
}

}  // namespace spikemotion::video
