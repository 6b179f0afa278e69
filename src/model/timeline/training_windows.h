#pragma once

#include <optional>

#include "spikemotion/model/timeline_scores.h"
#include "timeline/windows.h"

namespace spikemotion {

inline constexpr int kTimelineFoldCount = 5;

struct TrainingWindow : Window {
  size_t recording = 0;
  /// The annotation at its centre; null if there is none.
  const std::string* label = nullptr;
  /// The validation fold that tests it.
  int fold = 0;
  /// The folds that must not train on it, since it may overlap a window that they test.
  int earlier_fold = 0;
  int later_fold = 0;
  /// A random key, by which windows are subsampled.
  uint64_t priority = 0;
};

/// Annotated recordings, which are read once for each pass over their windows.
class TrainingRecordings {
 public:
  /// Called on any thread. `index` counts the windows of window.recording.
  using Callback = std::function<void(const TrainingWindow& window, size_t index,
                                      const std::function<Recording()>& read_window)>;

  TrainingRecordings(Workspace& workspace, const Recipe& recipe, std::span<const size_t> samples,
                     uint64_t seed);

  const std::vector<RecordingTimeline>& get_timelines() const { return timelines_; }
  /// Frames a second; valid after split_all().
  double get_rate(size_t recording) const { return rates_[recording]; }
  /// The quantile `fraction` of the annotated bouts' durations, in seconds.
  double get_bout_seconds(double fraction) const;

  /// Passes on the windows that label_timeline() would see if it kept motionless frames.
  void split_all(double window_seconds, const Callback& callback);

 private:
  int find_fold(size_t recording, double time) const;

  Workspace& workspace_;
  const Recipe& recipe_;
  uint64_t seed_;
  std::vector<RecordingTimeline> timelines_;
  std::vector<double> rates_;
  /// Sorted.
  std::vector<double> bout_lengths_;
  /// For each recording, the index of its subject or group, or its own.
  std::vector<int> group_indices_;
  /// If set, there are too few groups, and folds take turns in stretches of this many seconds.
  std::optional<double> stretch_seconds_;
};

}  // namespace spikemotion
