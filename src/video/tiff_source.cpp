#include "tiff_source.h"

extern "C" {
#include <libavutil/imgutils.h>
}

#include <tiffio.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <vector>

#include "orientation.h"
#include "spikemotion/core/text.h"

namespace spikemotion::video {
namespace {

using namespace std::string_view_literals;

// Converts consecutive samples of `bits` bits to float.
using SampleUnpacker = void (*)(const uint8_t* bytes, int bits, std::span<float> samples);

template <class T>
void unpack_samples(const uint8_t* bytes, int /*bits*/, std::span<float> samples) {
  for (float& sample : samples) {
    T value;
    std::memcpy(&value, bytes, sizeof value);
    bytes += sizeof value;
    sample = static_cast<float>(value);
  }
}

// Samples of 9 to 15 bits are packed with the most significant bit first.
void unpack_bit_fields(const uint8_t* bytes, int bits, std::span<float> samples) {
  uint32_t buffer = 0;
  int buffered_bits = 0;
  for (float& sample : samples) {
    for (; buffered_bits < bits; buffered_bits += 8) buffer = buffer << 8 | *bytes++;
    buffered_bits -= bits;
    sample = static_cast<float>(buffer >> buffered_bits & ((1U << bits) - 1));
  }
}

SampleUnpacker find_unpacker(int sample_format, int bits) {
  if (sample_format == SAMPLEFORMAT_IEEEFP) {
    return bits == 32 ? unpack_samples<float> : bits == 64 ? unpack_samples<double> : nullptr;
  }
  if (sample_format == SAMPLEFORMAT_INT) {
    return bits == 16 ? unpack_samples<int16_t> : bits == 32 ? unpack_samples<int32_t> : nullptr;
  }
  if (sample_format != SAMPLEFORMAT_UINT) return nullptr;
  if (bits == 8) return unpack_samples<uint8_t>;
  if (bits == 16) return unpack_samples<uint16_t>;
  if (bits == 32) return unpack_samples<uint32_t>;
  return bits > 8 && bits < 16 ? unpack_bit_fields : nullptr;
}

AVPixelFormat select_pixel_format(int sample_format, int bits, bool is_color) {
  if (sample_format != SAMPLEFORMAT_UINT || bits > 16)
    return is_color ? AV_PIX_FMT_GBRPF32 : AV_PIX_FMT_GRAYF32;
  if (bits > 8) return is_color ? AV_PIX_FMT_RGB48 : AV_PIX_FMT_GRAY16;
  return is_color ? AV_PIX_FMT_RGB24 : AV_PIX_FMT_GRAY8;
}

// Stores every `stride`-th of `samples` in one channel of a row of `frame`.
void store_samples(AVFrame& frame, int x, int y, int channel, const float* samples, int stride,
                   int count) {
  const AVComponentDescriptor& component = get_descriptor(frame).comp[channel];
  uint8_t* output = frame.data[component.plane] + ptrdiff_t{y} * frame.linesize[component.plane] +
                    x * component.step + component.offset;
  const auto store_as = [&]<class T>(T) {
    for (int i = 0; i < count; ++i) {
      const auto value = static_cast<T>(samples[i * stride]);
      std::memcpy(output + i * component.step, &value, sizeof value);
    }
  };
  if (component.depth == 8) return store_as(uint8_t{});
  if (component.depth == 16) return store_as(uint16_t{});
  store_as(float{});
}

class TiffFile {
 public:
  explicit TiffFile(const std::filesystem::path& path) : name_(path.string()) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
        require_allocation(TIFFOpenOptionsAlloc()), TIFFOpenOptionsFree);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), kMaxBlockBytes);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), record_message, &error_message_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), record_message, nullptr);
    // No memory mapping, which would count a long stack as resident memory.
    tiff_.reset(TIFFOpenExt(path.c_str(), "rm", options.get()));
    if (!tiff_) throw_read_error();
    const char* description = "";
    TIFFGetField(tiff_.get(), TIFFTAG_IMAGEDESCRIPTION, &description);
    const std::string first_description = description;
    error_message_.clear();
    do {
      const bool is_auxiliary =
          get_field<uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK);
      if (!is_auxiliary) page_offsets_.push_back(TIFFCurrentDirOffset(tiff_.get()));
      if (TIFFLastDirectory(tiff_.get())) break;
      if (!TIFFReadDirectory(tiff_.get())) throw_read_error();
    } while (true);
    if (!error_message_.empty()) throw_read_error();
    if (page_offsets_.empty()) fail("{}: the file has no full-resolution page", name_);
    if (first_description.starts_with("ImageJ=")) require_time_series(first_description);
  }
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  int64_t get_page_count() const { return std::ssize(page_offsets_); }

  Image read_page(int64_t index) {
    if (!TIFFSetSubDirectory(tiff_.get(), page_offsets_[index])) throw_read_error();
    const auto width = get_field<uint32_t>(TIFFTAG_IMAGEWIDTH);
    const auto height = get_field<uint32_t>(TIFFTAG_IMAGELENGTH);
    require_frame_size(name_, width, height);
    if (width == 0 || height == 0) throw_read_error();
    const int bits = get_field<uint16_t>(TIFFTAG_BITSPERSAMPLE);
    const int sample_format = get_field<uint16_t>(TIFFTAG_SAMPLEFORMAT);
    const int photometric = get_field<uint16_t>(TIFFTAG_PHOTOMETRIC);
    const bool is_color =
        photometric == PHOTOMETRIC_RGB && get_field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL) >= 3;
    const SampleUnpacker unpack = find_unpacker(sample_format, bits);
    const bool is_direct = unpack && (is_color || photometric == PHOTOMETRIC_MINISBLACK);
    Owned<AVFrame> frame = make_frame(
        {static_cast<int>(width), static_cast<int>(height),
         is_direct ? select_pixel_format(sample_format, bits, is_color) : AV_PIX_FMT_0BGR32, true});
    if (is_direct) {
      read_blocks(*frame, unpack, bits);
    } else {
      read_rgba(*frame);
    }
    return {std::move(frame), decode_exif_orientation(get_field<uint16_t>(TIFFTAG_ORIENTATION))};
  }

 private:
  // One strip of the largest frame, in 32-bit RGBA.
  static constexpr tmsize_t kMaxBlockBytes = tmsize_t{16} * kMaxFrameSide * kMaxFrameSide;

  static int record_message(TIFF*, void* output, const char*, const char* format,
                            va_list arguments) {
    std::array<char, 256> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    if (output) *static_cast<std::string*>(output) = text.data();
    return 1;
  }

  [[noreturn]] void throw_read_error() const {
    fail("{}: the TIFF file is corrupt, truncated or unsupported: {}", name_,
         escape_unprintable(error_message_));
  }

  template <class T>
  T get_field(uint32_t tag) const {
    T value = 0;
    TIFFGetFieldDefaulted(tiff_.get(), tag, &value);
    return value;
  }

  // ImageJ interleaves channels and slices as pages, and above 4 GB lists only the first page.
  void require_time_series(std::string_view description) const {
    const auto get_count = [&](std::string_view key) {
      int64_t count = 1;
      if (const size_t start = description.find(key); start != std::string_view::npos) {
        std::from_chars(description.data() + start + key.size(), std::to_address(description.end()),
                        count);
      }
      return count;
    };
    const int64_t image_count = get_count("\nimages=");
    const int64_t frame_count = std::max(get_count("\nframes="), get_count("\nslices="));
    if (image_count > get_page_count() ||
        (image_count > frame_count && (frame_count > 1 || get_count("\nchannels=") > 1))) {
      fail(
          "{}: expected one page for each frame, got an ImageJ stack of {} images in {} pages for "
          "{} frames; export one channel and slice as OME-TIFF",
          name_, image_count, get_page_count(), frame_count);
    }
  }

  // Reads grey or RGB samples at full precision. A strip is handled as a tile of the full width.
  void read_blocks(AVFrame& frame, SampleUnpacker unpack, int bits) {
    TIFF* tiff = tiff_.get();
    const bool is_tiled = TIFFIsTiled(tiff);
    const int64_t block_width = is_tiled ? get_field<uint32_t>(TIFFTAG_TILEWIDTH) : frame.width;
    const int64_t block_height =
        get_field<uint32_t>(is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
    const tmsize_t block_bytes = is_tiled ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
    const tmsize_t row_bytes = is_tiled ? TIFFTileRowSize(tiff) : TIFFScanlineSize(tiff);
    if (block_width == 0 || block_height == 0 || block_bytes <= 0 || block_bytes > kMaxBlockBytes)
      throw_read_error();
    const int channel_count = get_descriptor(frame).nb_components;
    const bool is_planar = get_field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    const int stride = is_planar ? 1 : get_field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    const auto block = std::make_unique_for_overwrite<uint8_t[]>(block_bytes);
    std::vector<float> samples;
    for (int plane = 0; plane < (is_planar ? channel_count : 1); ++plane) {
      for (int64_t top = 0; top < frame.height; top += block_height) {
        for (int64_t left = 0; left < frame.width; left += block_width) {
          const tmsize_t size = is_tiled
                                    ? TIFFReadTile(tiff, block.get(), left, top, 0, plane)
                                    : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane),
                                                           block.get(), block_bytes);
          const int width = std::min(block_width, frame.width - left);
          const int height = std::min(block_height, frame.height - top);
          if (size < height * row_bytes) throw_read_error();
          samples.resize(static_cast<size_t>(width) * stride);
          for (int y = 0; y < height; ++y) {
            unpack(block.get() + y * row_bytes, bits, samples);
            for (int i = 0; i < (is_planar ? 1 : channel_count); ++i) {
              store_samples(frame, left, top + y, plane + i, &samples[i], stride, width);
            }
          }
        }
      }
    }
  }

  // libtiff converts the other kinds to 8 bits: palette, bilevel, inverted, YCbCr and CMYK.
  void read_rgba(AVFrame& frame) {
    std::vector<uint32_t> pixels(static_cast<size_t>(frame.width) * frame.height);
    // Requesting the file's own orientation leaves the pixels in stored order.
    if (!TIFFReadRGBAImageOriented(tiff_.get(), frame.width, frame.height, pixels.data(),
                                   get_field<uint16_t>(TIFFTAG_ORIENTATION), 1)) {
      throw_read_error();
    }
    av_image_copy_plane(frame.data[0], frame.linesize[0],
                        reinterpret_cast<const uint8_t*>(pixels.data()), 4 * frame.width,
                        4 * frame.width, frame.height);
  }

  std::string name_;
  std::string error_message_;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
  std::vector<uint64_t> page_offsets_;
};

}  // namespace

bool is_tiff_file(const std::filesystem::path& path) {
  std::error_code missing;
  if (path == "-" || !std::filesystem::is_regular_file(path, missing)) return false;
  std::string signature(4, ' ');
  std::ifstream(path, std::ios::binary).read(signature.data(), std::ssize(signature));
  return std::ranges::contains(std::array{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}, signature);
}

std::unique_ptr<Source> open_tiff(const std::filesystem::path& path, double rate) {
  const auto file = std::make_shared<TiffFile>(path);
  return open_sequence(path, file->get_page_count(), rate,
                       [file](int64_t index) { return file->read_page(index); });
}

}  // namespace spikemotion::video
