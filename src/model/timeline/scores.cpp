#include <algorithm>
#include <set>

#include "spikemotion/model/timeline_scores.h"

namespace spikemotion {
namespace {

// Times that differ by less are equal but for rounding.
constexpr double kTimeTolerance = 2e-3;

double compute_f1(double matched, double expected, double predicted) {
  return matched > 0 ? 2 * matched / (expected + predicted) : 0;
}

// Only time that both lists cover counts, so a bout's length is that of its scored part.
void add_timeline_scores(const RecordingTimeline& timeline, TimelineScores& scores) {
  struct Overlap {
    size_t expected;
    size_t predicted;
    double seconds;
  };
  const auto& [source, expected, predicted] = timeline;
  const auto get_label = [](const Segment& segment) {
    return segment.label == kUnknownLabel ? kNoAction : segment.label;
  };
  std::vector<double> expected_lengths(expected.size());
  std::vector<double> predicted_lengths(predicted.size());
  std::vector<Overlap> overlaps;
  for (size_t e = 0, p = 0; e < expected.size() && p < predicted.size();
       ++(expected[e].end < predicted[p].end ? e : p)) {
    const double seconds = std::min(expected[e].end, predicted[p].end) -
                           std::max(expected[e].start, predicted[p].start);
    if (seconds < kTimeTolerance) continue;
    expected_lengths[e] += seconds;
    predicted_lengths[p] += seconds;
    if (get_label(expected[e]) == get_label(predicted[p])) overlaps.push_back({e, p, seconds});
  }
  const auto add_lengths = [&](const std::vector<Segment>& segments,
                               std::span<const double> lengths, double ClassScores::* seconds,
                               size_t ClassScores::* bouts) {
    for (const auto& [segment, length] : std::views::zip(segments, lengths)) {
      if (length == 0) continue;
      ClassScores& totals = scores.classes[get_label(segment)];
      totals.*seconds += length;
      if (get_label(segment) != kNoAction) ++(totals.*bouts);
    }
  };
  add_lengths(expected, expected_lengths, &ClassScores::expected_seconds,
              &ClassScores::expected_bouts);
  add_lengths(predicted, predicted_lengths, &ClassScores::predicted_seconds,
              &ClassScores::predicted_bouts);
  // Two parts of one bout cannot both cover half of the union, as another label separates them.
  for (const auto& [e, p, seconds] : overlaps) {
    const std::string label = get_label(expected[e]);
    ClassScores& totals = scores.classes[label];
    totals.matched_seconds += seconds;
    if (label != kNoAction && 3 * seconds >= expected_lengths[e] + predicted_lengths[p]) {
      ++totals.matched_bouts;
    }
  }
}

}  // namespace

double ClassScores::compute_frame_f1() const {
  return compute_f1(matched_seconds, expected_seconds, predicted_seconds);
}

TimelineScores score_timelines(std::span<const RecordingTimeline> timelines) {
  TimelineScores scores;
  for (const RecordingTimeline& timeline : timelines) add_timeline_scores(timeline, scores);
  if (scores.classes.empty()) return scores;
  ClassScores total;
  for (const ClassScores& one : scores.classes | std::views::values) {
    scores.macro_f1 += one.compute_frame_f1() / static_cast<double>(scores.classes.size());
    total.expected_seconds += one.expected_seconds;
    total.matched_seconds += one.matched_seconds;
    total.expected_bouts += one.expected_bouts;
    total.predicted_bouts += one.predicted_bouts;
    total.matched_bouts += one.matched_bouts;
  }
  scores.frame_accuracy = total.matched_seconds / total.expected_seconds;
  scores.segment_f1 = compute_f1(static_cast<double>(total.matched_bouts),
                                 static_cast<double>(total.expected_bouts),
                                 static_cast<double>(total.predicted_bouts));
  return scores;
}

std::vector<BoutSummary> summarize_bouts(std::span<const Segment> segments,
                                         std::span<const std::string> classes) {
  std::vector<BoutSummary> summaries;
  for (const std::string& name : classes) summaries.push_back({name});
  for (const Segment& segment : segments) {
    const auto found = std::ranges::find(summaries, segment.label, &BoutSummary::label);
    BoutSummary& summary =
        found == summaries.end() ? summaries.emplace_back(segment.label) : *found;
    summary.total_seconds += segment.end - segment.start;
    summary.mean_seconds = summary.total_seconds / static_cast<double>(++summary.bout_count);
    if (!summary.first_start) summary.first_start = segment.start;
  }
  return summaries;
}

}  // namespace spikemotion
