#include "timeline/windows.h"

#include <algorithm>
#include <cmath>

namespace spikemotion {
namespace {

// Omits the last score of another classifier, and is saved as that one.
class TruncatedClassifier final : public Classifier {
 public:
  explicit TruncatedClassifier(ClassifierPointer full) : full_(std::move(full)) {}

  Matrix compute_scores(const Matrix& features) const override {
    const Matrix all = full_->compute_scores(features);
    Matrix scores(all.rows, all.columns - 1);
    for (size_t i = 0; i < all.rows; ++i) {
      std::ranges::copy(all.row(i).first(scores.columns), scores.row(i).begin());
    }
    return scores;
  }

  void serialize(Archive& archive) const override { full_->serialize(archive); }

 private:
  ClassifierPointer full_;
};

}  // namespace

WindowSize::WindowSize(double seconds, int overlap, double rate) {
  constexpr double kMaxSeconds = 10;
  length = std::max({std::lround(std::min(seconds, kMaxSeconds) * rate), 3L, long{overlap}});
  step = length / overlap;
}

void split_windows(FrameSource& source, WindowSize size, bool keeps_still_frames,
                   const WindowCallback& callback) {
  std::deque<TimelineFrame> frames;
  const auto emit_window = [&](size_t count, size_t step) {
    if (count == 0) return;
    Window window{{frames.front().times.start}, step, frames.front().is_still};
    for (size_t i = 0; i < count; ++i) window.times.push_back(frames[i].times.end);
    callback(window, [&] { return source.join_frames(frames, count); });
    frames.erase(frames.begin(), frames.begin() + static_cast<ptrdiff_t>(step));
  };
  source.read_marked_frames([&](TimelineFrame frame) {
    if (frame.is_cut || frame.is_gap ||
        (!frames.empty() && frame.is_still != frames.back().is_still)) {
      emit_window(frames.size(), frames.size());
    }
    if (frame.is_gap || (frame.is_still && !keeps_still_frames)) {
      callback({{frame.times.start, frame.times.end}, 1, frame.is_still, true}, {});
      return;
    }
    frames.push_back(std::move(frame));
    // The last window of a run takes all remaining frames, so that none is a short remainder.
    if (frames.size() == size.length + size.step + size.length / 4) {
      emit_window(size.length, size.step);
    }
  });
  emit_window(frames.size(), frames.size());
}

std::vector<std::string> list_vote_labels(std::span<const std::string> classes) {
  std::vector<std::string> labels(std::from_range, classes);
  labels.insert(labels.end(), {kNoAction, kUnknownLabel});
  return labels;
}

std::vector<double> make_votes(std::vector<double> probabilities, size_t class_count, bool is_still,
                               std::span<const int> still_classes) {
  probabilities.resize(class_count + 2);
  for (size_t c = 0; c < class_count && is_still; ++c) {
    if (std::ranges::contains(still_classes, static_cast<int>(c))) continue;
    probabilities[class_count] += std::exchange(probabilities[c], 0);
  }
  return probabilities;
}

WindowClassifier::WindowClassifier(const Model& model, std::filesystem::path path)
    : model_(model), class_count_(model.classes.size()), path_(std::move(path)) {
  model_.network.recipe.video = get_window_sampling(model.network.recipe.video);
  if (!model.timeline.head) return;
  model_.head = *model.timeline.head;
  model_.classes.emplace_back(kNoAction);
  // Untaught movement has its class, so only a silent or too short window remains unknown.
  model_.novelty_threshold = 1e29;
}

std::vector<double> WindowClassifier::compute_votes(Recording window, bool is_still) const {
  const Prediction prediction = predict(
      model_, {.path = path_, .recording = std::make_shared<const Recording>(std::move(window))});
  std::vector<double> votes =
      make_votes(prediction.scores, class_count_, is_still, model_.timeline.still_classes);
  if (!prediction.unknown) return votes;
  if (is_still || model_.timeline.head) {
    std::ranges::fill(votes, 0);
    votes[class_count_] = 1;
  } else {
    votes.back() = 1;
  }
  return votes;
}

Head remove_no_action(Head head) {
  head.classifier = std::make_shared<TruncatedClassifier>(head.classifier);
  head.mirrored.pop_back();
  for (std::vector<float>* values : {&head.correction.gains, &head.correction.offsets}) {
    values->resize(std::min(values->size(), head.mirrored.size()));
  }
  return head;
}

}  // namespace spikemotion
