#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "spikemotion/model/model.h"

namespace spikemotion {

inline constexpr const char* kNoAction = "no action";
inline constexpr const char* kUnknownLabel = "unknown";

struct Segment {
  /// In seconds, as a player shows them.
  double start = 0;
  double end = 0;
  /// One of the model's classes, kNoAction or kUnknownLabel.
  std::string label;
  /// The label's mean probability over the segment; 1 for a gap or a motionless stretch.
  double score = 0;

  bool operator==(const Segment&) const = default;
};

using SegmentCallback = std::function<void(const Segment&)>;

/// Labels a recording of any length and input type; the path "-" is video on standard input. Video
/// and events take constant memory. Each segment is passed on as soon as it has ended, and together
/// they cover the recording.
void label_timeline(const Model& model, const Sample& source, const SegmentCallback& on_segment,
                    const Monitor& monitor = {});
void label_timeline(const Model& model, const std::filesystem::path& path,
                    const SegmentCallback& on_segment, const Monitor& monitor = {});

/// Passes on the current label at each window step, from past input alone. A step starts where the
/// one before it ended.
void label_live(const Model& model, const Sample& source, const SegmentCallback& on_step,
                const Monitor& monitor = {});

/// label_live() for video frames that the caller pushes, in constant memory.
class LiveStream {
 public:
  /// Pushed frame i is at i / input_rate seconds. The model is copied.
  LiveStream(const Model& model, double input_rate, std::optional<Region> crop = {});
  LiveStream(LiveStream&&) noexcept;
  LiveStream& operator=(LiveStream&&) noexcept;
  ~LiveStream();

  /// Takes one frame of (height, width, 1 or 3) pixels; `shape.frames` must be 1. Returns the steps
  /// that it completes, mostly none.
  std::vector<Segment> push(std::span<const uint8_t> pixels, const Shape& shape);
  /// Ends the input and returns the remaining steps. A later push() throws InputError.
  std::vector<Segment> close();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Trains on windows of the recordings that `samples` annotate, and chooses the window length and
/// the smoothing by validation. Unannotated time is learnt as kNoAction unless the dataset
/// is_partly_annotated. Model::classes never has kNoAction.
Model train_timeline(Workspace& workspace, const Recipe& recipe, std::span<const size_t> samples,
                     uint64_t seed);

/// TimelineSettings::still_classes for a model that was trained on the clips `samples`.
std::vector<int> find_still_classes(const Model& model, const Dataset& dataset,
                                    std::span<const size_t> samples);

}  // namespace spikemotion
