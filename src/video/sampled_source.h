#pragma once

#include "excerpt.h"
#include "resampler.h"
#include "scaler.h"
#include "value_range.h"

namespace spikemotion::video {

/// A source that can be opened again, unless it is a pipe.
struct Input {
  std::function<std::unique_ptr<Source>(const Monitor&)> open;
  bool can_reopen = true;
};

/// Throws InputError unless `rate` is finite and above 0. `name` is the parameter's.
void require_frame_rate(std::string_view name, double rate);

/// A file, a directory of images or a pipe.
Input make_input(const std::filesystem::path& path, const DecodeOptions& options);

/// The stages from a source to output frames: excerpt, resampling, value range, crop and scaling.
class SampledSource {
 public:
  /// `range` carries over what an earlier pass has seen.
  SampledSource(Input input, const Sampling& sampling, const ReadOptions& options,
                const Monitor& monitor, ValueRange range = {});

  const Excerpt& get_excerpt() const { return excerpt_; }
  double get_rate() const { return resampler_.get_rate(); }
  const ValueRange& get_value_range() const { return range_; }
  /// Whether frames already rendered used a lower white level than later ones.
  bool has_range_grown() const { return range_.get_white_level() > first_white_level_; }

  /// The first call returns a frame or throws.
  std::optional<SourceFrame> read_frame();
  /// Returns a volume of one frame.
  Volume<uint8_t> render(const SourceFrame& frame);
  /// Warns of a truncated or corrupt source, and of a white level that changed.
  void report_warnings(const Monitor& monitor) const;

 private:
  Input input_;
  Sampling sampling_;
  std::optional<Region> crop_;
  Excerpt excerpt_;
  Resampler resampler_;
  ValueRange range_;
  float first_white_level_ = 0;
  std::optional<Scaler> scaler_;
};

}  // namespace spikemotion::video
