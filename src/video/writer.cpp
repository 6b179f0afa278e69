#include "spikemotion/video/writer.h"

#include <cmath>
#include <functional>

#include "ffmpeg.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/files.h"

namespace spikemotion {
using namespace video;
namespace {

// The range is 1 to 31. Below 2 files grow and look no better.
constexpr int kQuantizer = 2;

void check_status(int status) {
  if (status < 0) throw std::runtime_error("cannot encode: " + get_error_message(status));
}

Owned<AVCodecContext> open_encoder(AVCodecID id, const Layout& layout, double rate) {
  silence_ffmpeg();
  const AVCodec* codec = avcodec_find_encoder(id);
  if (!codec) check_status(AVERROR_ENCODER_NOT_FOUND);
  Owned<AVCodecContext> encoder = take_ownership(avcodec_alloc_context3(codec));
  encoder->width = layout.width;
  encoder->height = layout.height;
  encoder->pix_fmt = layout.format;
  encoder->time_base = av_inv_q(av_d2q(rate, 65535));
  encoder->flags |= AV_CODEC_FLAG_BITEXACT | AV_CODEC_FLAG_QSCALE;
  encoder->global_quality = kQuantizer * FF_QP2LAMBDA;
  encoder->thread_count = 1;
  check_status(avcodec_open2(encoder.get(), codec, nullptr));
  return encoder;
}

// A null frame flushes the encoder.
void encode(AVCodecContext& encoder, const AVFrame* frame,
            const std::function<void(AVPacket&)>& on_packet) {
  check_status(avcodec_send_frame(&encoder, frame));
  const Owned<AVPacket> packet = take_ownership(av_packet_alloc());
  int status = 0;
  while ((status = avcodec_receive_packet(&encoder, packet.get())) == 0) on_packet(*packet);
  if (status != AVERROR(EAGAIN) && status != AVERROR_EOF) check_status(status);
}

class MemoryAviMuxer {
 public:
  explicit MemoryAviMuxer(const AVCodecContext& encoder) : time_base_(encoder.time_base) {
    AVFormatContext* format = nullptr;
    check_status(avformat_alloc_output_context2(&format, nullptr, "avi", nullptr));
    format_.reset(format);
    format->flags |= AVFMT_FLAG_BITEXACT;
    check_status(avio_open_dyn_buf(&format->pb));
    AVStream* stream = require_allocation(avformat_new_stream(format, nullptr));
    stream->time_base = time_base_;
    stream->avg_frame_rate = av_inv_q(time_base_);
    check_status(avcodec_parameters_from_context(stream->codecpar, &encoder));
    check_status(avformat_write_header(format, nullptr));
  }

  void write_packet(AVPacket& packet) {
    av_packet_rescale_ts(&packet, time_base_, format_->streams[0]->time_base);
    check_status(av_write_frame(format_.get(), &packet));
  }

  /// The result is valid for the lifetime of this object.
  std::string_view finish() {
    check_status(av_write_trailer(format_.get()));
    uint8_t* bytes = nullptr;
    const size_t size = avio_get_dyn_buf(format_->pb, &bytes);
    check_status(format_->pb->error);
    return {reinterpret_cast<const char*>(bytes), size};
  }

 private:
  struct Free {
    void operator()(AVFormatContext* format) const {
      uint8_t* bytes = nullptr;
      if (format->pb) avio_close_dyn_buf(format->pb, &bytes);
      av_free(bytes);
      avformat_free_context(format);
    }
  };

  AVRational time_base_;
  std::unique_ptr<AVFormatContext, Free> format_;
};

}  // namespace

void write_video(const std::filesystem::path& path, const Clip& clip) {
  const Shape& shape = clip.pixels.shape;
  constexpr int kMaxMpeg4Side = 8191;
  if (shape.frames < 1 || shape.width > kMaxMpeg4Side || shape.height > kMaxMpeg4Side ||
      std::isnan(clip.rate) || clip.rate < 0.1 || clip.rate > 1000) {
    fail(
        "{}: expected at least 1 frame, sides of at most {} pixels and a rate of 0.1 to 1000, got "
        "{} frames of {} x {} pixels at rate {}",
        path.string(), kMaxMpeg4Side, shape.frames, shape.width, shape.height, clip.rate);
  }
  const Layout to{shape.width, shape.height, AV_PIX_FMT_YUV420P};
  const Owned<AVCodecContext> encoder = open_encoder(AV_CODEC_ID_MPEG4, to, clip.rate);
  Converter converter;
  MemoryAviMuxer avi(*encoder);
  const auto add = [&](AVPacket& packet) { avi.write_packet(packet); };
  for (int i = 0; i < shape.frames; ++i) {
    const AVFrame* converted =
        converter.convert(*copy_frame(shape, clip.pixels.frame(i)), to).value();
    const Owned<AVFrame> frame = take_ownership(av_frame_clone(converted));
    // Copies the pixels, since the encoder may keep a reference to them.
    check_status(av_frame_make_writable(frame.get()));
    frame->pts = i;
    frame->quality = encoder->global_quality;
    encode(*encoder, frame.get(), add);
  }
  encode(*encoder, nullptr, add);
  write_file(path, avi.finish());
}

std::string encode_png(const Volume<uint8_t>& pixels, int frame) {
  if (frame < 0 || frame >= pixels.shape.frames) {
    fail("encode_png: expected a frame index in [0, {}), got {}", pixels.shape.frames, frame);
  }
  const Owned<AVCodecContext> encoder = open_encoder(AV_CODEC_ID_PNG, get_layout(pixels.shape), 1);
  std::string bytes;
  const auto append = [&](AVPacket& packet) {
    bytes.append(reinterpret_cast<const char*>(packet.data), packet.size);
  };
  encode(*encoder, copy_frame(pixels.shape, pixels.frame(frame)).get(), append);
  encode(*encoder, nullptr, append);
  return bytes;
}

}  // namespace spikemotion
