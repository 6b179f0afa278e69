#include "timeline/segment_builder.h"

#include <algorithm>
#include <cmath>

namespace spikemotion {
namespace {

double get_length(const Segment& segment) { return segment.end - segment.start; }

// A part with another label leaves the score as it is.
void extend_segment(Segment& segment, const Segment& part) {
  segment.end = part.end;
  if (part.label != segment.label || get_length(segment) <= 0) return;
  segment.score += (part.score - segment.score) * get_length(part) / get_length(segment);
}

}  // namespace

Segment decide_label(TimeRange times, std::span<const double> votes, double weight,
                     std::span<const std::string> labels) {
  const auto best = votes.back() > weight / 2 ? votes.end() - 1
                                              : std::max_element(votes.begin(), votes.end() - 1);
  return {times.start, times.end, labels[best - votes.begin()], *best / weight};
}

SegmentBuilder::SegmentBuilder(std::span<const std::string> classes,
                               const TimelineSettings& settings, double rate,
                               SegmentCallback on_segment)
    : labels_(list_vote_labels(classes)),
      smoothing_frames_(std::lround(settings.smoothing_seconds * rate)),
      min_bout_seconds_(settings.min_bout_seconds),
      on_segment_(std::move(on_segment)) {}

void SegmentBuilder::add_window(const Window& window, std::span<const double> votes) {
  if (window.is_idle) {
    append_segment({window.times.front(), window.times.back(), kNoAction, 1});
    return;
  }
  const size_t count = window.count_frames();
  const size_t end = offset_ + count + smoothing_frames_;
  frames_.resize(std::max(frames_.size(), end), {.votes = std::vector<double>(votes.size())});
  for (size_t i = 0; i < count; ++i) {
    frames_[offset_ + i].times = TimeRange{window.times[i], window.times[i + 1]};
  }
  for (size_t i = 0; i < end; ++i) {
    const auto weight = static_cast<double>(std::min(i + smoothing_frames_ + 1 - offset_, end - i));
    frames_[i].weight += weight;
    for (size_t c = 0; c < votes.size(); ++c) frames_[i].votes[c] += weight * votes[c];
  }
  offset_ += window.step;
  if (window.step == count) {
    end_run();
  } else if (offset_ > smoothing_frames_) {
    settle_frames(std::exchange(offset_, smoothing_frames_) - smoothing_frames_);
  }
}

// A candidate exists only beside a current segment.
// NOLINTBEGIN(bugprone-unchecked-optional-access)
void SegmentBuilder::finish() {
  end_run();
  if (candidate_) extend_segment(*current_, *std::exchange(candidate_, {}));
  if (current_) on_segment_(*std::exchange(current_, {}));
}

void SegmentBuilder::settle_frames(size_t count) {
  for (; count > 0; --count, frames_.pop_front()) {
    const auto& [times, votes, weight] = frames_.front();
    if (times) append_segment(decide_label(*times, votes, weight, labels_));
  }
}

void SegmentBuilder::end_run() {
  settle_frames(frames_.size());
  offset_ = 0;
}

void SegmentBuilder::append_segment(const Segment& part) {
  if (!current_) {
    current_ = part;
    return;
  }
  if (candidate_ && candidate_->label != part.label) {
    extend_segment(*current_, *std::exchange(candidate_, {}));
  }
  if (part.label == current_->label) {
    extend_segment(*current_, part);
    return;
  }
  if (candidate_) {
    extend_segment(*candidate_, part);
  } else {
    candidate_ = part;
  }
  if (get_length(*candidate_) < min_bout_seconds_) return;
  // Only the first segment can be too short.
  if (get_length(*current_) < min_bout_seconds_) {
    candidate_->start = current_->start;
  } else {
    on_segment_(*current_);
  }
  current_ = std::exchange(candidate_, {});
}
// NOLINTEND(bugprone-unchecked-optional-access)

}  // namespace spikemotion
