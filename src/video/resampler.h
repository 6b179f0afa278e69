#pragma once

#include <cstdint>
#include <optional>

#include "source.h"

namespace spikemotion::video {

/// Applies the `rate` and `step` of a Sampling to frames as they arrive.
class Resampler {
 public:
  /// Throws InputError if a member of `sampling` is out of range.
  Resampler(const Sampling& sampling, double input_rate);

  /// Call only after pop() has returned nullopt.
  void push(SourceFrame frame);
  /// Marks the end of the input, after which pop() may return more frames.
  void finish() { finished_ = true; }
  bool is_finished() const { return finished_; }
  /// Returns the next output frame, or nullopt if that needs more input.
  std::optional<SourceFrame> pop();
  /// Output frames per second. Without resampling, it is measured from the frames pushed so far.
  double get_rate() const;

 private:
  struct Entry {
    SourceFrame frame;
    /// Seconds since the first frame, with each long gap counted as one frame interval.
    double elapsed = 0;
  };

  const Entry* find_nearest_entry(double elapsed) const;

  double input_rate_;
  double output_rate_;
  int step_;
  Entry previous_;
  Entry current_;
  int64_t input_count_ = 0;
  int64_t output_count_ = 0;
  double output_time_ = 0;
  bool finished_ = false;
};

}  // namespace spikemotion::video
