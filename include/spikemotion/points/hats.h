#pragma once

#include <array>
#include <span>
#include <vector>

namespace spikemotion {

/// A Mexican hat of zero mean and unit norm: gain x (centre - surround), both Gaussians.
struct Hat {
  /// Pixels between neighbouring neurons. Neuron i is centred on pixel i x stride + stride / 2.
  int stride = 1;
  int radius = 0;
  float gain = 1;
  /// The centre and the surround along one axis, from -radius to radius. Each sums to 1.
  std::array<std::vector<float>, 2> profiles;

  /// The hat of centre sigma 0.5 x 2^scale, with a surround three times as wide.
  explicit Hat(int scale);
  float at(int dy, int dx) const;
  /// The number of neurons along an axis of `pixels`.
  int count_neurons(int pixels) const { return (pixels + stride - 1 - stride / 2) / stride; }
  int pixel(int neuron) const { return neuron * stride + stride / 2; }
};

inline constexpr int kMaxScales = 6;

/// Neurons with Mexican-hat fields at several scales, over an image with replicated borders.
class Retina {
 public:
  /// The neurons of one scale: `rows` x `columns` responses from index `begin`.
  struct Level {
    Hat hat;
    int rows = 0;
    int columns = 0;
    size_t begin = 0;
  };

  /// Scales too coarse to have a neuron in the image are omitted.
  Retina(int height, int width, int scales);

  int height() const { return height_; }
  int width() const { return width_; }
  size_t size() const { return size_; }
  const std::vector<Level>& levels() const { return levels_; }

  /// Each neuron's response to an image of height x width.
  std::vector<float> respond(std::span<const float> image) const;

 private:
  int height_;
  int width_;
  size_t size_ = 0;
  std::vector<Level> levels_;
};

}  // namespace spikemotion
