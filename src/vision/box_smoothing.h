#pragma once

#include <vector>

#include "silhouette.h"
#include "spikemotion/vision/tracking.h"

namespace spikemotion {

/// A square of one size for each frame, moving smoothly with the figure; empty if the figure is
/// detected in fewer than two frames or is too small. `width` is that of the masks.
std::vector<Box> fit_smooth_boxes(const std::vector<Detection>& detections, int width, double rate);

}  // namespace spikemotion
