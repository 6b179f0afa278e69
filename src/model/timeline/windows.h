#pragma once

#include <functional>
#include <vector>

#include "spikemotion/model/timeline.h"
#include "timeline/frame_source.h"

namespace spikemotion {

/// Consecutive frames that get one prediction. Windows overlap within a run of frames, which ends
/// at a cut, at a gap, and where motion starts or stops.
struct Window {
  /// Each frame's start, and then the last frame's end.
  std::vector<double> times;
  /// The frames to the next window's start; all of them if it is the last of its run.
  size_t step = 0;
  bool is_still = false;
  /// It is `no action` without a prediction.
  bool is_idle = false;

  size_t count_frames() const { return times.size() - 1; }
};

/// In frames.
struct WindowSize {
  WindowSize(double seconds, int overlap, double rate);

  size_t length;
  size_t step;
};

/// `read_window` is valid during the call, unless the window is idle.
using WindowCallback =
    std::function<void(const Window&, const std::function<Recording()>& read_window)>;

/// Motionless frames are idle unless `keeps_still_frames`.
void split_windows(FrameSource& source, WindowSize size, bool keeps_still_frames,
                   const WindowCallback& callback);

/// A window's votes are a probability for each class, one for kNoAction, and then 1 if it is
/// unknown. These are their labels.
std::vector<std::string> list_vote_labels(std::span<const std::string> classes);

/// `probabilities` has one for each class, and may have one for kNoAction. The stillness rule gives
/// kNoAction the probability of each class that is not among `still_classes`.
std::vector<double> make_votes(std::vector<double> probabilities, size_t class_count, bool is_still,
                               std::span<const int> still_classes);

class WindowClassifier {
 public:
  /// `path` names the windows in messages.
  WindowClassifier(const Model& model, std::filesystem::path path);

  std::vector<double> compute_votes(Recording window, bool is_still) const;

 private:
  Model model_;
  size_t class_count_;
  std::filesystem::path path_;
};

/// The head of a model's classes, from one that has a last score for kNoAction.
Head remove_no_action(Head head);

}  // namespace spikemotion
