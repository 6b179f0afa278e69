#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "spikemotion/core/large.h"

namespace spikemotion {

struct Shape {
  int frames = 0;
  int height = 0;
  int width = 0;
  int channels = 0;

  size_t frame_size() const { return static_cast<size_t>(height) * width * channels; }
  size_t size() const { return frames * frame_size(); }
  bool operator==(const Shape&) const = default;
};

/// A length along time, y and x: a kernel, a stride or a grid of pooling cells.
struct Extent {
  int frames = 1;
  int height = 1;
  int width = 1;

  int count() const { return frames * height * width; }
  bool operator==(const Extent&) const = default;
};

/// A dense (frame, y, x, channel) array in row-major order.
template <class T>
struct Volume {
  Shape shape;
  std::vector<T> values;

  Volume() = default;
  explicit Volume(Shape dimensions, T fill = T{}) : shape(dimensions) {
    reserve_large(values, shape.size());
    values.resize(shape.size(), fill);
  }

  size_t index(int frame, int y, int x, int channel = 0) const {
    return ((static_cast<size_t>(frame) * shape.height + y) * shape.width + x) * shape.channels +
           channel;
  }
  T& at(int frame, int y, int x, int channel = 0) { return values[index(frame, y, x, channel)]; }
  const T& at(int frame, int y, int x, int channel = 0) const {
    return values[index(frame, y, x, channel)];
  }
  std::span<T> frame(int i) { return {values.data() + index(i, 0, 0), shape.frame_size()}; }
  std::span<const T> frame(int i) const {
    return {values.data() + index(i, 0, 0), shape.frame_size()};
  }
  bool operator==(const Volume&) const = default;
};

}  // namespace spikemotion
