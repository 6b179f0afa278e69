#include "source.h"
#include "spikemotion/core/parallel.h"
#include "video/fixtures.h"

namespace spikemotion {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using namespace std::string_literals;
using video_timing = VideoTest;

TEST_F(video_timing, long_gap) {
  const auto path = encode_clip(
      make_counter(4), "-vf 'setpts=PTS+gte(N\\,2)*3600/TB' -fps_mode vfr -c:v ffv1", "a.mkv");
  for (const double rate : {0, 25}) {
    const Clip clip = read_video(path, {.rate = rate});
    EXPECT_EQ(get_frame_indices(clip), make_index_range(4));
    EXPECT_THAT(clip.times, match_times({0, 0.04, 3600.08, 3600.12}));
    EXPECT_THAT(sample_clip(clip, {.rate = 25}).times, match_times(clip.times));
    FrameStream stream(path, {.rate = rate}, monitor);
    EXPECT_EQ(read_all_frames(stream).times, clip.times);
  }
  const Clip inside_gap = read_video(path, {}, {.times = {100, 200}});
  EXPECT_THAT(get_frame_indices(inside_gap), ElementsAre(1));
  EXPECT_THAT(inside_gap.times, ElementsAre(100));
}

TEST_F(video_timing, starts_after_audio) {
  encode_clip(make_counter(3), kH264, "video.mp4");
  for (const std::string name : {"a.mkv", "a.mp4", "a.ts"}) {
    const auto path =
        run_ffmpeg("-f lavfi -i anullsrc=d=5 -itsoffset 4 -i video.mp4 -c:v copy", name);
    // Audio encoders add a delay of up to one audio frame.
    EXPECT_NEAR(read_video(path, {.rate = 25}).times.front(), 4, 0.03) << name;
    EXPECT_THAT(capture_read_error(path, {}, {.times = {1, 2}}),
                HasSubstr("the first frame is at"));
  }
}

TEST_F(video_timing, restarted_timestamps) {
  const std::string part = read_bytes(encode_clip(make_counter(3), kH264, "a.ts"));
  const Clip clip = read_video(directory.write("twice.ts", part + part), {.rate = 25});
  EXPECT_THAT(get_frame_indices(clip), ElementsAre(0, 1, 2, 0, 1, 2));
  EXPECT_THAT(clip.times, match_times({0, 0.04, 0.08, 0.12, 0.16, 0.2}));
}

TEST_F(video_timing, stated_rate_of_1000) {
  const auto path =
      encode_clip(make_counter(4, 1000), "-vf 'setpts=N*100+N*N' -fps_mode vfr -c:v ffv1", "a.mkv");
  FrameStream stream(path, {});
  EXPECT_NEAR(stream.rate(), 9.7, 0.2);
  EXPECT_THAT(read_all_frames(stream).times, match_times({0, 0.101, 0.204, 0.309}));
}

TEST_F(video_timing, bare_stream_rate) {
  for (const double rate : {10, 60}) {
    encode_clip(make_counter(6, rate), "-s 64x64 -x265-params log-level=none a.hevc a.m2v"s + kH264,
                "a.h264");
    for (const char* name : {"a.hevc", "a.m2v", "a.h264"}) {
      const Clip clip = read_video(directory / name);
      EXPECT_NEAR(clip.rate, rate, 1e-6) << name;
      EXPECT_NEAR(clip.times.back(), 5 / rate, 1e-3) << name;
    }
  }
  EXPECT_EQ(read_video(directory / "a.h264", {}, {.input_rate = 12}).rate, 12);
}

TEST_F(video_timing, time_range) {
  const Clip clip = make_counter(12, 30);
  const auto path = encode_clip(clip, "-c:v ffv1", "a.mkv");
  const ReadOptions options{.times = {2 / 30.0, 5 / 30.0}};
  for (const Clip& excerpt : {read_video(path, {}, options), sample_clip(clip, {}, options)}) {
    EXPECT_THAT(get_frame_indices(excerpt), ElementsAre(2, 3, 4));
    EXPECT_THAT(excerpt.times, match_times({2 / 30.0, 0.1, 4 / 30.0}));
  }
  EXPECT_THAT(get_frame_indices(read_clip(path, {}, FrameRange{3, 4})), ElementsAre(2, 3));
  EXPECT_THAT(capture_read_error(path, {}, {.times = {7, 8}}),
              HasSubstr("starts at 7 s, but the video ends at 0.400 s"));
  EXPECT_THAT(capture_read_error(path, {}, {.times = {2, 1}}), HasSubstr("got 2 to 1"));
  read_video(path, {}, {.times = {0, 9}});
  EXPECT_THAT(std::exchange(warnings, {}), ElementsAre(HasSubstr("ends at 9 s")));
}

struct SeekCase {
  const char* file;
  const char* arguments;
  bool is_seekable = true;
};

void PrintTo(const SeekCase& seek_case, std::ostream* out) { *out << seek_case.file; }

class video_seek : public VideoTest, public ::testing::WithParamInterface<SeekCase> {
 protected:
  // sample_clip on the fully decoded file is the reference.
  void expect_same_excerpts(const std::filesystem::path& path, const Sampling& sampling = {}) {
    const Clip full = read_video(path, sampling);
    for (int first = 33; first + 3 < full.pixels.shape.frames; first += 11) {
      for (const ReadOptions& options :
           {ReadOptions{.frames = {first + 1, first + 3}},
            ReadOptions{.times = {full.times[first], full.times[first + 3]}}}) {
        const Clip excerpt = read_video(path, sampling, options);
        const Clip expected = sample_clip(full, {}, {.frames = {first + 1, first + 3}});
        ASSERT_TRUE(excerpt.pixels == expected.pixels) << "frame " << first;
        ASSERT_THAT(excerpt.times, match_times(expected.times));
      }
    }
  }
};

constexpr const char* kTestPattern = "-f lavfi -i testsrc2=s=64x48:r=30000/1001:d=6 ";

TEST_P(video_seek, matches_linear_decoding) {
  const auto path = run_ffmpeg(kTestPattern + "-g 20 "s + GetParam().arguments, GetParam().file);
  expect_same_excerpts(path);
  if (!GetParam().is_seekable) return;
  EXPECT_GT(video::open_file(path, {})->seek_to_frame(130), 60);
  const auto source = video::open_file(path, {});
  source->seek_to_time(4.5);
  EXPECT_GT(source->read_frame().value_or(video::SourceFrame{}).time, 2);
}

INSTANTIATE_TEST_SUITE_P(
    formats, video_seek,
    ::testing::Values(SeekCase{"h264.mp4", ""}, SeekCase{"h264.mkv", "-filter_complex sine=d=6"},
                      SeekCase{"h264.avi", "-c:v libx264"}, SeekCase{"h264.ts", "-c:v libx264"},
                      SeekCase{"h264.flv", "-c:v libx264"},
                      SeekCase{"open-gop.mp4", "-x264-params open-gop=1:b-adapt=0"},
                      SeekCase{"intra-refresh.mp4", "-x264-params intra-refresh=1", false},
                      SeekCase{"hevc.mkv",
                               "-c:v libx265 -preset ultrafast -x265-params log-level=none"},
                      SeekCase{"mpeg4.avi", "-bf 2"}, SeekCase{"mpeg2.ts", "-bf 2"},
                      SeekCase{"mpeg4.nut", ""}, SeekCase{"vp9.webm", "-deadline realtime"},
                      SeekCase{"raw.y4m", ""}, SeekCase{"mjpeg.avi", "-c:v mjpeg"},
                      SeekCase{"variable-rate.mp4", "-vf 'select=mod(n\\,7)' -fps_mode vfr"},
                      SeekCase{"bare.h264", "", false}));

TEST_F(video_seek, edit_list) {
  run_ffmpeg(kTestPattern + "-g 20"s, "a.mp4");
  expect_same_excerpts(run_ffmpeg("-ss 0.3 -i a.mp4 -c copy", "trimmed.mp4"));
}

TEST_F(video_seek, restarted_timestamps) {
  const std::string first = read_bytes(run_ffmpeg(kTestPattern + "-t 3"s, "a.ts"));
  const std::string second = read_bytes(run_ffmpeg(kTestPattern + "-vf negate"s, "b.ts"));
  expect_same_excerpts(directory.write("joined.ts", first + second));
}

TEST_F(video_seek, several_threads) {
  const auto path = run_ffmpeg(
      kTestPattern +
          "-frames:v 72 -g 10 -s 1280x720 -preset ultrafast -bf 2 -x264-params open-gop=1"s,
      "a.mp4");
  with_threads(2, [&] { expect_same_excerpts(path, {.size = 32, .fast = true}); });
}

}  // namespace
}  // namespace spikemotion
