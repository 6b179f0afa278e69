#pragma once

#include <vector>

#include "spikemotion/video/clip.h"

namespace spikemotion {

/// A rectangle in pixels from the frame's top left corner. It may extend outside the frame.
struct Box {
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;

  bool operator==(const Box&) const = default;
};

struct Track {
  /// False if the camera moves, the actor already fills the frame or nothing moves.
  bool found = false;
  /// One for each frame: squares of one size around the actor if found, else the full frame.
  std::vector<Box> boxes;
  /// If found: the segmented region of the frame and, downscaled from it, the actor's silhouette
  /// (255) in each frame and the restored background.
  Box region;
  Volume<uint8_t> masks;
  Volume<uint8_t> background;
};

/// Detects the main moving figure in video from a static camera, and tracks it with a smoothed box.
Track track_actor(const Clip& clip);

/// The contents of the boxes at size x size pixels, or at their own size if `size` is 0. Without an
/// actor it returns shrink(clip, size).
Clip crop(const Clip& clip, const Track& track, int size);

/// The track's masks, cropped as crop() crops the clip; empty without an actor.
Volume<uint8_t> crop_masks(const Track& track, int size);

/// Downscales to an area of at most size x size, keeping the aspect ratio; 0 sets no bound.
Clip shrink(const Clip& clip, int size);

}  // namespace spikemotion
