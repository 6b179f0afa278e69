#include "timeline/window_choice.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "spikemotion/model/training.h"

namespace spikemotion {
namespace {

constexpr size_t kMinWindowsPerClass = 10;

// Keeps the windows of the lowest priorities, in whatever order they arrive.
class WindowReservoir {
 public:
  WindowReservoir(size_t max_count, size_t max_bytes)
      : max_count_(max_count), max_bytes_(max_bytes) {}

  void add(const TrainingWindow& window, const std::filesystem::path& path,
           const std::function<Recording()>& read_window) {
    if (window.priority > max_priority_) return;
    const Sample& sample =
        samples_[window.priority] = {.path = path,
                                     .label = *window.label,
                                     .subject = std::to_string(window.fold),
                                     .recording = std::make_shared<const Recording>(read_window())};
    bytes_ += count_sample_bytes(sample);
    while (samples_.size() > (bytes_ > max_bytes_ ? kMinWindowsPerClass : max_count_)) {
      const auto last = samples_.extract(std::prev(samples_.end()));
      max_priority_ = last.key();
      bytes_ -= count_sample_bytes(last.mapped());
    }
  }

  auto get_samples() const { return samples_ | std::views::values; }

 private:
  // Other windows than those of video and events are small.
  static size_t count_sample_bytes(const Sample& sample) {
    if (const auto* clip = std::get_if<Clip>(sample.recording.get()))
      return clip->pixels.values.size();
    const auto* stream = std::get_if<EventStream>(sample.recording.get());
    return stream ? stream->events.size() * sizeof(Event) : 0;
  }

  size_t max_count_;
  size_t max_bytes_;
  size_t bytes_ = 0;
  uint64_t max_priority_ = UINT64_MAX;
  std::map<uint64_t, Sample> samples_;
};

// The classes of which a substantial fraction is motionless.
std::vector<std::string> list_still_classes(const WindowModel& candidate) {
  constexpr double kMinFraction = 0.15;
  std::map<std::string, double> excess;
  for (const TrainingWindow& window : candidate.windows | std::views::join) {
    if (!window.label || window.is_idle || *window.label == kNoAction) continue;
    excess[*window.label] += (window.is_still ? 1 : 0) - kMinFraction;
  }
  std::erase_if(excess, [](const auto& entry) { return entry.second < 0; });
  return {std::from_range, excess | std::views::keys};
}

WindowModel train_window_model(Workspace& workspace, Recipe recipe, TrainingRecordings& recordings,
                               double window_seconds, uint64_t seed) {
  constexpr size_t kWindowCount = 400;
  constexpr size_t kMaxBytes = size_t{512} << 20;
  std::set<std::string> labels;
  for (const RecordingTimeline& timeline : recordings.get_timelines()) {
    labels.insert_range(timeline.expected | std::views::transform(&Segment::label));
  }
  const size_t capacity = std::max(kWindowCount / labels.size(), kMinWindowsPerClass);

  WindowModel candidate;
  candidate.windows.resize(recordings.get_timelines().size());
  std::map<std::pair<std::string, bool>, WindowReservoir> reservoirs;
  std::mutex mutex;
  recordings.split_all(window_seconds, [&](const TrainingWindow& window, size_t,
                                           auto& read_window) {
    candidate.windows[window.recording].push_back(window);
    if (!window.label || window.is_idle) return;
    const std::lock_guard lock(mutex);
    reservoirs.try_emplace({*window.label, window.is_still}, capacity, kMaxBytes / labels.size())
        .first->second.add(window, recordings.get_timelines()[window.recording].source.path,
                           read_window);
  });
  candidate.still_classes = list_still_classes(candidate);
  const bool keeps_still_frames = !candidate.still_classes.empty();
  for (TrainingWindow& window : candidate.windows | std::views::join) {
    window.is_idle |= window.is_still && !keeps_still_frames;
  }

  Dataset dataset{workspace.dataset().name};
  for (const auto& [key, reservoir] : reservoirs) {
    if (!key.second || keeps_still_frames) dataset.samples.append_range(reservoir.get_samples());
  }
  const Indices samples = make_indices(dataset.samples.size());
  Workspace windows(std::move(dataset), workspace.context());
  recipe.video = get_window_sampling(recipe.video);
  Training training(windows, recipe, samples, seed);
  training.calibrate();
  candidate.model = training.get_model();
  candidate.model.clip_seconds = window_seconds;
  return candidate;
}

}  // namespace

WindowModel choose_window_length(Workspace& workspace, const Recipe& recipe,
                                 TrainingRecordings& recordings, uint64_t seed) {
  // Smoothing later gives short windows some of what long ones gain.
  constexpr double kMinAccuracyGain = 0.02;
  constexpr double kMaxSeconds = 4;
  const InputType type = recipe.streams.front().encoder.get_input_type();
  const double min_seconds = type == InputType::kEvents ? 0.05 : 0.8;
  const double bout_seconds = recordings.get_bout_seconds(0.5);
  const double shortest = std::clamp(bout_seconds / 3, min_seconds, kMaxSeconds / 2);
  WindowModel best = train_window_model(workspace, recipe, recordings, shortest, seed);
  for (const double seconds : {2 * shortest, 4 * shortest}) {
    if (seconds > std::min(bout_seconds, kMaxSeconds) ||
        best.model.validation_accuracy > 1 - kMinAccuracyGain)
      break;
    WindowModel candidate = train_window_model(workspace, recipe, recordings, seconds, seed);
    if (candidate.model.classes.size() < best.model.classes.size() ||
        candidate.model.validation_accuracy < best.model.validation_accuracy + kMinAccuracyGain) {
      break;
    }
    best = std::move(candidate);
  }
  return best;
}

}  // namespace spikemotion
