#include "container.h"

extern "C" {
#include <libavutil/avstring.h>
#include <libavutil/opt.h>
}

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <vector>

#include "source.h"

namespace spikemotion::video {
namespace {

// Formats that hold their own pixels. Playlists, file patterns and text shown as video are not.
constexpr const char* kFormats =
    "apng,asf,avi,dv,flv,gif,h264,hevc,ivf,m4v,matroska,mjpeg,mov,mpeg,mpegts,mpegvideo,mxf,nut,"
    "ogg,rm,yuv4mpegpipe,bmp_pipe,jpeg_pipe,pbm_pipe,pgm_pipe,png_pipe,ppm_pipe,webp_pipe";

int get_file_descriptor(void* file) { return fileno(static_cast<std::FILE*>(file)); }

// Unlike fread, read returns what a pipe has without waiting for more.
int read_bytes(void* file, uint8_t* bytes, int size) {
  ssize_t count = 0;
  do count = read(get_file_descriptor(file), bytes, size);
  while (count < 0 && errno == EINTR);
  if (count < 0) return AVERROR(errno);
  return count == 0 ? AVERROR_EOF : static_cast<int>(count);
}

int64_t seek_bytes(void* file, int64_t offset, int whence) {
  if (whence & AVSEEK_SIZE) {
    struct stat status{};
    return fstat(get_file_descriptor(file), &status) == 0 ? status.st_size : AVERROR(errno);
  }
  const int64_t position = lseek(get_file_descriptor(file), offset, whence & ~AVSEEK_FORCE);
  return position < 0 ? AVERROR(errno) : position;
}

int reject_nested_open(AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**) {
  return AVERROR(EPERM);
}

}  // namespace

Container::Container(const std::filesystem::path& path)
    : is_standard_input_(path == "-"),
      name_(is_standard_input_ ? "standard input" : path.string()) {
  silence_ffmpeg();
  open_io(path);
  open_format();
  // A still image may carry further images, such as a preview or a depth map.
  is_still_image_ =
      has_image_extension(path) &&
      (std::string_view(format_->iformat->name).ends_with("_pipe") || has_format("mjpeg"));
  select_stream();
  if (!is_header_sufficient()) {
    probe_streams();
    select_stream();
  }
  if (!stream_) fail("{}: the file has no video stream", name_);
}

void Container::open_io(const std::filesystem::path& path) {
  file_.reset(is_standard_input_ ? fdopen(dup(STDIN_FILENO), "rb")
                                 : std::fopen(path.c_str(), "rbe"));
  struct stat status{};
  if (!file_ || fstat(fileno(file_.get()), &status) != 0) {
    fail("{}: cannot read: {}", name_, std::strerror(errno));
  }
  const bool regular = S_ISREG(status.st_mode);
  if (regular && status.st_size == 0) fail("{}: the file is empty", name_);
  constexpr int kBufferBytes = 32768;
  io_ = take_ownership(avio_alloc_context(
      static_cast<uint8_t*>(require_allocation(av_malloc(kBufferBytes))), kBufferBytes, 0,
      file_.get(), read_bytes, nullptr, regular ? seek_bytes : nullptr));
}

void Container::open_format() {
  AVFormatContext* format = require_allocation(avformat_alloc_context());
  format->pb = io_.get();
  format->io_open = reject_nested_open;
  format->format_whitelist = require_allocation(av_strdup(kFormats));
  format->protocol_whitelist = require_allocation(av_strdup("none"));
  if (is_pipe()) {
    format->max_analyze_duration = AV_TIME_BASE / 4;
    format->fps_probe_size = 3;
  }
  const int status = avformat_open_input(&format, "", nullptr, nullptr);
  format_.reset(format);
  if (status == AVERROR(ENOMEM)) fail("{}: the header requests too much memory", name_);
  if (io_->error < 0 && status < 0)
    fail("{}: cannot read: {}", name_, get_error_message(io_->error));
  if (status < 0)
    fail("{}: not a video or image of a known format, or corrupt or truncated", name_);
}

// The stream marked as the default, or else the largest.
void Container::select_stream() {
  const auto get_priority = [](const AVStream* stream) {
    return std::pair((stream->disposition & AV_DISPOSITION_DEFAULT) != 0,
                     int64_t{stream->codecpar->width} * stream->codecpar->height);
  };
  for (AVStream* stream : std::span(format_->streams, format_->nb_streams)) {
    const bool is_video = stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
                          !(stream->disposition & AV_DISPOSITION_ATTACHED_PIC);
    if (is_video && (!stream_ || get_priority(stream) > get_priority(stream_))) stream_ = stream;
  }
  if (stream_) require_frame_size(name_, stream_->codecpar->width, stream_->codecpar->height);
}

// Probing decodes frames, and for a short clip costs about as much as reading it.
bool Container::is_header_sufficient() const {
  if (!stream_) return false;
  if (is_still_image_) return true;
  const AVCodecParameters& codec = *stream_->codecpar;
  // H.264 need not state how far it reorders frames; only MP4 has a table that tells.
  const bool has_reorder_depth = codec.codec_id != AV_CODEC_ID_H264 || has_format("mov");
  return has_format("avi,matroska,mov,yuv4mpegpipe") && has_reorder_depth && codec.width > 0 &&
         codec.codec_id != AV_CODEC_ID_NONE && is_plausible_rate(stream_->avg_frame_rate);
}

void Container::probe_streams() {
  std::vector<AVDictionary*> options(format_->nb_streams, nullptr);
  for (AVDictionary*& option : options)
    av_dict_set_int(&option, "max_pixels", kMaxDecodedPixels, 0);
  // After a failure the frames may still decode.
  avformat_find_stream_info(format_.get(), options.empty() ? nullptr : options.data());
  for (AVDictionary*& option : options) av_dict_free(&option);
}

bool Container::has_format(const char* names) const {
  return av_match_list(format_->iformat->name, names, ',') > 0;
}

// Either of FFmpeg's two rates can be that of the time base, a multiple of the frame rate.
std::optional<double> Container::get_stated_rate() const {
  std::optional<double> min_rate;
  for (const AVRational rate :
       {stream_->avg_frame_rate, av_guess_frame_rate(format_.get(), stream_, nullptr)}) {
    if (is_plausible_rate(rate)) min_rate = std::min(min_rate.value_or(INFINITY), av_q2d(rate));
  }
  return min_rate;
}

double Container::get_stated_duration() const {
  if (has_format("avi")) {
    constexpr int64_t kLengthOfPipedAvi = 1 << 30;
    const int64_t ticks = stream_->nb_frames;
    return ticks < kLengthOfPipedAvi ? ticks * av_q2d(stream_->time_base) : 0;
  }
  const double stream_duration =
      stream_->duration > 0 ? stream_->duration * av_q2d(stream_->time_base) : 0;
  // The duration of an MP4 file may be that of its chapter track, which yields no packets.
  if (stream_duration > 0 && has_format("mov")) return stream_duration;
  if (format_->duration > 0 && format_->duration_estimation_method != AVFMT_DURATION_FROM_BITRATE) {
    return format_->duration / double{AV_TIME_BASE};
  }
  return stream_duration;
}

double Container::get_start_time() const {
  double start_time = INFINITY;
  for (const AVStream* stream : std::span(format_->streams, format_->nb_streams)) {
    const AVMediaType type = stream->codecpar->codec_type;
    if (stream->start_time != AV_NOPTS_VALUE && (type == AVMEDIA_TYPE_AUDIO || stream == stream_)) {
      start_time = std::min(start_time, stream->start_time * av_q2d(stream->time_base));
    }
  }
  return start_time;
}

double Container::get_pixel_aspect(AVFrame& frame) const {
  const double aspect = av_q2d(av_guess_sample_aspect_ratio(format_.get(), stream_, &frame));
  return aspect >= 0.125 && aspect <= 8 ? aspect : 1;
}

bool Container::read_packet(AVPacket& packet) {
  while (true) {
    av_packet_unref(&packet);
    poll_premature_eof();
    const int status = av_read_frame(format_.get(), &packet);
    if (poll_premature_eof() || (status < 0 && status != AVERROR_EOF)) read_failed_ = true;
    if (status < 0) return false;
    // Audio counts too: the stated duration may be that of the longest stream.
    const double time_base = av_q2d(format_->streams[packet.stream_index]->time_base);
    const double end = static_cast<double>(std::max(packet.pts, packet.dts)) + packet.duration;
    end_time_ = std::max(end_time_, end * time_base);
    if ((packet.flags & AV_PKT_FLAG_CORRUPT) && io_->eof_reached) {
      read_failed_ = true;
    } else if (packet.stream_index == stream_->index && packet.size > 0) {
      if (packet.flags & AV_PKT_FLAG_KEY) awaits_keyframe_ = false;
      if (!awaits_keyframe_) return true;
    }
  }
}

bool Container::seek(int64_t timestamp) {
  awaits_keyframe_ = true;
  read_failed_ = false;
  return av_seek_frame(format_.get(), stream_->index, timestamp, AVSEEK_FLAG_BACKWARD) >= 0;
}

bool Container::is_truncated() const {
  if (read_failed_) return true;
  const double tolerance = 0.05 + 2 / get_stated_rate().value_or(kDefaultRate);
  return !is_pipe() && has_format("avi,flv,matroska,mov") &&
         end_time_ + tolerance < get_stated_duration();
}

}  // namespace spikemotion::video
