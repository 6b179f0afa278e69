#include "sampled_source.h"

#include <cmath>
#include <utility>

namespace spikemotion::video {
namespace fs = std::filesystem;

void require_frame_rate(std::string_view name, double rate) {
  if (!std::isfinite(rate) || rate <= 0)
    fail("{}: expected a frame rate above 0, got {}", name, rate);
}

Input make_input(const fs::path& path, const DecodeOptions& options) {
  if (options.input_rate != 0) require_frame_rate("input_rate", options.input_rate);
  std::error_code missing;
  const fs::file_status status =
      path == "-" ? fs::file_status(fs::file_type::fifo) : fs::status(path, missing);
  return {[=](const Monitor& monitor) {
            return fs::is_directory(status) ? open_image_directory(path, options, monitor)
                                            : open_file(path, options);
          },
          !fs::is_other(status)};
}

SampledSource::SampledSource(Input input, const Sampling& sampling, const ReadOptions& options,
                             const Monitor& monitor, ValueRange range)
    : input_(std::move(input)),
      sampling_(sampling),
      crop_(options.crop),
      excerpt_(input_.open(monitor), options.frames, options.times),
      resampler_(sampling, excerpt_.get_source().get_rate()),
      range_(range) {}

std::optional<SourceFrame> SampledSource::read_frame() {
  while (true) {
    if (auto frame = resampler_.pop(); frame || resampler_.is_finished()) return frame;
    if (std::optional<SourceFrame> frame = excerpt_.read_frame()) {
      resampler_.push(std::move(*frame));
    } else {
      resampler_.finish();
    }
  }
}

Volume<uint8_t> SampledSource::render(const SourceFrame& frame) {
  Image image = frame.load_image();
  if (ValueRange::applies_to(*image.pixels)) {
    if (range_.get_white_level() == 0 && input_.can_reopen) range_.probe(*input_.open({}));
    image.pixels = range_.normalize(image.pixels);
    if (first_white_level_ == 0) first_white_level_ = range_.get_white_level();
  }
  if (!scaler_) scaler_.emplace(excerpt_.get_source().get_name(), image, sampling_, crop_);
  Volume<uint8_t> pixels(scaler_->get_shape());
  scaler_->scale(image, pixels.values);
  return pixels;
}

void SampledSource::report_warnings(const Monitor& monitor) const {
  if (const auto result = excerpt_.check_integrity(); !result) monitor.warn(result.error());
  if (first_white_level_ > 0 && has_range_grown()) {
    monitor.warn(std::format(
        "{}: the first frames were scaled for values up to {}, but later ones need {}",
        excerpt_.get_source().get_name(), first_white_level_, range_.get_white_level()));
  }
}

}  // namespace spikemotion::video
