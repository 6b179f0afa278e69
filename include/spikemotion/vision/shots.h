#pragma once

#include <cstdint>
#include <deque>
#include <functional>

#include "spikemotion/core/volume.h"

namespace spikemotion {

struct ShotFrame {
  Volume<uint8_t> pixels;
  /// It does not continue the frame before, as after an edit.
  bool is_cut = false;
  /// It lies in a second or more without motion.
  bool is_still = false;
};

/// Marks the cuts and the motionless stretches of a stream of frames, about a second behind it.
class ShotDetector {
 public:
  ShotDetector(double rate, std::function<void(ShotFrame)> on_frame);

  void push(Volume<uint8_t> frame);
  void finish();

  /// Whether the latest second of pushed frames had no motion.
  bool is_still() const;

 private:
  struct Entry {
    ShotFrame frame;
    /// The grey, shrunk and smoothed frame, from which changes are measured.
    Volume<float> reduced;
    /// The mean change from the frame before.
    double change = 0;
    bool is_static = false;
  };

  void release_oldest();

  size_t frames_per_second_;
  std::function<void(ShotFrame)> on_frame_;
  std::deque<Entry> pending_;
  std::deque<double> past_changes_;
  /// `reduced` of the last frame that moved: slow motion adds up against it.
  Volume<float> anchor_;
  bool was_still_ = false;
};

}  // namespace spikemotion
