#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string_view>
#include <variant>

#include "spikemotion/core/monitor.h"
#include "spikemotion/core/read_options.h"
#include "spikemotion/events/event_stream.h"
#include "spikemotion/pose/pose_sequence.h"
#include "spikemotion/video/clip.h"

namespace spikemotion {

/// The output of a user's own front end. It is never read from a file.
struct ResponseSequence {
  /// (frame, y, x, channel).
  Volume<float> values;
  /// Frames a second.
  double rate = 25;
  /// Whether `values` are spike times rather than response magnitudes.
  bool is_spike_times = false;
};

/// One input of any type, in memory.
using Recording = std::variant<Clip, EventStream, PoseSequence, ResponseSequence>;

/// In the order of Recording's alternatives.
enum class InputType : uint8_t { kVideo, kEvents, kPose, kResponses };

InputType get_input_type(const Recording& recording);

/// "video", "events", "pose" or "responses".
std::string_view get_input_type_name(InputType type);

/// By extension, and for .csv and .npy by content. Any other path is video. Does not throw for an
/// unreadable file: read_recording() reports that.
InputType detect_input_type(const std::filesystem::path& path);

/// Whether the extension, in any case, is that of a video, event or pose file.
bool has_recording_extension(const std::filesystem::path& path);

/// In seconds, including the last frame's period.
double get_duration(const Recording& recording);

/// Reads a file of any input type. `sampling` and `get_max_frames`, which limits the length of a
/// clip by its frame shape, apply only to video.
Recording read_recording(const std::filesystem::path& path, const Sampling& sampling = {},
                         const ReadOptions& options = {}, const Monitor& monitor = {},
                         const std::function<int64_t(const Shape& frame)>& get_max_frames = {});

/// The part of `recording` that `options` selects. `options.frames` counts from its first frame.
/// `options.times` is on the source file's clock, or counts from the first frame if the
/// recording has no times.
Recording slice_recording(const Recording& recording, const ReadOptions& options);

}  // namespace spikemotion
