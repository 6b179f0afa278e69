#pragma once

#include "source.h"

namespace spikemotion::video {

/// The white level of 16-bit and floating-point pixels, which their format does not state: cameras
/// store 10, 12 or 14 significant bits in 16. It is the least of 2^8, 2^10, 2^12 and so on that is
/// above every value seen, or 1 for floating-point values up to 1.
class ValueRange {
 public:
  /// Whether `frame` has 16-bit or floating-point grey or RGB pixels.
  static bool applies_to(const AVFrame& frame);

  /// 0 until a frame is seen.
  float get_white_level() const { return white_level_; }
  /// Includes frames from all parts of `source`, since its first frames may be dark.
  void probe(Source& source);
  /// Includes `frame` in the range, then converts it to 8 bits, unless it uses all 16.
  std::shared_ptr<const AVFrame> normalize(std::shared_ptr<const AVFrame> frame);

 private:
  void include(const AVFrame& frame);

  float white_level_ = 0;
};

}  // namespace spikemotion::video
