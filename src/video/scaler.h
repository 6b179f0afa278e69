#pragma once

#include <optional>
#include <span>
#include <string>

#include "luma_scaler.h"
#include "source.h"

namespace spikemotion::video {

/// Crops and scales images to upright frames of one shape, which the first image determines.
class Scaler {
 public:
  Scaler(std::string name, const Image& first, const Sampling& sampling,
         std::optional<Region> crop);

  /// Of one frame.
  const Shape& get_shape() const { return shape_; }
  /// An image with another aspect ratio than the first is centred between black bars.
  void scale(const Image& image, std::span<uint8_t> frame);

 private:
  Owned<AVFrame> make_view(const Image& image);
  const AVFrame& convert(Converter& converter, const AVFrame& frame, const Layout& to) const;

  std::string name_;
  Shape shape_;
  /// The displayed size of the first image.
  double first_width_;
  double first_height_;
  std::optional<Region> crop_;
  bool fast_;
  Converter converter_;
  Converter unpacker_;
  LumaScaler luma_scaler_;
};

}  // namespace spikemotion::video
