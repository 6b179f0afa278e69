#pragma once

#include <algorithm>
#include <cstdint>
#include <expected>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "ffmpeg.h"
#include "spikemotion/core/error.h"
#include "spikemotion/video/reader.h"

namespace spikemotion::video {

inline constexpr int kMaxFrameSide = 8192;
inline constexpr double kDefaultRate = 25;

inline void require_frame_size(const std::string& name, double width, double height) {
  if (width > kMaxFrameSide || height > kMaxFrameSide) {
    fail("{0}: frames of {1:.0f} x {2:.0f} pixels are larger than the limit of {3} x {3}", name,
         width, height, kMaxFrameSide);
  }
}

/// Makes stored pixels upright: first the transposition, then the flips.
struct Orientation {
  bool transpose = false;
  bool flip_x = false;
  bool flip_y = false;
};

/// Pixels as stored, and how to display them.
struct Image {
  std::shared_ptr<const AVFrame> pixels;
  Orientation orientation;
  /// The width of a stored pixel over its height.
  double pixel_aspect = 1;
};

struct SourceFrame {
  /// Seconds as a player shows them; non-decreasing.
  double time = 0;
  /// Lazy, so that a source need not load the frames that are skipped.
  std::function<Image()> load_image;
};

/// Many containers round timestamps to a millisecond, which must not decide a comparison.
inline double get_time_tolerance(double rate) { return std::min(1e-3, 1 / rate / 16); }

/// The frames of a video in order, wherever they are stored.
class Source {
 public:
  virtual ~Source() = default;

  /// For error messages.
  virtual std::string get_name() const = 0;
  /// The nominal number of frames per second.
  virtual double get_rate() const = 0;
  /// In seconds; 0 if unknown.
  virtual double get_duration() const = 0;
  /// True only if that is certain without decoding.
  virtual bool has_more_frames_than(int64_t count) const = 0;

  virtual std::optional<SourceFrame> read_frame() = 0;
  /// Skips to frame `index` or an earlier one, and returns the index of that frame. Must precede
  /// read_frame().
  virtual int64_t seek_to_frame(int64_t index) = 0;
  /// Skips to the frame displayed at `time`, or an earlier one.
  virtual void seek_to_time(double time) = 0;
  /// Returns a warning if the frames read so far were truncated or corrupt.
  virtual std::expected<void, std::string> check_integrity() const { return {}; }
};

struct DecodeOptions {
  /// As in ReadOptions.
  double input_rate = 0;
  /// As in Sampling.
  bool fast = false;

  double get_rate_or_default() const { return input_rate > 0 ? input_rate : kDefaultRate; }
};

/// A video file, an image or a TIFF stack; "-" is standard input.
std::unique_ptr<Source> open_file(const std::filesystem::path& path, const DecodeOptions& options);

/// A directory with one image for each frame.
std::unique_ptr<Source> open_image_directory(const std::filesystem::path& path,
                                             const DecodeOptions& options, const Monitor& monitor);

/// `count` frames with random access. Frame i is at times[i], or at i / rate if `times` is empty.
std::unique_ptr<Source> open_sequence(std::string name, int64_t count, double rate,
                                      std::function<Image(int64_t index)> load_image,
                                      std::span<const double> times = {});

}  // namespace spikemotion::video
