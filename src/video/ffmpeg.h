#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

#include <expected>
#include <memory>
#include <new>
#include <span>
#include <string>

#include "spikemotion/core/volume.h"

namespace spikemotion::video {

struct Deleter {
  void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(SwsContext* converter) const { sws_freeContext(converter); }
  void operator()(AVIOContext* io) const {
    av_free(io->buffer);
    avio_context_free(&io);
  }
};

template <class T>
using Owned = std::unique_ptr<T, Deleter>;

template <class T>
T* require_allocation(T* pointer) {
  if (!pointer) throw std::bad_alloc();
  return pointer;
}

template <class T>
Owned<T> take_ownership(T* pointer) {
  return Owned<T>(require_allocation(pointer));
}

/// Stops FFmpeg from logging to standard error, where it would omit the file name.
void silence_ffmpeg();

/// Returns whether FFmpeg logged a premature end of file on this thread since the last call. The
/// Matroska demuxer reports that in no other way.
bool poll_premature_eof();

std::string get_error_message(int status);

/// The size, pixel format and colour properties of a frame.
struct Layout {
  int width = 0;
  int height = 0;
  AVPixelFormat format = AV_PIX_FMT_NONE;
  bool full_range = false;
  AVColorSpace matrix = AVCOL_SPC_UNSPECIFIED;

  bool operator==(const Layout&) const = default;
};

Layout get_layout(const AVFrame& frame);

/// The layout of a frame of a clip, which is grey or RGB.
Layout get_layout(const Shape& shape);

const AVPixFmtDescriptor& get_descriptor(const AVFrame& frame);
bool is_interlaced(const AVFrame& frame);
bool is_keyframe(const AVFrame& frame);

Owned<AVFrame> make_frame(const Layout& layout);

/// A copy, since FFmpeg's vector code needs aligned and padded rows.
Owned<AVFrame> copy_frame(const Shape& shape, std::span<const uint8_t> pixels);

/// Converts and resizes by area, with the same result on any processor.
class Converter {
 public:
  /// The result is valid until the next call.
  std::expected<const AVFrame*, std::string> convert(const AVFrame& frame, const Layout& to);

 private:
  Layout from_;
  Layout to_;
  Owned<SwsContext> context_;
  Owned<AVFrame> output_;
};

}  // namespace spikemotion::video
