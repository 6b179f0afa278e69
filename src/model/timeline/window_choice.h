#pragma once

#include "timeline/training_windows.h"

namespace spikemotion {

/// A model of a subsample of the windows of one length, which is its clip_seconds.
struct WindowModel {
  /// Its classes may have kNoAction, and its recipe has get_window_sampling().
  Model model;
  /// All windows of each recording. Those that the stillness rule decides are idle.
  std::vector<std::vector<TrainingWindow>> windows;
  std::vector<std::string> still_classes;
};

/// Tries longer windows while validation finds them clearly better.
WindowModel choose_window_length(Workspace& workspace, const Recipe& recipe,
                                 TrainingRecordings& recordings, uint64_t seed);

}  // namespace spikemotion
