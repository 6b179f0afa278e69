#include "timeline/smoothing_choice.h"

#include <algorithm>

#include "timeline/segment_builder.h"

namespace spikemotion {
namespace {

// Coordinate search for the best sum of macro F1 and segment F1.
class SmoothingSearch {
 public:
  SmoothingSearch(Model& model, const TrainingRecordings& recordings,
                  std::span<const ScoredStretch> stretches, size_t score_count)
      : log_weights(score_count), model_(model), recordings_(recordings), stretches_(stretches) {
    for (const ScoredStretch& stretch : stretches) {
      timelines_.push_back(
          {.expected = recordings.get_timelines()[stretch.front().window->recording].expected});
    }
    model_.timeline.validation = score_settings();
  }

  /// `value` is a member of model.timeline or of log_weights.
  void choose_value(double& value, std::initializer_list<double> candidates) {
    // Smaller gains are mostly noise.
    constexpr double kMinGain = 0.005;
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the constructor has set it.
    TimelineAccuracy& best = *model_.timeline.validation;
    for (const double candidate : candidates) {
      const double previous = std::exchange(value, candidate);
      const TimelineAccuracy result = score_settings();
      if (result.macro_f1 + result.segment_f1 > best.macro_f1 + best.segment_f1 + kMinGain) {
        best = result;
      } else {
        value = previous;
      }
    }
  }

  /// Each class's probability is multiplied by the exponential of this.
  std::vector<double> log_weights;

 private:
  std::vector<double> compute_votes(const ScoredWindow& scored) const {
    if (scored.scores.empty()) return {};
    std::vector<float> scores = scored.scores;
    for (auto [score, log_weight] : std::views::zip(scores, log_weights)) {
      score += static_cast<float>(log_weight / model_.sharpness);
    }
    return make_votes(compute_probabilities(scores, model_.sharpness), model_.classes.size(),
                      scored.window->is_still, model_.timeline.still_classes);
  }

  TimelineAccuracy score_settings() {
    for (auto [stretch, timeline] : std::views::zip(stretches_, timelines_)) {
      std::vector<Segment>& predicted = timeline.predicted;
      predicted.clear();
      SegmentBuilder builder(model_.classes, model_.timeline,
                             recordings_.get_rate(stretch.front().window->recording),
                             [&](const Segment& segment) { predicted.push_back(segment); });
      for (const ScoredWindow& scored : stretch) {
        builder.add_window(*scored.window, compute_votes(scored));
      }
      builder.finish();
    }
    return score_timelines(timelines_);
  }

  Model& model_;
  const TrainingRecordings& recordings_;
  std::span<const ScoredStretch> stretches_;
  std::vector<RecordingTimeline> timelines_;
};

}  // namespace

ScoreCorrection choose_smoothing(Model& model, const TrainingRecordings& recordings,
                                 std::span<const ScoredStretch> stretches, size_t score_count) {
  // With more classes, each has too few validation windows for a weight of its own.
  constexpr size_t kMaxWeightedClasses = 12;
  TimelineSettings& settings = model.timeline;
  const double window = model.clip_seconds;
  const double short_bout = recordings.get_bout_seconds(0.1);
  settings.smoothing_seconds = window / 2;
  settings.min_bout_seconds = short_bout / 2;
  SmoothingSearch search(model, recordings, stretches, score_count);
  if (stretches.empty()) {
    settings.validation.reset();
    return {};
  }
  for (const double change : {1.0, 0.4}) {
    for (double& weight :
         search.log_weights | std::views::reverse |
             std::views::take(score_count > kMaxWeightedClasses ? 1 : score_count)) {
      search.choose_value(weight, {weight + change, weight - change});
    }
    search.choose_value(settings.smoothing_seconds, {0, window / 2, window, 2 * window});
    search.choose_value(settings.min_bout_seconds,
                        {short_bout / 4, short_bout / 2, short_bout * 0.8});
  }
  ScoreCorrection correction{std::vector(score_count, 1.0F)};
  for (const double weight : search.log_weights) {
    correction.offsets.push_back(static_cast<float>(weight / model.sharpness));
  }
  return correction;
}

}  // namespace spikemotion
