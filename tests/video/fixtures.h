#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "spikemotion/video/reader.h"
#include "spikemotion/video/writer.h"
#include "support/support.h"

namespace spikemotion {

/// A bright blob that moves right over ramps of colour. It has no symmetry under flips or
/// rotations.
inline Clip make_scene(int frames = 6, int height = 48, int width = 64) {
  Clip clip{Volume<uint8_t>({frames, height, width, 3})};
  uint8_t* value = clip.pixels.values.data();
  for (int t = 0; t < frames; ++t) {
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        const double u = (x + 0.5) / width;
        const double v = (y + 0.5) / height;
        const double blob =
            std::exp(-60 * (std::pow(u - 0.2 - 0.6 * t / frames, 2) + std::pow(v - 0.3, 2)));
        for (const double background : {250 * u, 250 * v, 60.0}) {
          *value++ = static_cast<uint8_t>(std::lround(background + blob * (255 - background)));
        }
      }
    }
  }
  return clip;
}

/// By the weights of BT.601.
inline Clip to_grey(const Clip& color) {
  Shape shape = color.pixels.shape;
  shape.channels = 1;
  Clip clip{Volume<uint8_t>(shape), color.rate};
  const uint8_t* rgb = color.pixels.values.data();
  for (uint8_t& value : clip.pixels.values) {
    value = static_cast<uint8_t>(std::lround(0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2]));
    rgb += 3;
  }
  return clip;
}

/// Frame i is flat grey of value 4 i.
inline Clip make_counter(int frames, double rate = 25) {
  Clip clip{Volume<uint8_t>({frames, 16, 16, 1}), rate};
  for (int i = 0; i < frames; ++i) {
    std::fill_n(clip.pixels.frame(i).data(), clip.pixels.shape.frame_size(), 4 * i);
  }
  return clip;
}

/// The index of each frame of `clip` in make_counter().
inline std::vector<int> get_frame_indices(const Clip& clip) {
  std::vector<int> result(clip.pixels.shape.frames);
  for (int i = 0; i < clip.pixels.shape.frames; ++i) result[i] = (clip.pixels.frame(i)[0] + 2) / 4;
  return result;
}

inline std::vector<int> make_index_range(int end) {
  std::vector<int> result(end);
  std::iota(result.begin(), result.end(), 0);
  return result;
}

/// The root mean square difference of the worst frame; infinite if the shapes differ.
inline double compute_rms_error(const Clip& a, const Clip& b) {
  if (a.pixels.shape != b.pixels.shape) return INFINITY;
  const size_t size = a.pixels.shape.frame_size();
  double max_error = 0;
  for (int i = 0; i < a.pixels.shape.frames; ++i) {
    const uint8_t* left = a.pixels.frame(i).data();
    const uint8_t* right = b.pixels.frame(i).data();
    double sum = 0;
    for (size_t k = 0; k < size; ++k) sum += (left[k] - right[k]) * (left[k] - right[k]);
    max_error = std::max(max_error, std::sqrt(sum / size));
  }
  return max_error;
}

inline std::string read_bytes(const std::filesystem::path& path) {
  return read_file(path, 1 << 26);
}

/// Makes files with the ffmpeg program, and reads them.
class VideoTest : public ::testing::Test {
 protected:
  /// Runs in the test's directory.
  std::filesystem::path run_ffmpeg(const std::string& arguments, const std::string& output) const {
    const std::string command = "cd '" + directory.path().string() +
                                "' && ffmpeg -nostdin -v error -y " + arguments + " " + output;
    // NOLINTNEXTLINE(bugprone-command-processor): the tests' arguments use shell quoting.
    EXPECT_EQ(std::system(command.c_str()), 0) << command;
    return directory / output;
  }

  std::filesystem::path encode_clip(const Clip& clip, const std::string& arguments,
                                    const std::string& output) const {
    const auto& [shape, values] = clip.pixels;
    directory.write("raw", {reinterpret_cast<const char*>(values.data()), values.size()});
    return run_ffmpeg("-f rawvideo -pix_fmt " +
                          std::string(shape.channels == 3 ? "rgb24" : "gray") + " -s " +
                          std::to_string(shape.width) + "x" + std::to_string(shape.height) +
                          " -framerate " + std::to_string(clip.rate) + " -i raw " + arguments,
                      output);
  }

  Clip read_video(const std::filesystem::path& path, const Sampling& sampling = {},
                  const ReadOptions& options = {}) {
    return read_clip(path, sampling, options, monitor);
  }

  std::string capture_read_error(const std::filesystem::path& path, const Sampling& sampling = {},
                                 const ReadOptions& options = {}) {
    return capture_error_message([&] { read_video(path, sampling, options); });
  }

  void TearDown() override { EXPECT_THAT(warnings, ::testing::IsEmpty()); }

  TemporaryDirectory directory;
  /// A test that expects warnings clears them.
  std::vector<std::string> warnings;
  Monitor monitor{.on_warning = [this](const std::string& text) { warnings.push_back(text); }};
};

/// Concatenates frames of one shape.
inline Clip join_frames(const std::vector<TimedFrame>& frames) {
  Clip clip;
  for (const TimedFrame& frame : frames) {
    clip.pixels.shape = frame.pixels.shape;
    clip.pixels.values.insert(clip.pixels.values.end(), frame.pixels.values.begin(),
                              frame.pixels.values.end());
    clip.times.push_back(frame.time);
  }
  clip.pixels.shape.frames = static_cast<int>(frames.size());
  return clip;
}

inline Clip read_all_frames(FrameStream& stream) {
  std::vector<TimedFrame> frames;
  while (std::optional<TimedFrame> frame = stream.read_frame()) frames.push_back(std::move(*frame));
  return join_frames(frames);
}

inline auto match_times(const std::vector<double>& times) {
  return ::testing::Pointwise(::testing::DoubleNear(1.5e-3), times);
}

inline constexpr const char* kH264 = " -c:v libx264 -crf 4 -pix_fmt yuv420p ";

}  // namespace spikemotion
