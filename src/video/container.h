#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "ffmpeg.h"

namespace spikemotion::video {

/// Demuxes the video stream of one local file. FFmpeg receives the file's bytes, never its name,
/// and may open nothing itself.
class Container {
 public:
  /// The path "-" is standard input.
  explicit Container(const std::filesystem::path& path);

  const std::string& get_name() const { return name_; }
  const AVStream& get_stream() const { return *stream_; }
  bool is_pipe() const { return !io_->seekable; }
  bool can_reopen() const { return !is_pipe() && !is_standard_input_; }
  bool is_still_image() const { return is_still_image_; }
  /// `names` is a comma-separated list of FFmpeg demuxers.
  bool has_format(const char* names) const;
  /// Frames per second, if the container states a plausible rate.
  std::optional<double> get_stated_rate() const;
  /// In seconds; 0 if the header states none.
  double get_stated_duration() const;
  /// The earliest start of any audio or video stream seen so far, in seconds; infinite if none.
  double get_start_time() const;
  /// The width of a pixel over its height.
  double get_pixel_aspect(AVFrame& frame) const;

  /// Returns false at the end of the file or at an unrecoverable error.
  bool read_packet(AVPacket& packet);
  /// Moves to a keyframe near `timestamp`, usually at or before it. Returns false on failure.
  bool seek(int64_t timestamp);
  /// Valid once read_packet() has returned false.
  bool is_truncated() const;

 private:
  struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
    void operator()(AVFormatContext* format) const { avformat_close_input(&format); }
  };

  void open_io(const std::filesystem::path& path);
  void open_format();
  void select_stream();
  bool is_header_sufficient() const;
  void probe_streams();

  bool is_standard_input_;
  std::string name_;
  std::unique_ptr<std::FILE, Closer> file_;
  Owned<AVIOContext> io_;
  std::unique_ptr<AVFormatContext, Closer> format_;
  AVStream* stream_ = nullptr;
  bool is_still_image_ = false;
  bool read_failed_ = false;
  bool awaits_keyframe_ = false;
  double end_time_ = 0;
};

/// 1000 is what a millisecond time base gives when the true rate is unknown.
inline bool is_plausible_rate(AVRational rate) {
  return av_q2d(rate) >= 0.1 && av_q2d(rate) < 1000;
}

/// Makes a decoder reject a huge frame before allocating it. Includes row padding.
inline constexpr int64_t kMaxDecodedPixels = int64_t{8320} * 8320;

}  // namespace spikemotion::video
