#include "decoder.h"

#include <oneapi/tbb/task_arena.h>

#include <algorithm>

#include "orientation.h"

namespace spikemotion::video {
namespace {

// Threads gain nothing on small frames, and each one delays a live stream by a frame.
int get_decoder_thread_count(const Container& container) {
  const AVCodecParameters& codec = *container.get_stream().codecpar;
  if (codec.width * codec.height < 1280 * 720 || !container.can_reopen()) return 1;
  constexpr int kMaxThreadCount = 16;
  return std::min(tbb::this_task_arena::max_concurrency(), kMaxThreadCount);
}

}  // namespace

Decoder::Decoder(const std::filesystem::path& path, const DecodeOptions& options,
                 bool may_use_threads)
    : container_(path),
      thread_count_(may_use_threads ? get_decoder_thread_count(container_) : 1),
      orientation_(get_orientation(container_.get_stream())) {
  open_codec(options.fast);
  pending_frame_ = decode_frame();
  if (is_aborted()) return;
  if (!pending_frame_) throw_no_frames_error();
  initialize_timing(options.input_rate);
}

void Decoder::open_codec(bool fast) {
  const AVStream& stream = container_.get_stream();
  const char* codec_name = avcodec_get_name(stream.codecpar->codec_id);
  const AVCodec* codec = avcodec_find_decoder(stream.codecpar->codec_id);
  if (!codec) fail("{}: FFmpeg has no decoder for the codec {}", get_name(), codec_name);
  codec_ = take_ownership(avcodec_alloc_context3(codec));
  if (avcodec_parameters_to_context(codec_.get(), stream.codecpar) < 0) throw std::bad_alloc();
  codec_->pkt_timebase = stream.time_base;
  codec_->max_pixels = kMaxDecodedPixels;
  codec_->flags |= AV_CODEC_FLAG_BITEXACT;
  if (fast) codec_->skip_loop_filter = AVDISCARD_ALL;
  // Otherwise an error may go unreported, such as the missing rows of a truncated JPEG file.
  if (thread_count_ > 1 || (container_.is_still_image() && codec->id == AV_CODEC_ID_MJPEG)) {
    codec_->err_recognition |= AV_EF_EXPLODE;
  }
  codec_->thread_type = FF_THREAD_FRAME;
  codec_->thread_count = thread_count_;
  if (const int status = avcodec_open2(codec_.get(), codec, nullptr); status < 0) {
    fail("{}: cannot decode its {} video: {}", get_name(), codec_name, get_error_message(status));
  }
}

void Decoder::initialize_timing(double input_rate) {
  rate_ = container_.get_stated_rate();
  // The demuxers of bare streams report 25 frames per second, whatever the stream states.
  if (container_.has_format("h264,hevc,mpegvideo") && is_plausible_rate(codec_->framerate)) {
    rate_ = av_q2d(codec_->framerate);
  }
  has_timestamps_ = !container_.has_format("h264,hevc,mjpeg,jpeg_pipe,png_pipe,pgm_pipe,ppm_pipe");
  if (!has_timestamps_ && input_rate > 0) rate_ = input_rate;

  const double time_base = av_q2d(codec_->pkt_timebase);
  const int64_t timestamp = pending_frame_->best_effort_timestamp;
  if (!has_timestamps_ || timestamp == AV_NOPTS_VALUE) return;
  if (container_.has_format("avi")) {
    // AVI stores decoding order only, so the frames' timestamps lag by the decoder's delay.
    time_offset_ =
        (static_cast<double>(std::max<int64_t>(first_packet_dts_, 0)) - timestamp) * time_base;
  } else {
    // A player counts from the earliest stream. Audio before 0 is the encoder's priming.
    time_offset_ = -std::min(std::max(container_.get_start_time(), 0.0), timestamp * time_base);
  }
}

int64_t Decoder::to_timestamp(double time) const {
  const double timestamp = std::floor((time - time_offset_) / av_q2d(codec_->pkt_timebase));
  return std::isnan(timestamp) ? AV_NOPTS_VALUE
                               : static_cast<int64_t>(std::clamp(timestamp, -1e18, 1e18));
}

// A frame whose timestamp is missing or runs backwards follows the last by one interval.
double Decoder::advance_time(int64_t timestamp) {
  const double expected_time = frame_count_ == 0 ? 0 : time_ + get_interval();
  if (!has_timestamps_ || timestamp == AV_NOPTS_VALUE) return time_ = expected_time;
  const double seconds = timestamp * av_q2d(codec_->pkt_timebase);
  if (std::isnan(time_offset_) || (frame_count_ > 0 && seconds + time_offset_ < time_)) {
    time_offset_ = expected_time - seconds;
  }
  return time_ = std::max(seconds + time_offset_, 0.0);
}

std::optional<SourceFrame> Decoder::read_frame() {
  if (container_.is_still_image() && frame_count_ == 1) return std::nullopt;
  Owned<AVFrame> frame = pending_frame_ ? std::move(pending_frame_) : decode_frame();
  if (!frame) return std::nullopt;
  const double time = advance_time(frame->best_effort_timestamp);
  ++frame_count_;
  const double pixel_aspect = container_.get_pixel_aspect(*frame);
  return SourceFrame{
      time, [image = Image{std::move(frame), orientation_, pixel_aspect}] { return image; }};
}

bool Decoder::seek(int64_t timestamp) {
  if (is_aborted() || !container_.seek(timestamp)) return false;
  avcodec_flush_buffers(codec_.get());
  ended_ = false;
  frame_count_ = 0;
  // The leading frames of an open GOP depend on frames before the keyframe.
  constexpr int kMaxLeadingFrames = 16;
  for (int i = 0; i <= kMaxLeadingFrames && (pending_frame_ = decode_frame()); ++i) {
    if (is_keyframe(*pending_frame_) && pending_frame_->pict_type != AV_PICTURE_TYPE_P) {
      is_corrupt_ = false;
      return pending_frame_->best_effort_timestamp != AV_NOPTS_VALUE;
    }
  }
  return false;
}

int Decoder::send_packet() {
  if (!container_.read_packet(*packet_)) return avcodec_send_packet(codec_.get(), nullptr);
  packet_position_ = packet_->pos;
  if (first_packet_dts_ == AV_NOPTS_VALUE) first_packet_dts_ = packet_->dts;
  if (codec_->codec_id == AV_CODEC_ID_PNG)
    orientation_ = get_png_orientation(*packet_).value_or(orientation_);
  return avcodec_send_packet(codec_.get(), packet_.get());
}

// Returns null at the end, or once aborted.
Owned<AVFrame> Decoder::decode_frame() {
  constexpr int kMaxConsecutiveErrors = 1000;
  Owned<AVFrame> frame = take_ownership(av_frame_alloc());
  for (int error_count = 0; error_count < kMaxConsecutiveErrors && !ended_ && !is_aborted();) {
    int status = avcodec_receive_frame(codec_.get(), frame.get());
    if (status == AVERROR_EOF) break;
    if (status == 0) {
      if (frame->decode_error_flags || (frame->flags & AV_FRAME_FLAG_CORRUPT)) is_corrupt_ = true;
      if (is_aborted()) break;
      require_frame_size(get_name(), frame->width, frame->height);
      orientation_ = get_orientation(*frame).value_or(orientation_);
      return frame;
    }
    if (status == AVERROR(EAGAIN)) status = send_packet();
    if (status < 0) {
      is_corrupt_ = true;
      ++error_count;
    }
  }
  ended_ = true;
  return nullptr;
}

std::expected<void, std::string> Decoder::check_integrity() const {
  const bool is_truncated = ended_ && container_.is_truncated();
  if (!is_truncated && !is_corrupt_) return {};
  const double end_time = time_ + get_interval();
  const double duration = container_.get_stated_duration();
  return std::unexpected(std::format(
      "{}: the file is {}; read {} frames, to {:.2f} s{}", get_name(),
      is_truncated ? "truncated" : "corrupt or truncated", frame_count_, end_time,
      is_truncated && duration > end_time ? std::format(" of {:.2f} s", duration) : ""));
}

void Decoder::throw_no_frames_error() const {
  if (container_.is_pipe() && container_.has_format("mov")) {
    fail("{}: no frame can be decoded: MP4 from a pipe must be fragmented", get_name());
  }
  if (container_.get_stream().codecpar->width > 0) {
    fail("{}: no frame can be decoded: the file is corrupt or truncated", get_name());
  }
  fail("{0}: no frame can be decoded: it is corrupt, truncated or larger than {1} x {1} pixels",
       get_name(), kMaxFrameSide);
}

}  // namespace spikemotion::video
