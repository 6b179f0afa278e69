#include <array>

#include "spikemotion/core/parallel.h"
#include "video/fixtures.h"

namespace spikemotion {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;
using namespace std::string_literals;
using video_files = VideoTest;
using video_errors = VideoTest;

struct Variant {
  const char* file;
  std::string arguments;
  double tolerance = 4;
};

class video_format : public VideoTest, public ::testing::WithParamInterface<Variant> {};

void PrintTo(const Variant& variant, std::ostream* out) { *out << variant.file; }

TEST_P(video_format, color_and_grey) {
  const Variant& variant = GetParam();
  const auto path = encode_clip(make_scene(), variant.arguments, variant.file);
  EXPECT_LT(compute_rms_error(read_video(path, {.color = true}), make_scene()), variant.tolerance);
  EXPECT_LT(compute_rms_error(read_video(path), to_grey(make_scene())), variant.tolerance);
  const Clip half = read_video(path, {.rate = 25, .scale = 0.5});
  EXPECT_LT(compute_rms_error(half, to_grey(make_scene(6, 24, 32))), variant.tolerance);
  EXPECT_EQ(read_video(path).rate, 25);
}

INSTANTIATE_TEST_SUITE_P(
    formats, video_format,
    ::testing::Values(
        Variant{"h264.mp4", kH264}, Variant{"h264.avi", kH264}, Variant{"h264.flv", kH264},
        Variant{"bare.h264", kH264}, Variant{"mpeg2.mpg", "-q:v 1 -c:v mpeg2video -bf 2"},
        Variant{"vp9.webm", "-c:v libvpx-vp9 -lossless 1 -pix_fmt yuv420p"},
        Variant{"windows.wmv", "-q:v 1"},
        Variant{"ten-bit.mkv", "-c:v libx264 -crf 4 -pix_fmt yuv420p10le"},
        Variant{"full-range-jpeg.avi", "-c:v mjpeg -q:v 1 -pix_fmt yuvj422p"},
        Variant{"full-range.mkv",
                "-vf scale=out_range=pc,format=yuv444p -color_range pc -c:v ffv1"},
        Variant{"palette.gif", "-filter_complex 'split[a][b];[a]palettegen[p];[b][p]paletteuse'",
                9},
        Variant{"narrow-pixels.mov", "-vf setsar=1,scale=96:48"s + kH264},
        Variant{"wide-pixels.mkv", "-vf setsar=1,scale=48:48"s + kH264},
        Variant{"longer-sound.mkv", "-f lavfi -i sine=d=1 -map 1 -map 0 -c:a flac"s + kH264},
        Variant{"cover.mp4",
                "-f lavfi -i color=s=96x96:d=0.04 -map 1 -map 0 -c:v:0 png -disposition:0 "
                "attached_pic -c:v:1 mpeg4 -q:v 1"}));

TEST_F(video_files, odd_sizes) {
  const auto path = encode_clip(make_scene(3, 37, 51),
                                "-vf format=yuv444p,scale,format=yuv420p -c:v ffv1", "a.mkv");
  EXPECT_LT(compute_rms_error(read_video(path, {.color = true}), make_scene(3, 37, 51)), 5);
}

TEST_F(video_files, color_matrix) {
  const auto path = encode_clip(
      make_scene(), "-vf scale=out_color_matrix=bt709,format=yuv444p -colorspace bt709 -c:v ffv1",
      "a.mkv");
  EXPECT_LT(compute_rms_error(read_video(path, {.color = true}), make_scene()), 1.5);
  EXPECT_LT(
      compute_rms_error(read_video(path, {.scale = 0.5, .color = true}), make_scene(6, 24, 32)),
      1.5);
}

TEST_F(video_files, interlaced) {
  Clip fields = make_scene(12);
  fields.rate = 50;
  const auto path =
      encode_clip(fields, "-vf interlace=lowpass=off -flags +ildct"s + kH264, "a.mp4");
  EXPECT_LT(compute_rms_error(read_video(path), to_grey(make_scene(6))), 5);
}

TEST_F(video_files, display_matrix) {
  const std::string plain = read_bytes(encode_clip(make_scene(2), "-c:v png", "plain.mov"));
  const size_t matrix = plain.find("tkhd") + 44;
  for (const std::array<int, 4>& rotation : {std::array{0, 1, -1, 0}, std::array{0, -1, 1, 0},
                                             std::array{-1, 0, 0, -1}, std::array{-1, 0, 0, 1}}) {
    std::string bytes = plain;
    for (int i = 0; i < 4; ++i) {
      bytes.replace(matrix + 4 * (i + i / 2), 2,
                    {rotation[i] < 0 ? '\xff' : '\0', char(rotation[i])});
    }
    const auto tagged = directory.write("tagged.mov", bytes);
    // Before version 5 the ffmpeg program takes a mirror for a half turn.
    const bool mirror = rotation[0] != rotation[3];
    const auto upright =
        run_ffmpeg((mirror ? "-i plain.mov -vf hflip"s : "-i tagged.mov"s) + " -c:v ffv1 -f avi",
                   "upright.avi");
    EXPECT_EQ(read_video(tagged).pixels.shape.width, rotation[0] == 0 ? 48 : 64);
    EXPECT_EQ(compute_rms_error(read_video(tagged, {.color = true}),
                                read_video(upright, {.color = true})),
              0);
    const ReadOptions crop{.crop = Region{3, 5, 20, 30}};
    EXPECT_EQ(read_video(tagged, {}, crop).pixels,
              sample_clip(read_video(upright), {}, crop).pixels);
    EXPECT_LT(
        compute_rms_error(read_video(tagged, {.scale = 0.5}), read_video(upright, {.scale = 0.5})),
        1);
  }
}

TEST_F(video_files, exif_orientation) {
  // How a camera stores the scene under each tag, from 1 to 8.
  const std::array stored = {"null",        "hflip",       "hflip,vflip", "vflip",
                             "transpose=0", "transpose=2", "transpose=3", "transpose=1"};
  std::string outputs;
  for (int i = 0; i < 8; ++i) outputs += " -q:v 1 -vf "s + stored[i] + " " + char('1' + i) + ".jpg";
  encode_clip(make_scene(1), outputs, "plain.jpg");
  for (char tag = 1; tag <= 8; ++tag) {
    const std::string exif = "\xff\xe1\0\x22"s +
                             "Exif\0\0MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0"s + tag +
                             "\0\0\0\0\0\0"s;
    std::string bytes = read_bytes(directory / (std::to_string(tag) + ".jpg")).insert(2, exif);
    bytes += read_bytes(directory / "plain.jpg");  // As phones append a preview.
    EXPECT_LT(
        compute_rms_error(read_video(directory.write("a.JPG", bytes)), to_grey(make_scene(1))), 3)
        << int{tag};

    // FFmpeg verifies no PNG checksum by default.
    const std::string chunk = "\0\0\0\x1a"s + "eXIf" + exif.substr(10) + "\0\0\0\0"s;
    std::string png = encode_png(read_video(directory / (std::to_string(tag) + ".jpg")).pixels);
    const auto path = directory.write("a.png", png.insert(png.find("IDAT") - 4, chunk));
    EXPECT_LT(compute_rms_error(read_video(path), to_grey(make_scene(1))), 3) << int{tag};
  }
}

TEST_F(video_files, variable_rate) {
  const auto path = encode_clip(
      make_counter(10), "-vf 'select=not(between(n\\,2\\,5))' -fps_mode vfr"s + kH264, "a.mkv");
  EXPECT_THAT(get_frame_indices(read_video(path)), ElementsAre(0, 1, 6, 7, 8, 9));
  EXPECT_THAT(get_frame_indices(read_video(path, {.rate = 25})),
              ElementsAre(0, 1, 1, 1, 6, 6, 6, 7, 8, 9));
}

TEST_F(video_files, millisecond_timestamps) {
  const Clip clip = make_counter(45, 15);
  const auto path = encode_clip(clip, "-c:v ffv1", "a.mkv");
  for (const double rate : {15, 25, 30}) {
    EXPECT_EQ(get_frame_indices(read_video(path, {.rate = rate})),
              get_frame_indices(sample_clip(clip, {.rate = rate})));
  }
}

TEST_F(video_files, size_change) {
  std::string bytes;
  for (const Clip& part : {make_scene(1), make_scene(1, 96, 128), make_scene(1, 96, 64)}) {
    bytes += read_bytes(encode_clip(part, kH264, "part.h264"));
  }
  Clip expected{Volume<uint8_t>({3, 48, 64, 1})};
  const Clip complete = to_grey(make_scene(1));
  const Clip narrow = to_grey(make_scene(1, 48, 32));
  for (int y = 0; y < 48; ++y) {
    std::copy_n(&complete.pixels.at(0, y, 0), 64, &expected.pixels.at(0, y, 0));
    std::copy_n(&complete.pixels.at(0, y, 0), 64, &expected.pixels.at(1, y, 0));
    std::copy_n(&narrow.pixels.at(0, y, 0), 32, &expected.pixels.at(2, y, 16));
  }
  EXPECT_LT(compute_rms_error(read_video(directory.write("a.h264", bytes)), expected), 3);
}

TEST_F(video_files, directory_order) {
  for (int i = 0; i < 12; ++i) {
    const std::string name = "f%d: é " + (i == 3 ? "003"s : std::to_string(i));
    directory.write(name + (i == 5 ? ".PNG" : ".png"), encode_png(make_counter(12).pixels, i));
  }
  for (const char* other : {"._1.png", ".DS_Store", "Thumbs.db", "gt/1.png", "sub.png/1.png"}) {
    directory.write(other, "not a frame");
  }
  const Clip clip = read_video(directory.path());
  EXPECT_EQ(get_frame_indices(clip), make_index_range(12));
  EXPECT_EQ(clip.rate, 25);
  EXPECT_THAT(get_frame_indices(read_video(directory / "f%d: é 7.png", {.rate = 50, .frames = 2})),
              ElementsAre(7, 7));
  EXPECT_THAT(capture_read_error(directory / "gt"), HasSubstr("gt/1.png: "));
}

TEST_F(video_files, image_series) {
  const auto write_frames = [&](const std::string& name, const std::vector<std::string>& files) {
    for (const std::string& file : files)
      directory.write(std::filesystem::path(name) / file, encode_png(make_counter(1).pixels));
    return directory / name;
  };
  EXPECT_THAT(capture_read_error(
                  write_frames("flow", {"img_1.png", "img_2.png", "flow_x_1.png", "flow_x_2.png"})),
              HasSubstr("expected one image series, got 2: flow_x_* (2 images), img_* (2 images)"));
  EXPECT_THAT(capture_read_error(
                  write_frames("views", {"cam1_1.png", "cam1_2.png", "cam2_1.png", "cam2_2.png"})),
              HasSubstr("cam1_* (2 images), cam2_*"));
  EXPECT_THAT(capture_read_error(write_frames("masks", {"1.jpg", "2.jpg", "1.png", "2.png"})),
              HasSubstr("*.jpg (2 images), *.png"));
  EXPECT_EQ(read_video(write_frames("clock", {"11h59m58.png", "11h59m59.png", "12h00m00.png",
                                              "12h00m01.png"}))
                .times.size(),
            4);
  EXPECT_THAT(read_video(write_frames("letters", {"a.png", "b.png"}), {}, {.input_rate = 10}).times,
              ElementsAre(0, 0.1));
  EXPECT_EQ(read_video(write_frames("extra", {"1.png", "2.png", "thumbnail.png"})).times.size(), 2);
  EXPECT_THAT(std::exchange(warnings, {}), ElementsAre(HasSubstr("ignored 1")));
}

TEST_F(video_files, crop) {
  const Region region{5, 7, 31, 20};
  for (const std::string format : {"yuv420p", "yuyv422", "rgb24", "monow", "pal8"}) {
    const auto path = encode_clip(make_scene(1), "-c:v rawvideo -pix_fmt " + format, "a.nut");
    const Clip full = read_video(path);
    Clip expected{Volume<uint8_t>({1, region.height, region.width, 1})};
    for (int y = 0; y < region.height; ++y) {
      std::copy_n(&full.pixels.at(0, region.y + y, region.x), region.width,
                  &expected.pixels.at(0, y, 0));
    }
    EXPECT_LT(compute_rms_error(read_video(path, {}, {.crop = region}), expected), 1) << format;
  }
  const auto path =
      encode_clip(make_scene(), "-vf setsar=1,scale=128:48"s + kH264, "anamorphic.mp4");
  const Sampling half{.scale = 0.5, .color = true};
  EXPECT_LT(compute_rms_error(read_video(path, half, {.crop = region}),
                              sample_clip(make_scene(), half, {.crop = region})),
            6);
  EXPECT_THAT(capture_read_error(path, {}, {.crop = Region{60, 0, 5, 5}}),
              HasSubstr("inside the frame of 64 x 48 pixels, got x=60, y=0, width=5"));
}

TEST_F(video_files, image_formats) {
  encode_clip(make_scene(1), "a.bmp a.ppm a.tif -q:v 1 a.jpg -pix_fmt rgb48be", "a.png");
  for (const char* name : {"a.bmp", "a.ppm", "a.tif", "a.jpg", "a.png"}) {
    EXPECT_TRUE(has_image_extension(name) && !has_video_extension(name));
    EXPECT_LT(
        compute_rms_error(read_video(directory / name, {.rate = 60, .color = true}), make_scene(1)),
        3)
        << name;
  }
  EXPECT_TRUE(has_video_extension("a.MOV"));
}

TEST_F(video_files, frame_range) {
  const auto path = encode_clip(make_counter(12), kH264, "a.mp4");
  EXPECT_THAT(get_frame_indices(read_video(path, {.step = 2}, {3, 7})), ElementsAre(2, 4, 6));
  EXPECT_THAT(get_frame_indices(read_video(path, {.frames = 3, .spread = true}, {4, 0})),
              ElementsAre(3, 7, 11));
  EXPECT_THAT(get_frame_indices(read_video(path, {.rate = 25}, {11, 15})), ElementsAre(10, 11));
  EXPECT_THAT(capture_read_error(path, {}, {13, 20}),
              HasSubstr("a.mp4: the range starts at frame 13, but the video ends at frame 12"));
  EXPECT_THAT(capture_read_error(path, {}, {5, 4}), HasSubstr("expected a frame range"));
  read_video(path, {}, {1, 100});
  EXPECT_THAT(std::exchange(warnings, {}), ElementsAre(HasSubstr("ends at frame 100")));
}

TEST_F(video_files, thread_count_invariance) {
  const auto path =
      encode_clip(make_scene(), "-s 1280x960 -preset ultrafast -bf 2"s + kH264, "a.mp4");
  const auto read_on = [&](int threads) {
    Clip clip;
    with_threads(threads, [&] { clip = read_video(path, {.scale = 0.05}); });
    return clip;
  };
  EXPECT_EQ(compute_rms_error(read_on(0), read_on(1)), 0);
  EXPECT_LT(compute_rms_error(read_on(0), to_grey(make_scene())), 3);

  std::string bytes = read_bytes(path);
  directory.write("a.mp4", bytes.replace(bytes.size() / 2, 500, 500, '\0'));
  EXPECT_EQ(compute_rms_error(read_on(0), read_on(1)), 0);
  EXPECT_THAT(std::exchange(warnings, {}), ElementsAre(HasSubstr("corrupt"), HasSubstr("corrupt")));
}

TEST_F(video_errors, truncated_file) {
  encode_clip(make_counter(60),
              "-c:v rawvideo a.avi -c:v rawvideo a.mkv -c:v png -movflags faststart", "a.mov");
  for (const char* name : {"a.avi", "a.mkv", "a.mov"}) {
    const std::string bytes = read_bytes(directory / name);
    const auto path = directory.write(name, bytes.substr(0, bytes.size() * 2 / 3));
    EXPECT_THAT(get_frame_indices(read_video(path, {.frames = 2})), ElementsAre(0, 1));
    const std::vector<int> frames = get_frame_indices(read_video(path));
    const int count = static_cast<int>(frames.size());
    EXPECT_THAT(count, AllOf(::testing::Gt(20), ::testing::Lt(45)));
    EXPECT_EQ(frames, make_index_range(count));
    EXPECT_THAT(get_frame_indices(read_video(path, {.frames = 2, .spread = true})),
                ElementsAre(0, count - 1));
    const auto warning = AllOf(StartsWith(path), HasSubstr("of 2.40 s"),
                               HasSubstr("truncated; read " + std::to_string(count) + " frames"));
    EXPECT_THAT(std::exchange(warnings, {}), ElementsAre(warning, warning));
  }
}

class truncation : public video_format {};

TEST_P(truncation, warns_only_if_truncated) {
  const std::string complete =
      read_bytes(encode_clip(make_scene(12), GetParam().arguments, GetParam().file));
  const int frames = read_video(directory / GetParam().file).pixels.shape.frames;
  EXPECT_GE(frames, 12);
  EXPECT_THAT(warnings, ::testing::IsEmpty());
  for (const size_t percent : {83, 91}) {
    // No packet of a fixed size ends at an odd length.
    const auto cut =
        directory.write("cut", complete.substr(0, complete.size() * percent / 100 | 1));
    const std::string count = std::to_string(read_video(cut).pixels.shape.frames);
    EXPECT_THAT(std::exchange(warnings, {}),
                ElementsAre(AllOf(StartsWith(cut), HasSubstr("is truncated; read " + count))));
  }
}

INSTANTIATE_TEST_SUITE_P(
    formats, truncation,
    ::testing::Values(Variant{"a.mkv", "-q:v 1 -g 1"}, Variant{"a.avi", "-q:v 1 -g 1"},
                      Variant{"a.flv", kH264}, Variant{"a.webm", "-c:v libvpx -g 1"},
                      Variant{"live.webm", "-c:v libvpx -live 1"},
                      Variant{"a.mp4", "-g 1 -movflags faststart"},
                      Variant{"fragments.mp4",
                              "-q:v 1 -g 6 -movflags frag_keyframe+empty_moov+skip_trailer"}));

TEST_F(video_errors, padded_files) {
  directory.write("chapters", ";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND=9\ntitle=a\n");
  encode_clip(make_scene(),
              "-i chapters -map_chapters 1 a.mp4 a.avi a.webm a.gif a.mkv a.ogv a.wmv a.mjpeg",
              "a.ts");
  for (const char* name :
       {"a.mp4", "a.avi", "a.webm", "a.gif", "a.mkv", "a.ogv", "a.wmv", "a.mjpeg", "a.ts"}) {
    const std::string padded = read_bytes(directory / name) + std::string(300, '\0');
    EXPECT_EQ(read_video(directory.write(name, padded)).pixels.shape.frames, 6) << name;
  }
  const std::string packets = read_bytes(encode_clip(make_scene(), kH264, "a.ts"));
  EXPECT_EQ(
      read_video(directory.write("late.ts", packets.substr(100, 88) + packets)).pixels.shape.frames,
      6);
}

TEST_F(video_errors, truncated_jpeg) {
  const std::string jpeg = read_bytes(encode_clip(make_scene(1), "-q:v 1", "a.jpg"));
  EXPECT_THAT(capture_read_error(directory.write("a.jpg", jpeg.substr(0, jpeg.size() * 3 / 4))),
              HasSubstr("truncated"));
}

TEST_F(video_files, h264_in_avi) {
  encode_clip(make_counter(12), kH264, "a.mp4");
  const auto path = run_ffmpeg("-i a.mp4 -c copy", "a.avi");
  EXPECT_EQ(read_video(path).rate, 25);
  EXPECT_EQ(get_frame_indices(read_video(path, {.rate = 25})), make_index_range(12));
  EXPECT_EQ(read_video(path).times.front(), 0);
}

TEST_F(video_errors, one_line_messages) {
  const std::string mp4 = read_bytes(encode_clip(make_scene(), kH264, "a.mp4"));
  run_ffmpeg(
      "-f lavfi -i sine=d=0.1 -f lavfi -i color=d=0.04 -map 0 -map 1 -c:v png "
      "-disposition:v attached_pic",
      "song.m4a");
  directory.write("empty.avi", "");
  directory.write("no-index.mp4", mp4.substr(0, mp4.size() / 2));
  directory.write("notes.txt", std::string(5000, 'a') + "\n");
  directory.write("cut.png", encode_png(make_scene().pixels).substr(0, 40));
  directory.write("directory/notes.txt", "a");
  ::testing::internal::CaptureStderr();
  for (const auto& [name, cause] : {std::pair{"missing.avi", "No such file"},
                                    {"empty.avi", "is empty"},
                                    {"no-index.mp4", "truncated"},
                                    {"notes.txt", "not a video"},
                                    {"song.m4a", "no video"},
                                    {"cut.png", "truncated"},
                                    {"directory", "no images"}}) {
    EXPECT_THAT(capture_read_error(directory / name),
                AllOf(StartsWith(directory / name), HasSubstr(cause), Not(HasSubstr("\n"))));
  }
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
}

TEST_F(video_errors, no_nested_open) {
  const std::string other = encode_clip(make_counter(4), kH264, "other.ts");
  directory.write("1.png", encode_png(make_counter(1).pixels));
  directory.write("list.avi", "ffconcat version 1.0\nfile other.ts\n");
  directory.write("list.m3u8",
                  "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n" + other + "\n#EXT-X-ENDLIST\n");
  for (const char* list : {"list.avi", "list.m3u8"}) {
    EXPECT_THAT(capture_read_error(directory / list), HasSubstr("not a video"));
  }
  for (const std::string& name :
       {"file:" + other, "concat:" + other, (directory / "%d.png").string()}) {
    EXPECT_THAT(capture_read_error(name), HasSubstr("No such file"));
  }
}

TEST_F(video_errors, size_limits) {
  EXPECT_THAT(capture_read_error(directory.write("a.y4m", "YUV4MPEG2 W12000 H9000 F25:1\nFRAME\n")),
              HasSubstr("12000 x 9000 pixels are larger than the limit of 8192 x 8192"));
  EXPECT_THAT(
      capture_read_error(directory.write("a.png", encode_png(Volume<uint8_t>({1, 2, 9000, 1})))),
      HasSubstr("larger than the limit"));
  write_video(directory / "a.avi", make_counter(40));
  EXPECT_THAT(capture_read_error(directory / "a.avi", {.scale = 512}),
              AllOf(HasSubstr("more than 29 frames"), HasSubstr("predict --timeline")));
}

TEST_F(video_errors, corruption_at_any_offset) {
  encode_clip(make_scene(), kH264 + "a.mkv"s + kH264 + "a.mp4 a.gif", "a.avi");
  for (const char* name : {"a.mkv", "a.mp4", "a.gif", "a.avi"}) {
    const std::string complete = read_bytes(directory / name);
    for (size_t offset = 0; offset + 8 < complete.size(); offset += complete.size() / 25) {
      const auto path =
          directory.write("corrupt", std::string(complete).replace(offset, 8, 8, '\x7f'));
      EXPECT_THAT(capture_read_error(path, {.rate = 25, .frames = 8, .size = 16}),
                  ::testing::AnyOf("(accepted)", StartsWith(path)));
    }
  }
  EXPECT_THAT(std::exchange(warnings, {}), ::testing::Contains(HasSubstr("corrupt or truncated")));
}

}  // namespace
}  // namespace spikemotion
