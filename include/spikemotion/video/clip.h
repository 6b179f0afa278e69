#pragma once

#include <cstdint>
#include <vector>

#include "spikemotion/core/read_options.h"
#include "spikemotion/core/volume.h"

namespace spikemotion {

/// Upright frames with square pixels, full range, in one (grey) or three (RGB) channels.
struct Clip {
  Volume<uint8_t> pixels;
  /// Frames per second of `pixels`.
  double rate = 25;
  /// Each frame's time in its file as a player shows it, in seconds; non-decreasing. Resampling
  /// fills a gap of up to 10 s with repeated frames; a longer gap is a jump in `times`. May be
  /// empty for a clip made in memory, whose frame i is then at i / rate.
  std::vector<double> times;
};

/// One frame and its time, as in Clip::times.
struct TimedFrame {
  Volume<uint8_t> pixels;
  double time = 0;
};

/// Which frames of a video make a clip, and at what size. The steps apply in this order.
struct Sampling {
  /// Resample to this many frames per second, by timestamp; 0 keeps the stored frames.
  double rate = 0;
  /// Keep every step-th frame.
  int step = 1;
  /// Keep exactly this many, repeating the last one of a short video; 0 keeps all.
  int frames = 0;
  /// Spread `frames` evenly over the whole video instead of taking the first ones.
  bool spread = false;
  /// Multiply width and height by this.
  double scale = 1;
  /// Then shrink, keeping the aspect ratio, to an area of at most size x size; 0 sets no bound.
  int size = 0;
  bool color = false;
  /// Use cheaper decoding and scaling. The pixels are deterministic, but differ slightly.
  bool fast = false;
};

/// Samples frames that are already in memory, as read_clip samples a file. A positive
/// `options.input_rate` replaces `clip.rate` if the clip has no `times`.
Clip sample_clip(const Clip& clip, const Sampling& sampling, const ReadOptions& options = {});

}  // namespace spikemotion
