#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include "spikemotion/core/monitor.h"
#include "spikemotion/core/read_options.h"
#include "spikemotion/video/clip.h"

namespace spikemotion {

/// Returns the maximum number of frames of `frame_shape` that the caller accepts.
using FrameLimit = std::function<int64_t(const Shape& frame_shape)>;

/// Reads a video file, an image, a TIFF stack or a directory of numbered frames. Throws InputError,
/// naming the path, if there is no frame to read; warns of a truncated or corrupt file. A clip over
/// `get_max_frames` is rejected after one frame if the file states its duration.
Clip read_clip(const std::filesystem::path& path, const Sampling& sampling,
               const ReadOptions& options = {}, const Monitor& monitor = {},
               const FrameLimit& get_max_frames = {});

/// A template, so that a braced argument such as {96, 185} is not ambiguous.
Clip read_clip(const std::filesystem::path& path, const Sampling& sampling,
               std::same_as<FrameRange> auto frames, const Monitor& monitor = {}) {
  return read_clip(path, sampling, ReadOptions{.frames = frames}, monitor);
}

/// Reads a recording of any length one frame at a time, in constant memory.
class FrameStream {
 public:
  /// The path "-" is standard input. `sampling.frames` and `sampling.spread` are ignored.
  FrameStream(const std::filesystem::path& path, const Sampling& sampling,
              const ReadOptions& options, const Monitor& monitor = {});
  FrameStream(const std::filesystem::path& path, const Sampling& sampling,
              const Monitor& monitor = {})
      : FrameStream(path, sampling, ReadOptions{}, monitor) {}
  ~FrameStream();

  /// The nominal output rate in frames per second. Use each frame's time to locate it.
  double rate() const;
  /// Returns the next frame, always of the same shape, or nullopt at the end. Its time is as in
  /// Clip::times.
  std::optional<TimedFrame> read_frame();
  /// read_frame() without the time.
  std::optional<Volume<uint8_t>> next();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Throws InputError unless the header of the video file at `path` can be read.
void check_video_header(const std::filesystem::path& path);

/// Case-insensitive.
bool has_video_extension(const std::filesystem::path& path);
bool has_image_extension(const std::filesystem::path& path);

}  // namespace spikemotion
