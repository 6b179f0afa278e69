#include "spikemotion/video/reader.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "container.h"
#include "sampled_source.h"
#include "spikemotion/core/text.h"
#include "tiff_source.h"

namespace spikemotion {
namespace fs = std::filesystem;
using namespace video;
namespace {

constexpr int64_t kMaxClipBytes = 2'000'000'000;

// The maximum number of frames of a clip, and the limit that sets it.
struct ClipCapacity {
  ClipCapacity(const Shape& shape, const FrameLimit& get_max_frames)
      : frame_shape(shape), max_frames(kMaxClipBytes / static_cast<int64_t>(shape.size())) {
    const int64_t caller_limit = get_max_frames ? get_max_frames(shape) : max_frames;
    if (caller_limit < max_frames) cause = "the limit on this recipe's input neurons";
    max_frames = std::min(max_frames, caller_limit);
  }

  [[noreturn]] void throw_error(const Excerpt& excerpt) const {
    fail(
        "{}: too long for one clip: more than {} frames of {} x {} pixels ({}); choose a part "
        "with start and end, or use `predict --timeline`",
        excerpt.get_source().get_name(), max_frames, frame_shape.width, frame_shape.height, cause);
  }

  // Rejects a clip that is known not to fit, before it is decoded.
  void require_fit(const Excerpt& excerpt, const Sampling& sampling) const {
    const double stride =
        sampling.step * (sampling.rate > 0 ? excerpt.get_source().get_rate() / sampling.rate : 1);
    const auto max_input_frames =
        static_cast<int64_t>(std::min(std::ceil(max_frames * stride), 1e15));
    if (sampling.frames > 0 ? sampling.frames > max_frames
                            : excerpt.has_more_frames_than(max_input_frames)) {
      throw_error(excerpt);
    }
  }

  Shape frame_shape;
  int64_t max_frames;
  std::string cause = std::format("{} GB", kMaxClipBytes / 1'000'000'000);
};

// Only saves reallocations, so a header that overstates the duration is not trusted far.
int64_t estimate_frame_count(const SampledSource& source, const Sampling& sampling) {
  if (sampling.frames > 0) return sampling.frames;
  const double duration = source.get_excerpt().get_source().get_duration();
  return static_cast<int64_t>(std::clamp(duration * source.get_rate() + 2, 0.0, 256.0));
}

// Frame i of the clip is frame get_index(i) of `source`. A short source repeats the last one kept.
Clip collect_frames(SampledSource& source, const Sampling& sampling,
                    const std::function<int64_t(int64_t)>& get_index,
                    const FrameLimit& get_max_frames) {
  std::optional<SourceFrame> frame;
  int64_t index = -1;
  Volume<uint8_t> pixels;
  std::optional<ClipCapacity> capacity;
  Clip clip;
  for (int i = 0; sampling.frames == 0 || i < sampling.frames; ++i) {
    const int64_t previous_index = index;
    while (index < get_index(i) && (frame = source.read_frame())) ++index;
    if (!frame && sampling.frames == 0) break;
    if (!frame && i == 0)
      fail("{}: the file changed while it was read", source.get_excerpt().get_source().get_name());
    if (frame && index > previous_index) pixels = source.render(*frame);
    if (!capacity) {
      capacity.emplace(pixels.shape, get_max_frames).require_fit(source.get_excerpt(), sampling);
      clip.pixels.shape = pixels.shape;
      clip.pixels.values.reserve(
          std::min(estimate_frame_count(source, sampling), capacity->max_frames) *
          pixels.shape.size());
    }
    if (i >= capacity->max_frames) capacity->throw_error(source.get_excerpt());
    clip.pixels.shape.frames = i + 1;
    clip.pixels.values.insert(clip.pixels.values.end(), pixels.values.begin(), pixels.values.end());
    clip.times.push_back(frame ? frame->time : clip.times.back());
  }
  if (clip.pixels.values.capacity() > clip.pixels.shape.size() * 5 / 4)
    clip.pixels.values.shrink_to_fit();
  clip.rate = source.get_rate();
  return clip;
}

bool is_spread(const Sampling& sampling) { return sampling.spread && sampling.frames > 0; }

Clip sample_input(const Input& input, const Sampling& sampling, const ReadOptions& options,
                  const Monitor& monitor, const FrameLimit& get_max_frames) {
  // Spreading counts the frames in a first pass: headers miscount, and storing all is unbounded.
  int64_t last_index = -1;
  if (is_spread(sampling)) {
    SampledSource source(input, sampling, options, monitor);
    while (source.read_frame()) ++last_index;
    source.report_warnings(monitor);
  }
  const int64_t interval_count = sampling.frames - 1;
  const auto get_index = [&](int64_t i) {
    if (!is_spread(sampling)) return i;
    return interval_count == 0 ? last_index / 2
                               : (i * last_index + interval_count / 2) / interval_count;
  };
  const Monitor silent_monitor;
  const Monitor& pass_monitor = is_spread(sampling) ? silent_monitor : monitor;
  SampledSource source(input, sampling, options, pass_monitor);
  Clip clip = collect_frames(source, sampling, get_index, get_max_frames);
  if (source.has_range_grown() && input.can_reopen) {
    clip = {};
    source = SampledSource(input, sampling, options, {}, source.get_value_range());
    clip = collect_frames(source, sampling, get_index, get_max_frames);
  }
  source.report_warnings(pass_monitor);
  if (interval_count > 0 && last_index > 0)
    clip.rate *= static_cast<double>(interval_count) / last_index;
  return clip;
}

bool has_extension(const fs::path& path, std::initializer_list<std::string_view> extensions) {
  return std::ranges::contains(extensions, to_lowercase(path.extension().native()));
}

}  // namespace

Clip sample_clip(const Clip& clip, const Sampling& sampling, const ReadOptions& options) {
  const Shape& shape = clip.pixels.shape;
  const bool has_times = std::ssize(clip.times) == shape.frames;
  const double rate = options.input_rate != 0 && !has_times ? options.input_rate : clip.rate;
  require_frame_rate("clip", rate);
  require_frame_size("clip", shape.width, shape.height);
  const auto load_image = [&](int64_t index) {
    return Image{copy_frame(shape, clip.pixels.frame(static_cast<int>(index)))};
  };
  const auto open = [&](const Monitor&) {
    return open_sequence("clip", shape.frames, rate, load_image,
                         std::span(clip.times).first(has_times ? shape.frames : 0));
  };
  return sample_input({open}, sampling, options, {}, {});
}

Clip read_clip(const fs::path& path, const Sampling& sampling, const ReadOptions& options,
               const Monitor& monitor, const FrameLimit& get_max_frames) {
  const Input input = make_input(path, {options.input_rate, sampling.fast});
  if (is_spread(sampling) && !input.can_reopen) {
    fail("{}: frames can be spread over a file, but not over a stream", path.string());
  }
  return sample_input(input, sampling, options, monitor, get_max_frames);
}

struct FrameStream::State {
  SampledSource source;
  Monitor monitor;
  double rate = source.get_rate();
  bool ended = false;
};

FrameStream::FrameStream(const fs::path& path, const Sampling& sampling, const ReadOptions& options,
                         const Monitor& monitor)
    : state_(std::make_unique<State>(
          SampledSource(make_input(path, {options.input_rate, sampling.fast}), sampling, options,
                        monitor),
          monitor)) {}

FrameStream::~FrameStream() = default;

double FrameStream::rate() const { return state_->rate; }

std::optional<TimedFrame> FrameStream::read_frame() {
  if (const std::optional<SourceFrame> frame = state_->source.read_frame()) {
    return TimedFrame{state_->source.render(*frame), frame->time};
  }
  if (!std::exchange(state_->ended, true)) state_->source.report_warnings(state_->monitor);
  return std::nullopt;
}

std::optional<Volume<uint8_t>> FrameStream::next() {
  return read_frame().transform([](TimedFrame frame) { return std::move(frame.pixels); });
}

void check_video_header(const fs::path& path) {
  if (is_tiff_file(path)) {
    open_tiff(path, kDefaultRate);
  } else {
    const Container container(path);
  }
}

bool has_video_extension(const fs::path& path) {
  return has_extension(
      path, {".3g2",  ".3gp",  ".asf",  ".avi",  ".divx", ".dv",  ".flv",   ".gif",  ".h264",
             ".h265", ".hevc", ".ivf",  ".m2ts", ".m2v",  ".m4v", ".mjpeg", ".mjpg", ".mkv",
             ".mov",  ".mp4",  ".mpeg", ".mpg",  ".mts",  ".mxf", ".nut",   ".ogv",  ".qt",
             ".rm",   ".rmvb", ".ts",   ".vob",  ".webm", ".wmv", ".y4m"});
}

bool has_image_extension(const fs::path& path) {
  return has_extension(
      path, {".bmp", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"});
}

}  // namespace spikemotion
