#pragma once

#include "images.h"
#include "spikemotion/recording/recording.h"

namespace spikemotion {

/// At most `max_count` evenly spaced images: frames of video or of responses, skeletons, or the
/// events of equal intervals.
image::Frames draw_recording(const Recording& recording, int max_count);

/// What draw_recording() shows.
std::string describe_recording(const Recording& recording);

}  // namespace spikemotion
