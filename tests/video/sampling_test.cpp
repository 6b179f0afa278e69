#include <sys/stat.h>

#include <fstream>
#include <future>

#include "spikemotion/core/random.h"
#include "spikemotion/video/frame_sampler.h"
#include "video/fixtures.h"

namespace spikemotion {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using video_sampling = VideoTest;
using frame_stream = VideoTest;
using video_writer = VideoTest;

std::vector<int> sample_indices(const Clip& clip, const Sampling& sampling) {
  return get_frame_indices(sample_clip(clip, sampling));
}

Shape get_sampled_shape(int height, int width, const Sampling& sampling) {
  return sample_clip({Volume<uint8_t>({1, height, width, 1})}, sampling).pixels.shape;
}

TEST_F(video_sampling, step_and_padding) {
  EXPECT_THAT(sample_indices(make_counter(10), {.step = 4}), ElementsAre(0, 4, 8));
  EXPECT_THAT(sample_indices(make_counter(10), {.step = 4, .frames = 2}), ElementsAre(0, 4));
  EXPECT_THAT(sample_indices(make_counter(10), {.step = 4, .frames = 5}),
              ElementsAre(0, 4, 8, 8, 8));
  EXPECT_EQ(sample_clip(make_counter(10), {.step = 4}).rate, 6.25);
}

TEST_F(video_sampling, nearest_frame) {
  EXPECT_THAT(sample_indices(make_counter(12, 30), {.rate = 25}),
              ElementsAre(0, 1, 2, 4, 5, 6, 7, 8, 10, 11));
  EXPECT_THAT(sample_indices(make_counter(24, 120), {.rate = 25}), ElementsAre(0, 5, 10, 14, 19));
  EXPECT_THAT(sample_indices(make_counter(3, 15), {.rate = 30}), ElementsAre(0, 0, 1, 1, 2, 2));
  EXPECT_THAT(sample_indices(make_counter(12, 50), {.rate = 25, .step = 2}), ElementsAre(0, 4, 8));
  EXPECT_EQ(sample_indices(make_counter(60, 29.97), {.rate = 29.97}), make_index_range(60));
}

TEST_F(video_sampling, single_frame) {
  EXPECT_THAT(sample_indices(make_counter(1, 1), {.rate = 25}), ElementsAre(0));
  EXPECT_THAT(sample_indices(make_counter(1), {.frames = 3, .spread = true}), ElementsAre(0, 0, 0));
}

TEST_F(video_sampling, spread) {
  const Clip clip = sample_clip(make_counter(41), {.frames = 5, .spread = true});
  EXPECT_THAT(get_frame_indices(clip), ElementsAre(0, 10, 20, 30, 40));
  EXPECT_DOUBLE_EQ(clip.rate, 2.5);
  EXPECT_THAT(sample_indices(make_counter(41), {.frames = 1, .spread = true}), ElementsAre(20));
  EXPECT_THAT(sample_indices(make_counter(2), {.frames = 4, .spread = true}),
              ElementsAre(0, 0, 1, 1));
}

TEST_F(video_sampling, output_size) {
  EXPECT_EQ(get_sampled_shape(144, 180, {.scale = 0.5}), (Shape{1, 72, 90, 1}));
  EXPECT_EQ(get_sampled_shape(90, 160, {.size = 60}), (Shape{1, 45, 80, 1}));
  EXPECT_EQ(get_sampled_shape(48, 64, {.size = 200, .color = true}), (Shape{1, 48, 64, 3}));
  EXPECT_EQ(get_sampled_shape(1, 400, {.size = 4}), (Shape{1, 1, 16, 1}));
  EXPECT_EQ(get_sampled_shape(5, 3, {.scale = 0.01}), (Shape{1, 1, 1, 1}));
}

TEST_F(video_sampling, constant_frame) {
  Random random(1);
  const auto draw_count = [&](int max_count) {
    return 1 + static_cast<int>(random.bits() % max_count);
  };
  for (int i = 0; i < 200; ++i) {
    const int value = draw_count(256) - 1;
    const int side = 1 << draw_count(9);
    const Shape shape{1, draw_count(side), draw_count(side), i % 2 == 0 ? 1 : 3};
    const Clip clip = sample_clip({Volume<uint8_t>(shape, value)},
                                  {.size = draw_count(1 << draw_count(6)), .color = i % 4 < 2});
    const auto [low, high] =
        std::minmax_element(clip.pixels.values.begin(), clip.pixels.values.end());
    EXPECT_NEAR(*low, value, 1) << i;
    EXPECT_NEAR(*high, value, 1) << i;
  }
}

TEST_F(video_sampling, half_size) {
  Random random(2);
  Volume<uint8_t> noise({1, 24, 36, 1});
  for (uint8_t& value : noise.values) value = random.bits();
  EXPECT_EQ(sample_clip({noise}, {}).pixels, noise);
  const Volume<uint8_t> half = sample_clip({noise}, {.scale = 0.5}).pixels;
  for (int y = 0; y < 24; y += 2) {
    for (int x = 0; x < 36; x += 2) {
      const int sum = noise.at(0, y, x) + noise.at(0, y, x + 1) + noise.at(0, y + 1, x) +
                      noise.at(0, y + 1, x + 1);
      ASSERT_NEAR(half.at(0, y / 2, x / 2), sum / 4.0, 0.5);
    }
  }
}

TEST_F(video_sampling, memory_matches_file) {
  for (const Clip& clip : {make_scene(6, 37, 51), to_grey(make_scene(6, 37, 51))}) {
    encode_clip(clip, "-c:v ffv1 ffv1.mkv -c:v png", "png.mov");
    for (const char* name : {"ffv1.mkv", "png.mov"}) {
      for (const Sampling& sampling :
           {Sampling{}, Sampling{.color = true}, Sampling{.rate = 10, .scale = 0.5},
            Sampling{.frames = 4, .spread = true, .size = 20, .color = true}}) {
        EXPECT_EQ(
            compute_rms_error(read_video(directory / name, sampling), sample_clip(clip, sampling)),
            0)
            << name;
      }
    }
  }
}

TEST_F(video_sampling, invalid_arguments) {
  const auto capture_sample_error = [](const Clip& clip, const Sampling& sampling) {
    return capture_error_message([&] { sample_clip(clip, sampling); });
  };
  EXPECT_THAT(capture_sample_error(make_counter(0), {}), HasSubstr("no frames"));
  EXPECT_THAT(capture_sample_error(make_counter(2, 0), {}), HasSubstr("rate"));
  EXPECT_THAT(capture_sample_error({Volume<uint8_t>({1, 2, 2, 4})}, {}), HasSubstr("4 channels"));
  EXPECT_THAT(capture_sample_error(make_counter(2), {.rate = NAN}), HasSubstr("rate"));
  EXPECT_THAT(capture_sample_error(make_counter(2), {.step = 0}), HasSubstr("step"));
  EXPECT_THAT(capture_sample_error(make_counter(2), {.scale = 0}), HasSubstr("scale"));
  EXPECT_THAT(capture_sample_error(make_counter(2), {.scale = 1e9}),
              HasSubstr("larger than the limit"));
  EXPECT_THAT(capture_sample_error(make_counter(2), {.frames = 1 << 30}), HasSubstr("too long"));
}

TEST_F(video_sampling, fast_scaling) {
  Random random(3);
  for (int i = 0; i < 60; ++i) {
    Volume<uint8_t> noise({1, 1 + static_cast<int>(random.uniform_index(60)),
                           1 + static_cast<int>(random.uniform_index(60)), 1});
    for (uint8_t& value : noise.values) value = random.bits();
    EXPECT_EQ(sample_clip({noise}, {.fast = true}).pixels, noise);
    const Volume<uint8_t> scaled =
        sample_clip({noise}, {.scale = random.uniform(0.1, 1.3), .fast = true}).pixels;
    // Repeating each input pixel once for each output pixel makes the area mean a plain mean.
    const auto [frames, height, width, channels] = scaled.shape;
    const int y = random.uniform_index(height);
    const int x = random.uniform_index(width);
    double sum = 0;
    for (int v = 0; v < noise.shape.height; ++v) {
      for (int u = 0; u < noise.shape.width; ++u) {
        sum +=
            noise.at(0, (y * noise.shape.height + v) / height, (x * noise.shape.width + u) / width);
      }
    }
    EXPECT_NEAR(scaled.at(0, y, x), sum / noise.shape.size(), 1.5) << i;
  }
}

TEST_F(video_sampling, fast_files) {
  encode_clip(make_scene(), "-q:v 1 -c:v mjpeg full-range.avi" + std::string(kH264),
              "limited-range.mp4");
  for (const char* name : {"full-range.avi", "limited-range.mp4"}) {
    EXPECT_LT(compute_rms_error(read_video(directory / name, {.size = 20, .fast = true}),
                                read_video(directory / name, {.size = 20})),
              1)
        << name;
  }
}

TEST_F(video_sampling, pushed_frames) {
  const Clip clip = make_scene(12);
  for (const Sampling& sampling :
       {Sampling{.rate = 15, .size = 20}, Sampling{.rate = 60, .color = true},
        Sampling{.step = 5, .fast = true}}) {
    const Region crop{3, 5, 40, 30};
    FrameSampler sampler(sampling, clip.rate, crop);
    std::vector<TimedFrame> frames;
    for (int i = 0; i < 12; ++i)
      frames.append_range(sampler.push(clip.pixels.frame(i), {1, 48, 64, 3}));
    frames.append_range(sampler.finish());
    const Clip expected = sample_clip(clip, sampling, {.crop = crop});
    EXPECT_EQ(join_frames(frames).pixels, expected.pixels);
    EXPECT_EQ(join_frames(frames).times, expected.times);
    EXPECT_EQ(sampler.get_rate(), expected.rate);
  }
  EXPECT_THAT(capture_error_message([&] { FrameSampler({}, 25).push(clip.pixels); }),
              HasSubstr("expected 1 frame"));
  EXPECT_THAT(capture_error_message([] { FrameSampler({}, 0); }), HasSubstr("input_rate"));
}

TEST_F(frame_stream, standard_input) {
  const std::string h264 = kH264;
  encode_clip(
      make_scene(),
      h264 + "a.ts" + h264 + "a.mkv" + h264 + "a.nut" + h264 +
          "-movflags frag_keyframe+empty_moov a.mp4 -q:v 2 -f avi - >a.avi -pix_fmt yuv420p",
      "a.y4m");
  const int saved = dup(STDIN_FILENO);
  for (const char* name : {"a.ts", "a.mkv", "a.nut", "a.mp4", "a.avi", "a.y4m"}) {
    SCOPED_TRACE(name);
    // NOLINTNEXTLINE(bugprone-command-processor): the path is the test's own.
    std::FILE* pipe = popen(("cat '" + (directory / name).string() + "'").c_str(), "r");
    dup2(fileno(pipe), STDIN_FILENO);
    FrameStream stream("-", {.step = 2, .scale = 0.5}, monitor);
    EXPECT_EQ(stream.rate(), 12.5);
    const Clip clip = read_all_frames(stream);
    EXPECT_FALSE(stream.next());
    EXPECT_EQ(compute_rms_error(clip, read_video(directory / name, {.step = 2, .scale = 0.5})), 0);
    EXPECT_LT(compute_rms_error(clip, to_grey(make_scene(3, 24, 32))), 3);
    dup2(saved, STDIN_FILENO);
    pclose(pipe);
  }
  close(saved);
}

TEST_F(frame_stream, camera_command) {
  encode_clip(make_scene(),
              "-c:v mjpeg -q:v 1 -pix_fmt yuvj422p mjpeg.avi -c:v rawvideo -pix_fmt yuyv422",
              "raw.avi");
  for (const std::string name : {"mjpeg.avi", "raw.avi"}) {
    const auto output =
        run_ffmpeg("-i " + name + " -an -c:v rawvideo -pix_fmt rgb24 -f nut - >", "output");
    FrameStream stream(output, {.color = true}, monitor);
    EXPECT_LT(compute_rms_error(read_all_frames(stream), make_scene()), 4) << name;
  }
}

TEST_F(frame_stream, open_pipe) {
  encode_clip(make_scene(13), "-q:v 1 a.ts -q:v 1 a.mkv -pix_fmt yuv420p", "a.y4m");
  ASSERT_EQ(mkfifo((directory / "pipe").c_str(), 0600), 0);
  for (const char* name : {"a.ts", "a.mkv", "a.y4m"}) {
    auto frames = std::async(std::launch::async, [&] {
      FrameStream stream(directory / "pipe", {.rate = 25});
      int count = 0;
      while (count < 9 && stream.next()) ++count;
      return count;
    });
    // Open for reading too, so that the reader may leave first.
    std::fstream pipe(directory / "pipe");
    const std::string bytes = read_bytes(directory / name);
    pipe << bytes.substr(0, bytes.size() * 99 / 100) << std::flush;
    EXPECT_EQ(frames.wait_for(std::chrono::seconds(30)), std::future_status::ready) << name;
    pipe.close();
    EXPECT_EQ(frames.get(), 9) << name;
  }
}

TEST_F(video_writer, avi_round_trip) {
  for (Clip clip : {make_scene(15), to_grey(make_scene(15, 37, 51))}) {
    clip.rate = 30000.0 / 1001;
    write_video(directory / "a.avi", clip);
    write_video(directory / "b.avi", clip);
    EXPECT_EQ(read_bytes(directory / "a.avi"), read_bytes(directory / "b.avi"));
    const Clip decoded =
        read_video(directory / "a.avi", {.color = clip.pixels.shape.channels == 3});
    EXPECT_LT(compute_rms_error(decoded, clip), 4);
    EXPECT_DOUBLE_EQ(decoded.rate, clip.rate);
  }
  EXPECT_THAT(capture_error_message([&] { write_video(directory / "c.avi", make_counter(0)); }),
              HasSubstr("0 frames"));
}

TEST_F(video_writer, png_round_trip) {
  for (const Clip& clip : {make_scene(3, 7, 9), to_grey(make_scene(3, 7, 9))}) {
    directory.write("a.png", encode_png(clip.pixels, 2));
    const std::span<const uint8_t> frame = clip.pixels.frame(2);
    EXPECT_EQ(read_bytes(run_ffmpeg("-i a.png -f rawvideo", "pixels")),
              std::string(frame.begin(), frame.end()));
    EXPECT_THAT(capture_error_message([&] { encode_png(clip.pixels, 3); }),
                HasSubstr("[0, 3), got 3"));
  }
}

}  // namespace
}  // namespace spikemotion
