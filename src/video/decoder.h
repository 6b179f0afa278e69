#pragma once

#include <cmath>

#include "container.h"
#include "source.h"

namespace spikemotion::video {

/// Decodes the frames of one file. On one thread it conceals errors and continues; on several it
/// aborts at the first.
class Decoder {
 public:
  /// Decodes the first frame, since a bare stream states its rate only there.
  Decoder(const std::filesystem::path& path, const DecodeOptions& options, bool may_use_threads);

  const Container& get_container() const { return container_; }
  /// Frames per second, if the file or `input_rate` states it.
  std::optional<double> get_stated_rate() const { return rate_; }
  bool is_aborted() const { return is_corrupt_ && thread_count_ > 1; }
  /// The frame that read_frame() will return, if it is decoded already.
  const AVFrame* get_pending_frame() const { return pending_frame_.get(); }
  /// The file offset of the last packet read.
  int64_t get_packet_position() const { return packet_position_; }
  /// The inverse of the mapping from timestamps to frame times.
  int64_t to_timestamp(double time) const;

  std::optional<SourceFrame> read_frame();
  /// Makes a keyframe near `timestamp` the pending frame. After false, only seek() is valid.
  bool seek(int64_t timestamp);
  std::expected<void, std::string> check_integrity() const;

 private:
  const std::string& get_name() const { return container_.get_name(); }
  double get_interval() const { return 1 / rate_.value_or(kDefaultRate); }
  void open_codec(bool fast);
  void initialize_timing(double input_rate);
  Owned<AVFrame> decode_frame();
  int send_packet();
  double advance_time(int64_t timestamp);
  [[noreturn]] void throw_no_frames_error() const;

  Container container_;
  int thread_count_;
  Orientation orientation_;
  Owned<AVCodecContext> codec_;
  Owned<AVPacket> packet_ = take_ownership(av_packet_alloc());
  Owned<AVFrame> pending_frame_;
  std::optional<double> rate_;
  bool has_timestamps_ = true;
  int64_t first_packet_dts_ = AV_NOPTS_VALUE;
  int64_t packet_position_ = 0;
  /// A frame's time minus its timestamp in seconds; NaN until it is known.
  double time_offset_ = NAN;
  /// The time of the last frame returned.
  double time_ = 0;
  int64_t frame_count_ = 0;
  bool ended_ = false;
  bool is_corrupt_ = false;
};

}  // namespace spikemotion::video
