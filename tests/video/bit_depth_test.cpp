#include <tiffio.h>

#include <fstream>

#include "video/fixtures.h"

namespace spikemotion {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct TiffLayout {
  // "w" is TIFF, "w8" BigTIFF and "wb" big-endian.
  const char* mode = "w";
  bool is_tiled = false;
  bool is_planar = false;
  int orientation = ORIENTATION_TOPLEFT;
  int photometric = PHOTOMETRIC_MINISBLACK;
  const char* description = "";
};

class bit_depth : public VideoTest {
 protected:
  // Writes a page for each frame, with samples of type T multiplied by `gain`.
  template <class T>
  std::filesystem::path write_tiff(const Clip& clip, double gain, const TiffLayout& layout = {}) {
    constexpr int kBlockSide = 16;
    const auto [frames, height, width, channels] = clip.pixels.shape;
    const int block_width = layout.is_tiled ? kBlockSide : width;
    const int stride = layout.is_planar ? 1 : channels;
    TIFF* tiff = TIFFOpen((directory / "a.tif").c_str(), layout.mode);
    for (int frame = 0; frame < frames; ++frame) {
      for (const auto& [tag, value] : std::initializer_list<std::pair<int, int>>{
               {TIFFTAG_IMAGEWIDTH, width},
               {TIFFTAG_IMAGELENGTH, height},
               {TIFFTAG_SAMPLESPERPIXEL, channels},
               {TIFFTAG_BITSPERSAMPLE, 8 * sizeof(T)},
               {TIFFTAG_ORIENTATION, layout.orientation},
               {TIFFTAG_SAMPLEFORMAT,
                std::floating_point<T> ? SAMPLEFORMAT_IEEEFP : SAMPLEFORMAT_UINT},
               {TIFFTAG_PHOTOMETRIC, channels == 3 ? PHOTOMETRIC_RGB : layout.photometric},
               {TIFFTAG_PLANARCONFIG,
                layout.is_planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG},
               {TIFFTAG_COMPRESSION, COMPRESSION_LZW},
               {layout.is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, kBlockSide}}) {
        TIFFSetField(tiff, tag, value);
      }
      if (layout.is_tiled) TIFFSetField(tiff, TIFFTAG_TILEWIDTH, kBlockSide);
      TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, layout.description);
      uint32_t block_index = 0;
      for (int plane = 0; plane < channels / stride; ++plane) {
        for (int top = 0; top < height; top += kBlockSide) {
          for (int left = 0; left < width; left += block_width) {
            std::vector<T> block;
            for (int y = top; y < top + kBlockSide && (layout.is_tiled || y < height); ++y) {
              for (int i = 0; i < block_width * stride; ++i) {
                block.push_back(gain * clip.pixels.at(frame, y % height,
                                                      (left + i / stride) % width,
                                                      plane + i % stride));
              }
            }
            (layout.is_tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(
                tiff, block_index++, block.data(), block.size() * sizeof(T));
          }
        }
      }
      TIFFWriteDirectory(tiff);
    }
    TIFFClose(tiff);
    return directory / "a.tif";
  }
};

using tiff_file = bit_depth;

TEST_F(tiff_file, layouts_and_sample_types) {
  for (const Clip& clip : {make_scene(3, 21, 35), to_grey(make_scene(3, 21, 35))}) {
    const Sampling sampling{.color = clip.pixels.shape.channels == 3};
    for (const TiffLayout& layout :
         {TiffLayout{}, {"w8", true}, {"wb", false, true}, {"w", true, true}}) {
      const auto get_error = [&](const auto& path) {
        return compute_rms_error(read_video(path, sampling), clip);
      };
      EXPECT_EQ(get_error(write_tiff<uint8_t>(clip, 1, layout)), 0);
      EXPECT_EQ(get_error(write_tiff<uint16_t>(clip, 16, layout)), 0);
      EXPECT_LT(get_error(write_tiff<uint16_t>(clip, 257, layout)), 1);
      EXPECT_EQ(get_error(write_tiff<float>(clip, 1 / 255.0, layout)), 0);
      EXPECT_EQ(get_error(write_tiff<double>(clip, 1, layout)), 0);
    }
  }
}

TEST_F(tiff_file, orientation) {
  const Clip stored = to_grey(make_scene(1, 21, 35));
  for (const int photometric : {PHOTOMETRIC_MINISBLACK, PHOTOMETRIC_MINISWHITE}) {
    Clip expected{Volume<uint8_t>({1, 35, 21, 1})};
    for (int i = 0; i < 35 * 21; ++i) {
      const uint8_t value = stored.pixels.at(0, 20 - i % 21, i / 21);
      expected.pixels.values[i] = photometric == PHOTOMETRIC_MINISWHITE ? 255 - value : value;
    }
    const auto path = write_tiff<uint8_t>(
        stored, 1, {.orientation = ORIENTATION_RIGHTTOP, .photometric = photometric});
    EXPECT_EQ(read_video(path).pixels, expected.pixels);
  }
}

TEST_F(tiff_file, error_messages) {
  const std::string bytes = read_bytes(write_tiff<uint8_t>(make_counter(4), 1));
  EXPECT_THAT(capture_read_error(directory.path()), HasSubstr("a.tif: expected one page"));
  EXPECT_THAT(capture_read_error(directory.write("a.tif", bytes.substr(0, bytes.size() * 3 / 5))),
              HasSubstr("a.tif: the TIFF file is corrupt"));
  EXPECT_THAT(capture_read_error(write_tiff<uint8_t>(
                  make_counter(4), 1, {.description = "ImageJ=1\nimages=4\nchannels=2\nframes=2"})),
              HasSubstr("4 images in 4 pages for 2 frames"));
  EXPECT_EQ(read_video(write_tiff<uint8_t>(make_counter(4), 1,
                                           {.description = "ImageJ=1\nimages=4\nslices=4"}))
                .times.size(),
            4);
}

TEST_F(tiff_file, corruption_at_any_offset) {
  for (const bool is_tiled : {false, true}) {
    const std::string bytes =
        read_bytes(write_tiff<uint16_t>(make_counter(1), 16, {.is_tiled = is_tiled}));
    for (size_t offset = 4; offset < bytes.size(); ++offset) {
      for (const char value : {'\0', '\x0c', '\xff'}) {
        std::ofstream(directory / "b.tif") << std::string(bytes).replace(offset, 1, 1, value);
        EXPECT_THAT(capture_read_error(directory / "b.tif", {.size = 8}),
                    ::testing::AnyOf("(accepted)", HasSubstr("b.tif: ")));
      }
    }
  }
}

TEST_F(bit_depth, dark_first_frames) {
  const Clip clip = make_counter(60);
  for (const int gain : {4, 16, 64}) {
    const auto path = encode_clip(
        clip, std::format("-vf format=gray16le,lut=c0=val/257*{} -c:v ffv1", gain), "a.mkv");
    EXPECT_EQ(read_video(path).pixels, clip.pixels) << gain;
    EXPECT_THAT(get_frame_indices(read_video(path, {}, {.frames = {2, 3}})), ElementsAre(1, 2));
    FrameStream stream(path, {}, monitor);
    EXPECT_EQ(read_all_frames(stream).pixels, clip.pixels) << gain;
  }
}

TEST_F(bit_depth, one_bright_frame) {
  Clip clip{Volume<uint8_t>({60, 2, 2, 1}, 20)};
  clip.pixels.values.back() = 250;
  const auto path = write_tiff<uint16_t>(clip, 16);
  EXPECT_EQ(read_video(path).pixels, clip.pixels);
  FrameStream stream(path, {}, monitor);
  read_all_frames(stream);
  EXPECT_THAT(std::exchange(warnings, {}),
              ElementsAre(HasSubstr("up to 1024, but later ones need 4096")));
}

}  // namespace
}  // namespace spikemotion
