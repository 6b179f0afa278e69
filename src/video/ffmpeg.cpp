#include "ffmpeg.h"

extern "C" {
#include <libavutil/imgutils.h>
#include <libavutil/opt.h>
}

#include <mutex>
#include <utility>

#include "spikemotion/core/error.h"

namespace spikemotion::video {
namespace {

bool is_rgb(AVPixelFormat format) {
  const AVPixFmtDescriptor* description = av_pix_fmt_desc_get(format);
  return description && (description->flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL));
}

void set_source_matrix(SwsContext* converter, AVColorSpace matrix) {
  int* from_table = nullptr;
  int* to_table = nullptr;
  int from_range = 0;
  int to_range = 0;
  int brightness = 0;
  int contrast = 0;
  int saturation = 0;
  if (sws_getColorspaceDetails(converter, &from_table, &from_range, &to_table, &to_range,
                               &brightness, &contrast, &saturation) < 0) {
    return;
  }
  sws_setColorspaceDetails(converter, sws_getCoefficients(matrix), from_range, to_table, to_range,
                           brightness, contrast, saturation);
}

Owned<SwsContext> make_sws_context(const Layout& from, const Layout& to) {
  silence_ffmpeg();
  Owned<SwsContext> converter = take_ownership(sws_alloc_context());
  const auto set = [&](const char* name, int value) {
    av_opt_set_int(converter.get(), name, value, 0);
  };
  set("srcw", from.width);
  set("srch", from.height);
  set("src_format", from.format);
  set("src_range", from.full_range && !is_rgb(from.format));
  set("dstw", to.width);
  set("dsth", to.height);
  set("dst_format", to.format);
  set("dst_range", to.full_range && !is_rgb(to.format));
  const int full_chroma = SWS_FULL_CHR_H_INP | (is_rgb(to.format) ? SWS_FULL_CHR_H_INT : 0);
  set("sws_flags", SWS_AREA | SWS_ACCURATE_RND | SWS_BITEXACT | full_chroma);
  if (sws_init_context(converter.get(), nullptr, nullptr) < 0) return nullptr;
  if (is_rgb(to.format) && !is_rgb(from.format)) set_source_matrix(converter.get(), from.matrix);
  return converter;
}

thread_local bool logged_premature_eof = false;

void handle_log_message(void* context, int level, const char* format, va_list arguments) {
  if (level <= AV_LOG_ERROR && std::string_view(format).starts_with("File ended prematurely")) {
    logged_premature_eof = true;
  }
  av_log_default_callback(context, level, format, arguments);
}

}  // namespace

void silence_ffmpeg() {
  static std::once_flag once;
  std::call_once(once, [] {
    av_log_set_level(AV_LOG_QUIET);
    av_log_set_callback(handle_log_message);
  });
}

bool poll_premature_eof() { return std::exchange(logged_premature_eof, false); }

std::string get_error_message(int status) {
  char text[AV_ERROR_MAX_STRING_SIZE] = {};
  av_strerror(status, text, sizeof text);
  return text;
}

Layout get_layout(const AVFrame& frame) {
  return {frame.width, frame.height, static_cast<AVPixelFormat>(frame.format),
          frame.color_range == AVCOL_RANGE_JPEG, frame.colorspace};
}

Layout get_layout(const Shape& shape) {
  if (shape.width < 1 || shape.height < 1 || (shape.channels != 1 && shape.channels != 3)) {
    fail(
        "clip: expected at least 1 x 1 pixels of 1 or 3 channels, got {} x {} pixels of {} "
        "channels",
        shape.width, shape.height, shape.channels);
  }
  return {shape.width, shape.height, shape.channels == 3 ? AV_PIX_FMT_RGB24 : AV_PIX_FMT_GRAY8,
          true};
}

const AVPixFmtDescriptor& get_descriptor(const AVFrame& frame) {
  return *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
}

#ifdef AV_FRAME_FLAG_KEY
bool is_interlaced(const AVFrame& frame) { return frame.flags & AV_FRAME_FLAG_INTERLACED; }
bool is_keyframe(const AVFrame& frame) { return frame.flags & AV_FRAME_FLAG_KEY; }
#else
bool is_interlaced(const AVFrame& frame) { return frame.interlaced_frame; }
bool is_keyframe(const AVFrame& frame) { return frame.key_frame; }
#endif

Owned<AVFrame> make_frame(const Layout& layout) {
  Owned<AVFrame> frame = take_ownership(av_frame_alloc());
  frame->width = layout.width;
  frame->height = layout.height;
  frame->format = layout.format;
  frame->color_range = layout.full_range ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
  if (av_frame_get_buffer(frame.get(), 0) < 0) throw std::bad_alloc();
  return frame;
}

Owned<AVFrame> copy_frame(const Shape& shape, std::span<const uint8_t> pixels) {
  Owned<AVFrame> frame = make_frame(get_layout(shape));
  const int row_bytes = shape.width * shape.channels;
  av_image_copy_plane(frame->data[0], frame->linesize[0], pixels.data(), row_bytes, row_bytes,
                      shape.height);
  return frame;
}

std::expected<const AVFrame*, std::string> Converter::convert(const AVFrame& frame,
                                                              const Layout& to) {
  if (const Layout from = get_layout(frame); !context_ || from != from_ || to != to_) {
    context_ = make_sws_context(from, to);
    if (!context_) {
      return std::unexpected(std::format("cannot convert frames of {} x {} {} pixels to {} x {}",
                                         from.width, from.height, av_get_pix_fmt_name(from.format),
                                         to.width, to.height));
    }
    output_ = make_frame(to);
    from_ = from;
    to_ = to;
  }
  sws_scale(context_.get(), frame.data, frame.linesize, 0, frame.height, output_->data,
            output_->linesize);
  return output_.get();
}

}  // namespace spikemotion::video
