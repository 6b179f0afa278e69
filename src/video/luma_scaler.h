#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "ffmpeg.h"

namespace spikemotion::video {

/// Resizes an 8-bit luma plane to full-range grey by area, in fixed point. It is cheaper than
/// swscale's bit-exact path, and as deterministic.
class LumaScaler {
 public:
  static bool supports(const AVFrame& frame);

  /// The result is valid until the next call.
  const AVFrame& scale(const AVFrame& frame, const Layout& to);

 private:
  /// Output i is the sum over k < tap_count of weights[i * tap_count + k] * input[starts[i] + k].
  struct Filter {
    Filter() = default;
    Filter(int input_size, int output_size);

    int tap_count = 0;
    std::vector<int> starts;
    /// Those of one output sum to 256.
    std::vector<uint16_t> weights;
  };

  void configure(const Layout& from, const Layout& to);
  template <int kTapCount>
  void filter_row(uint8_t* output) const;

  Layout from_;
  Layout to_;
  Filter horizontal_;
  Filter vertical_;
  /// From luma with 2 fractional bits to full range.
  std::array<uint8_t, 1024> range_table_{};
  std::vector<uint16_t> row_;
  Owned<AVFrame> output_;
};

}  // namespace spikemotion::video
