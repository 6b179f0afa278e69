#include "resampler.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace spikemotion::video {

Resampler::Resampler(const Sampling& sampling, double input_rate)
    : input_rate_(input_rate), output_rate_(sampling.rate), step_(sampling.step) {
  if (std::isnan(sampling.rate) || sampling.rate < 0 || sampling.rate > 10000) {
    fail("sampling: expected a rate of 0 to 10000, got {}", sampling.rate);
  }
  if (step_ < 1) fail("sampling: expected a step of at least 1, got {}", step_);
  if (!std::isfinite(sampling.scale) || sampling.scale <= 0) {
    fail("sampling: expected a scale above 0, got {}", sampling.scale);
  }
  if (sampling.frames < 0 || sampling.size < 0) {
    fail("sampling: expected frames and size of at least 0, got {} and {}", sampling.frames,
         sampling.size);
  }
}

void Resampler::push(SourceFrame frame) {
  constexpr double kMaxFilledGapSeconds = 10;
  const double gap = frame.time - current_.frame.time;
  const double interval = gap > 0 && gap <= kMaxFilledGapSeconds ? gap : 1 / input_rate_;
  const double elapsed = input_count_++ == 0 ? 0 : current_.elapsed + interval;
  previous_ = std::exchange(current_, {std::move(frame), elapsed});
}

std::optional<SourceFrame> Resampler::pop() {
  const int64_t index = output_count_ * step_;
  if (output_rate_ == 0 || index == 0) {
    if (input_count_ <= index) return std::nullopt;
    output_time_ = current_.frame.time;
    ++output_count_;
    return current_.frame;
  }
  const double elapsed = index / output_rate_;
  const Entry* entry = find_nearest_entry(elapsed);
  if (!entry) return std::nullopt;
  output_time_ = std::max(output_time_, entry->frame.time + (elapsed - entry->elapsed));
  ++output_count_;
  return SourceFrame{output_time_, entry->frame.load_image};
}

// A tie selects the earlier frame. The last frame lasts one interval, unless it is the only one.
const Resampler::Entry* Resampler::find_nearest_entry(double elapsed) const {
  const double tolerance = get_time_tolerance(input_rate_);
  if (current_.elapsed >= elapsed - tolerance) {
    const double midpoint = (previous_.elapsed + current_.elapsed) / 2;
    return input_count_ > 1 && elapsed - tolerance <= midpoint ? &previous_ : &current_;
  }
  const bool is_displayed =
      input_count_ > 1 && elapsed + tolerance < current_.elapsed + 1 / input_rate_;
  return finished_ && is_displayed ? &current_ : nullptr;
}

double Resampler::get_rate() const {
  if (output_rate_ > 0) return output_rate_ / step_;
  const double interval_count = input_count_ - 1;
  const bool is_nominal =
      input_count_ < 2 ||
      std::abs(current_.elapsed - interval_count / input_rate_) < 0.25 / input_rate_;
  return (is_nominal ? input_rate_ : interval_count / current_.elapsed) / step_;
}

}  // namespace spikemotion::video
