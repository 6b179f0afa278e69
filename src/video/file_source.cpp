#include <algorithm>
#include <array>
#include <ranges>

#include "decoder.h"
#include "packet_index.h"
#include "source.h"
#include "tiff_source.h"

namespace spikemotion::video {
namespace {

// Decoding this many frames costs about as much as a seek. It also exceeds any codec's reordering,
// which leaves holes among the last timestamps of a PacketIndex.
constexpr int64_t kSeekMarginFrames = 32;

// Interlaced video may have a packet for each field, and VP8 has packets that are not displayed.
bool has_one_packet_per_frame(AVCodecID codec, const AVFrame& frame) {
  constexpr std::array kCodecs = {AV_CODEC_ID_AV1,  AV_CODEC_ID_FFV1,       AV_CODEC_ID_H264,
                                  AV_CODEC_ID_HEVC, AV_CODEC_ID_MPEG2VIDEO, AV_CODEC_ID_MPEG4,
                                  AV_CODEC_ID_PNG,  AV_CODEC_ID_VP9};
  return (avcodec_descriptor_get(codec)->props & AV_CODEC_PROP_INTRA_ONLY) ||
         (std::ranges::contains(kCodecs, codec) && !is_interlaced(frame));
}

// Adds seeking to a Decoder, and makes its output independent of the thread count.
class FileSource : public Source {
 public:
  FileSource(const std::filesystem::path& path, const DecodeOptions& options)
      : path_(path), options_(options), decoder_(std::make_unique<Decoder>(path, options, true)) {
    if (decoder_->is_aborted()) reopen();
    rate_ =
        decoder_->get_stated_rate().or_else([&] { return measure_rate(); }).value_or(kDefaultRate);
  }

  std::string get_name() const override { return get_container().get_name(); }
  double get_rate() const override { return rate_; }
  double get_duration() const override { return get_container().get_stated_duration(); }
  std::expected<void, std::string> check_integrity() const override {
    return decoder_->check_integrity();
  }

  // A header may be wrong, so its claim is verified by counting packets.
  bool has_more_frames_than(int64_t count) const override {
    if (!get_container().can_reopen() || get_duration() * rate_ <= count) return false;
    Container container(path_);
    const Owned<AVPacket> packet = take_ownership(av_packet_alloc());
    while (count >= 0 && container.read_packet(*packet)) --count;
    return count < 0;
  }

  std::optional<SourceFrame> read_frame() override {
    std::optional<SourceFrame> frame = decoder_->read_frame();
    if (decoder_->is_aborted()) {
      reopen();
      const int64_t skip_count = frames_since_seek_;
      if (keyframe_timestamp_) seek(*keyframe_timestamp_, max_position_);
      frames_since_seek_ = skip_count;
      for (int64_t i = 0; i < frames_since_seek_; ++i) decoder_->read_frame();
      frame = decoder_->read_frame();
    }
    ++frames_since_seek_;
    return frame;
  }

  int64_t seek_to_frame(int64_t index) override {
    if (index < kSeekMarginFrames || !can_seek()) return 0;
    const AVFrame& first_frame = *decoder_->get_pending_frame();
    if (!has_one_packet_per_frame(get_container().get_stream().codecpar->codec_id, first_frame))
      return 0;
    const auto packets = get_packet_index(path_, index + 2 * kSeekMarginFrames);
    // Earlier packets are hidden by an edit list, or precede the first keyframe.
    const std::span timestamps(
        std::ranges::find(packets->timestamps, first_frame.best_effort_timestamp),
        packets->timestamps.end());
    index = std::min(index, std::ssize(timestamps) - kSeekMarginFrames);
    if (index <= 0) return 0;
    seek(timestamps[index], packets->last_position);
    if (!keyframe_timestamp_) return 0;
    return std::ranges::lower_bound(timestamps, *keyframe_timestamp_) - timestamps.begin();
  }

  void seek_to_time(double time) override {
    if (time * rate_ < kSeekMarginFrames || !can_seek()) return;
    if (!get_container().has_format("flv,mpegts"))
      return seek(decoder_->to_timestamp(time), INT64_MAX);
    // These formats may restart their timestamps, and only the part before a restart is seekable.
    const auto packets = get_packet_index(
        path_, static_cast<int64_t>(std::min(time * rate_, 1e9)) + kSeekMarginFrames);
    if (packets->timestamps.empty()) return;
    seek(std::min(decoder_->to_timestamp(time), packets->timestamps.back()),
         packets->last_position);
  }

 private:
  const Container& get_container() const { return decoder_->get_container(); }

  bool can_seek() const {
    return get_container().can_reopen() && decoder_->to_timestamp(0) != AV_NOPTS_VALUE &&
           get_container().has_format("avi,flv,matroska,mov,mpegts,nut,yuv4mpegpipe");
  }

  // The median, which gaps do not affect.
  std::optional<double> measure_rate() const {
    if (!get_container().can_reopen() || get_container().is_still_image()) return std::nullopt;
    const auto packets = get_packet_index(path_, kSeekMarginFrames);
    auto intervals = packets->timestamps | std::views::take(kSeekMarginFrames) |
                     std::views::pairwise_transform(
                         [](double earlier, double later) { return later - earlier; }) |
                     std::ranges::to<std::vector>();
    if (intervals.empty()) return std::nullopt;
    std::ranges::sort(intervals);
    const double rate =
        1 / (intervals[intervals.size() / 2] * av_q2d(get_container().get_stream().time_base));
    return rate >= 0.1 && std::isfinite(rate) ? std::optional(rate) : std::nullopt;
  }

  // FFmpeg conceals errors differently for each thread count, so a corrupt file gets one thread.
  void reopen() {
    may_use_threads_ = may_use_threads_ && !decoder_->is_aborted();
    decoder_ = std::make_unique<Decoder>(path_, options_, may_use_threads_);
  }

  // Moves to a keyframe at or before `timestamp` and `max_position`, or else to the first frame.
  void seek(int64_t timestamp, int64_t max_position) {
    max_position_ = max_position;
    frames_since_seek_ = 0;
    const double time_base = av_q2d(get_container().get_stream().time_base);
    // A demuxer may land after the target, since it seeks by decoding order or without an index.
    for (const double margin_seconds : {0, 1, 4, 16, 64}) {
      const double target = static_cast<double>(timestamp) - margin_seconds / time_base;
      if (target <= decoder_->to_timestamp(0)) break;
      const bool found_keyframe = decoder_->seek(static_cast<int64_t>(target));
      if (decoder_->is_aborted()) {
        reopen();
        return seek(timestamp, max_position);
      }
      if (found_keyframe && decoder_->get_packet_position() <= max_position &&
          decoder_->get_pending_frame()->best_effort_timestamp <= timestamp) {
        keyframe_timestamp_ = decoder_->get_pending_frame()->best_effort_timestamp;
        return;
      }
    }
    keyframe_timestamp_.reset();
    reopen();
  }

  std::filesystem::path path_;
  DecodeOptions options_;
  bool may_use_threads_ = true;
  std::unique_ptr<Decoder> decoder_;
  double rate_ = kDefaultRate;
  // The result and the bound of the last seek.
  std::optional<int64_t> keyframe_timestamp_;
  int64_t max_position_ = 0;
  int64_t frames_since_seek_ = 0;
};

}  // namespace

std::unique_ptr<Source> open_file(const std::filesystem::path& path, const DecodeOptions& options) {
  if (is_tiff_file(path)) return open_tiff(path, options.get_rate_or_default());
  return std::make_unique<FileSource>(path, options);
}

}  // namespace spikemotion::video
