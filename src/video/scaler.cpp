#include "scaler.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace spikemotion::video {
namespace {

struct Size {
  double width;
  double height;

  double get_aspect() const { return width / height; }
};

Size get_display_size(const Image& image) {
  const double width = image.pixels->width * image.pixel_aspect;
  const double height = image.pixels->height;
  return image.orientation.transpose ? Size{height, width} : Size{width, height};
}

double round_to_pixels(double length) { return std::max(1.0, std::round(length)); }

Size get_sampled_size(Size displayed, const Sampling& sampling) {
  const Size scaled{round_to_pixels(displayed.width * sampling.scale),
                    round_to_pixels(displayed.height * sampling.scale)};
  const double area = static_cast<double>(sampling.size) * sampling.size;
  if (area == 0 || scaled.width * scaled.height <= area) return scaled;
  const auto get_side = [&](double aspect) {
    return std::clamp(std::floor(std::sqrt(area * aspect) + 1e-9), 1.0, area);
  };
  return {get_side(scaled.get_aspect()), get_side(1 / scaled.get_aspect())};
}

// Copies `from`, made upright, to the rectangle that starts at `origin`.
void copy_upright(const AVFrame& from, Orientation orientation, int channels, uint8_t* origin,
                  int row_bytes) {
  const int width = orientation.transpose ? from.height : from.width;
  const int height = orientation.transpose ? from.width : from.height;
  const ptrdiff_t x_step = orientation.transpose ? from.linesize[0] : channels;
  const ptrdiff_t y_step = orientation.transpose ? channels : from.linesize[0];
  for (int y = 0; y < height; ++y) {
    const uint8_t* line = from.data[0] + (orientation.flip_y ? height - 1 - y : y) * y_step;
    uint8_t* row = origin + static_cast<ptrdiff_t>(y) * row_bytes;
    if (!orientation.transpose && !orientation.flip_x) {
      std::copy_n(line, width * channels, row);
      continue;
    }
    for (int x = 0; x < width; ++x) {
      const uint8_t* pixel = line + (orientation.flip_x ? width - 1 - x : x) * x_step;
      for (int channel = 0; channel < channels; ++channel) *row++ = pixel[channel];
    }
  }
}

// Maps `crop`, in upright coordinates of a frame of `size`, to stored pixels of `image`.
Region get_stored_region(const Image& image, const Region& crop, Size size) {
  const auto map_interval = [](int start, int length, double extent, int stored_extent, bool flip) {
    const double scale = stored_extent / round_to_pixels(extent);
    const int first = std::min<int>(std::lround(start * scale), stored_extent - 1);
    const int end =
        std::clamp<int>(std::lround((start + length) * scale), first + 1, stored_extent);
    return std::pair(flip ? stored_extent - end : first, end - first);
  };
  const auto [transpose, flip_x, flip_y] = image.orientation;
  const AVFrame& frame = *image.pixels;
  const auto [x, width] =
      map_interval(crop.x, crop.width, size.width, transpose ? frame.height : frame.width, flip_x);
  const auto [y, height] = map_interval(crop.y, crop.height, size.height,
                                        transpose ? frame.width : frame.height, flip_y);
  return transpose ? Region{y, x, height, width} : Region{x, y, width, height};
}

// False where neighbouring pixels share bytes, as in YUYV, 1-bit and Bayer formats.
bool has_addressable_pixels(const AVFrame& frame) {
  const AVPixFmtDescriptor& descriptor = get_descriptor(frame);
  return !(descriptor.flags & (AV_PIX_FMT_FLAG_BITSTREAM | AV_PIX_FMT_FLAG_BAYER)) &&
         (descriptor.log2_chroma_w == 0 || (descriptor.flags & AV_PIX_FMT_FLAG_PLANAR));
}

}  // namespace

Scaler::Scaler(std::string name, const Image& first, const Sampling& sampling,
               std::optional<Region> crop)
    : name_(std::move(name)),
      first_width_(get_display_size(first).width),
      first_height_(get_display_size(first).height),
      crop_(crop),
      fast_(sampling.fast) {
  Size size{first_width_, first_height_};
  if (crop) {
    const auto [x, y, width, height] = *crop;
    if (x < 0 || y < 0 || width < 1 || height < 1 || width > round_to_pixels(size.width) - x ||
        height > round_to_pixels(size.height) - y) {
      fail(
          "{}: expected a crop inside the frame of {} x {} pixels, got x={}, y={}, width={}, "
          "height={}",
          name_, round_to_pixels(size.width), round_to_pixels(size.height), x, y, width, height);
    }
    size = {static_cast<double>(width), static_cast<double>(height)};
  }
  size = get_sampled_size(size, sampling);
  require_frame_size(name_, size.width, size.height);
  shape_ = {1, static_cast<int>(size.height), static_cast<int>(size.width), sampling.color ? 3 : 1};
}

void Scaler::scale(const Image& image, std::span<uint8_t> frame) {
  const double aspect_ratio = get_display_size(image).get_aspect() / (first_width_ / first_height_);
  Shape fitted = shape_;
  fitted.width = static_cast<int>(round_to_pixels(shape_.width * std::min(1.0, aspect_ratio)));
  fitted.height = static_cast<int>(round_to_pixels(shape_.height / std::max(1.0, aspect_ratio)));
  if (fitted != shape_) std::ranges::fill(frame, 0);

  Layout to = get_layout(fitted);
  if (image.orientation.transpose) std::swap(to.width, to.height);
  const Owned<AVFrame> view = make_view(image);
  const bool scales_luma = fast_ && shape_.channels == 1 && LumaScaler::supports(*view);
  const AVFrame& scaled =
      scales_luma ? luma_scaler_.scale(*view, to) : convert(converter_, *view, to);
  const int row_bytes = shape_.width * shape_.channels;
  const int offset = (shape_.height - fitted.height) / 2 * row_bytes +
                     (shape_.width - fitted.width) / 2 * shape_.channels;
  copy_upright(scaled, image.orientation, shape_.channels, &frame[offset], row_bytes);
}

// Returns the pixels to scale, by reference where possible: the crop, and one field if interlaced.
Owned<AVFrame> Scaler::make_view(const Image& image) {
  const AVFrame* frame = image.pixels.get();
  if (crop_ && !has_addressable_pixels(*frame)) {
    frame = &convert(unpacker_, *frame,
                     get_layout(Shape{1, frame->height, frame->width, shape_.channels}));
  }
  Owned<AVFrame> view = take_ownership(av_frame_clone(frame));
  if (crop_) {
    const Region region = get_stored_region(image, *crop_, {first_width_, first_height_});
    view->crop_left = region.x;
    view->crop_top = region.y;
    view->crop_right = view->width - region.x - region.width;
    view->crop_bottom = view->height - region.y - region.height;
    av_frame_apply_cropping(view.get(), AV_FRAME_CROP_UNALIGNED);
  }
  // The two fields show different instants. One alone has no combing along moving edges.
  if (is_interlaced(*image.pixels) && view->height >= 4) {
    view->height /= 2;
    for (int& stride : view->linesize) stride *= 2;
  }
  return view;
}

const AVFrame& Scaler::convert(Converter& converter, const AVFrame& frame, const Layout& to) const {
  const auto converted = converter.convert(frame, to);
  if (!converted) fail("{}: {}", name_, converted.error());
  return **converted;
}

}  // namespace spikemotion::video
