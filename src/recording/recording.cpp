#include "spikemotion/recording/recording.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <utility>

#include "spikemotion/core/error.h"
#include "spikemotion/core/npy.h"
#include "spikemotion/core/overloaded.h"
#include "spikemotion/events/reader.h"
#include "spikemotion/pose/reader.h"
#include "spikemotion/video/reader.h"

namespace spikemotion {
namespace {

// For a .csv or .npy file.
bool contains_events(const std::filesystem::path& path) {
  std::string head(kMaxNpyHeaderBytes, '\0');
  head.resize(std::ifstream(path).read(head.data(), std::ssize(head)).gcount());
  if (!head.starts_with(kNpyMagic)) return is_event_table(head);
  try {
    const std::vector<size_t> shape = parse_npy_header(head, path.string()).shape;
    return shape.size() == 1 || (shape.size() == 2 && shape[1] == 4);
  } catch (const InputError&) {
    return false;
  }
}

ResponseSequence slice_responses(const ResponseSequence& responses, const ReadOptions& options) {
  if (options.crop) fail("crop applies to video and events, not to responses");
  Shape shape = responses.values.shape;
  const auto find_frame = [&](double time) {
    return static_cast<int>(
        std::fmin(std::fmax(std::ceil(time * responses.rate - 1e-6), 0), shape.frames));
  };
  const int first = std::max(options.frames.first - 1, find_frame(options.times.start));
  const int last = std::min(options.frames.last == 0 ? shape.frames : options.frames.last,
                            find_frame(options.times.end));
  if (first >= last) {
    fail("expected a range within {} frames, got {} to {}", shape.frames, first + 1, last);
  }
  shape.frames = last - first;
  ResponseSequence result{Volume<float>(shape), responses.rate, responses.is_spike_times};
  std::copy_n(responses.values.frame(first).begin(), shape.size(), result.values.values.begin());
  return result;
}

}  // namespace

InputType get_input_type(const Recording& recording) {
  return static_cast<InputType>(recording.index());
}

std::string_view get_input_type_name(InputType type) {
  constexpr std::array kNames = {"video", "events", "pose", "responses"};
  return kNames.at(std::to_underlying(type));
}

InputType detect_input_type(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!has_event_extension(path) || is_directory(path, ignored)) return InputType::kVideo;
  return !has_pose_extension(path) || contains_events(path) ? InputType::kEvents : InputType::kPose;
}

bool has_recording_extension(const std::filesystem::path& path) {
  return has_video_extension(path) || has_event_extension(path) || has_pose_extension(path);
}

double get_duration(const Recording& recording) {
  const auto compute_duration = [](const std::vector<double>& times, int frame_count, double rate) {
    return times.empty() ? frame_count / rate : times.back() - times.front() + 1 / rate;
  };
  return std::visit(
      Overloaded{[&](const Clip& clip) {
                   return compute_duration(clip.times, clip.pixels.shape.frames, clip.rate);
                 },
                 [](const EventStream& stream) {
                   return static_cast<double>(stream.end - stream.start) / 1e6;
                 },
                 [&](const PoseSequence& pose) {
                   return compute_duration(pose.times, pose.joints.shape.frames, pose.rate);
                 },
                 [](const ResponseSequence& responses) {
                   return responses.values.shape.frames / responses.rate;
                 }},
      recording);
}

Recording read_recording(const std::filesystem::path& path, const Sampling& sampling,
                         const ReadOptions& options, const Monitor& monitor,
                         const std::function<int64_t(const Shape& frame)>& get_max_frames) {
  switch (detect_input_type(path)) {
    case InputType::kEvents:
      return read_events(path, options, monitor);
    case InputType::kPose:
      return read_pose(path, options, monitor);
    default:
      return read_clip(path, sampling, options, monitor, get_max_frames);
  }
}

Recording slice_recording(const Recording& recording, const ReadOptions& options) {
  return std::visit<Recording>(
      Overloaded{
          [&](const Clip& clip) {
            return sample_clip(clip, {.color = clip.pixels.shape.channels == 3}, options);
          },
          [&](const EventStream& stream) { return slice_events(stream, options); },
          [&](const PoseSequence& pose) { return slice_pose(pose, options); },
          [&](const ResponseSequence& responses) { return slice_responses(responses, options); }},
      recording);
}

}  // namespace spikemotion
