#include <algorithm>
#include <map>
#include <set>

#include "spikemotion/core/parallel.h"
#include "timeline/smoothing_choice.h"
#include "timeline/window_choice.h"

namespace spikemotion {
namespace {

using WindowList = std::vector<const TrainingWindow*>;

using WindowScores = std::vector<std::vector<float>>;

struct WindowSelection {
  /// What the head is trained on; none is idle.
  WindowList rows;
  /// Consecutive windows, each idle or among `rows`, on which the smoothing is chosen.
  std::vector<WindowList> stretches;
};

// A random order, of which every prefix has the classes in about their overall proportions.
void sort_stretches(std::vector<WindowList>& stretches) {
  std::ranges::sort(stretches, {}, [](const WindowList& list) { return list.front()->priority; });
  std::map<std::string_view, std::vector<WindowList>> by_label;
  for (WindowList& stretch : stretches) {
    by_label[*stretch[stretch.size() / 2]->label].push_back(std::move(stretch));
  }
  std::multimap<double, WindowList> by_quantile;
  for (std::vector<WindowList>& group : by_label | std::views::values) {
    for (const auto [rank, stretch] : std::views::enumerate(group)) {
      by_quantile.emplace(static_cast<double>(rank) / static_cast<double>(group.size()), stretch);
    }
  }
  stretches.assign_range(by_quantile | std::views::values);
}

// Beyond `max_count` windows, two thirds are random stretches, and the rest even out the classes.
WindowSelection select_windows(const WindowModel& candidate, size_t max_count) {
  constexpr size_t kStretchLength = 24;
  const auto is_usable = [&](const TrainingWindow& window) {
    return window.label &&
           (window.is_idle || std::ranges::contains(candidate.model.classes, *window.label));
  };
  const auto is_row = [&](const TrainingWindow& window) {
    return !window.is_idle && is_usable(window);
  };
  const bool takes_all = std::cmp_less_equal(
      std::ranges::count_if(candidate.windows | std::views::join, is_row), max_count);
  std::vector<WindowList> stretches;
  for (const std::vector<TrainingWindow>& windows : candidate.windows) {
    bool is_open = false;
    for (const TrainingWindow& window : windows) {
      if (!is_open && is_usable(window)) stretches.emplace_back();
      if (is_usable(window)) stretches.back().push_back(&window);
      is_open = is_usable(window) && (takes_all || stretches.back().size() < kStretchLength);
    }
  }
  sort_stretches(stretches);

  WindowSelection selection;
  std::map<std::string_view, size_t> counts;
  WindowList others;
  for (WindowList& stretch : stretches) {
    const bool is_selected = takes_all || selection.rows.size() < 2 * max_count / 3;
    for (const TrainingWindow* window : stretch) {
      if (window->is_idle) continue;
      (is_selected ? selection.rows : others).push_back(window);
      if (is_selected) ++counts[*window->label];
    }
    if (is_selected) selection.stretches.push_back(std::move(stretch));
  }
  std::ranges::sort(others, {}, &TrainingWindow::priority);
  std::multimap<size_t, const TrainingWindow*> by_rank_in_class;
  for (const TrainingWindow* window : others) {
    by_rank_in_class.emplace(counts[*window->label]++, window);
  }
  selection.rows.append_range(
      by_rank_in_class | std::views::values |
      std::views::take(max_count - std::min(max_count, selection.rows.size())));
  return selection;
}

// The held-out scores of the windows whose label is below `label_limit`, with those labels.
std::pair<Matrix, std::vector<int>> gather_scores(std::span<const std::vector<float>> scores,
                                                  std::span<const int> labels, size_t label_limit) {
  Matrix rows;
  std::vector<int> row_labels;
  for (const auto& [row, label] : std::views::zip(scores, labels)) {
    if (row.empty() || row[label] == kUnknownClass || std::cmp_greater_equal(label, label_limit)) {
      continue;
    }
    rows.values.append_range(row);
    rows.columns = row.size();
    ++rows.rows;
    row_labels.push_back(label);
  }
  return {std::move(rows), std::move(row_labels)};
}

// The Brier score, with equal weight for each class.
double compute_window_loss(const WindowScores& scores, std::span<const int> all_labels) {
  const auto [rows, labels] = gather_scores(scores, all_labels, SIZE_MAX);
  const double sharpness = fit_sharpness(rows, labels);
  std::map<int, double> counts;
  for (const int label : labels) ++counts[label];
  double loss = 0;
  for (const auto [i, label] : std::views::enumerate(labels)) {
    std::vector<double> errors = compute_probabilities(rows.row(i), sharpness);
    errors[label] -= 1;
    for (const double error : errors) loss += error * error / counts[label];
  }
  return loss;
}

// Trains heads with the settings of a WindowModel on the features of many windows.
class WindowHeadTrainer {
 public:
  /// `labels` is the order of the scores.
  WindowHeadTrainer(const WindowModel& candidate, const WindowList& windows,
                    std::span<const std::string> labels)
      : candidate_(candidate),
        network_(candidate.model.network),
        windows_(windows),
        head_(candidate.model.head),
        has_mirror_rows_(!splits_parity(network_.recipe) &&
                         std::ranges::contains(head_.mirrored, true)),
        features_(windows.size() * (has_mirror_rows_ ? 2 : 1), network_.count_features()) {
    head_.correction = {};
    for (const auto& [index, label] : std::views::enumerate(labels)) {
      head_.mirrored[index] =
          candidate.model.head.mirrored[std::ranges::find(candidate.model.classes, label) -
                                        candidate.model.classes.begin()];
    }
    for (const TrainingWindow* window : windows) {
      labels_.push_back(
          static_cast<int>(std::ranges::find(labels, *window->label) - labels.begin()));
    }
  }

  const std::vector<int>& get_labels() const { return labels_; }

  void extract_features(TrainingRecordings& recordings, const Workspace& workspace) {
    std::map<const TrainingWindow*, size_t> rows;
    for (const auto [row, window] : std::views::enumerate(windows_)) rows[window] = row;
    ExecutionContext context = workspace.context();
    context.monitor.on_progress = {};
    recordings.split_all(candidate_.model.clip_seconds, [&](const TrainingWindow& window,
                                                            size_t index, auto& read_window) {
      const auto found = rows.find(&candidate_.windows[window.recording].at(index));
      if (found == rows.end()) return;
      const Sample sample{.path = recordings.get_timelines()[window.recording].source.path,
                          .recording = std::make_shared<const Recording>(read_window())};
      Workspace single({sample.path.string(), {sample}}, context, 0);
      extract_rows(single, network_, make_indices(1), {.mirrors = has_mirror_rows_},
                   [&](size_t image, std::span<const float> values, double) {
                     features_.write_row(image * windows_.size() + found->second, values);
                   });
    });
    if (is_linear(network_.recipe.readout.classifier)) {
      gram_ = view_rows(make_indices(features_.count_rows())).compute_gram();
    }
  }

  Head train_head() const {
    Head head = head_;
    head.classifier = fit_classifier(select_training_set({}), get_readout(head_.c), get_seed());
    return head;
  }

  /// Each window's scores from a head that never saw its fold; empty if there is none. Windows
  /// have far more label noise than clips, so this first reduces c while that helps.
  WindowScores validate_head() {
    constexpr int kMaxReductions = 3;
    constexpr double kFactor = 8;
    WindowScores best = compute_held_out_scores(head_.c);
    const ReadoutSettings& readout = network_.recipe.readout;
    for (int i = 0; i < kMaxReductions && readout.choose && uses_c(readout.classifier); ++i) {
      WindowScores scores = compute_held_out_scores(head_.c / kFactor);
      if (compute_window_loss(scores, labels_) > 0.99 * compute_window_loss(best, labels_)) break;
      best = std::move(scores);
      head_.c /= kFactor;
    }
    return best;
  }

 private:
  uint64_t get_seed() const { return candidate_.model.seed; }

  ReadoutSettings get_readout(double c) const {
    ReadoutSettings readout = network_.recipe.readout;
    readout.c = c;
    return readout;
  }

  Matrix slice_gram(std::span<const size_t> rows, std::span<const size_t> columns) const {
    if (gram_.rows == 0) return {};
    Matrix slice(rows.size(), columns.size());
    float* output = slice.values.data();
    for (const size_t i : rows) {
      for (const size_t j : columns) *output++ = gram_.at(i, j);
    }
    return slice;
  }

  // All windows but those that may overlap `tested_fold`.
  TrainingSet select_training_set(std::optional<int> tested_fold) const {
    TrainingSet set{view_rows({}), {}, static_cast<int>(head_.mirrored.size())};
    for (size_t row = 0; row < features_.count_rows(); ++row) {
      const TrainingWindow& window = *windows_[row % windows_.size()];
      const int label = labels_[row % windows_.size()];
      if (window.fold == tested_fold || window.earlier_fold == tested_fold ||
          window.later_fold == tested_fold || (row >= windows_.size() && !head_.mirrored[label])) {
        continue;
      }
      set.features.rows.push_back(row);
      set.labels.push_back(label);
    }
    set.gram = slice_gram(set.features.rows, set.features.rows);
    return set;
  }

  WindowScores compute_held_out_scores(double c) const {
    WindowScores scores(windows_.size());
    parallel_for(kTimelineFoldCount, [&](size_t fold) {
      Indices tested = make_indices(windows_.size());
      std::erase_if(tested,
                    [&](size_t row) { return std::cmp_not_equal(windows_[row]->fold, fold); });
      if (tested.empty()) return;
      const TrainingSet set = select_training_set(static_cast<int>(fold));
      if (std::ranges::adjacent_find(set.labels, std::not_equal_to()) == set.labels.end()) return;
      const Matrix fold_scores =
          gram_.rows > 0
              ? fit_dual(set.gram, set.labels, set.class_count, get_readout(c), get_seed())
                    ->compute_scores(slice_gram(tested, set.features.rows))
              : fit_classifier(set, get_readout(c), get_seed())
                    ->compute_scores(view_rows(tested).read_all());
      for (const auto [i, row] : std::views::enumerate(tested)) {
        scores[row].assign_range(fold_scores.row(i));
      }
    });
    return scores;
  }

  FeatureView view_rows(std::vector<size_t> rows) const {
    FeatureView view{&features_, std::move(rows)};
    for (const auto [block, weight] :
         std::views::zip(get_feature_blocks(network_.recipe), head_.weights)) {
      if (weight > 0) view.columns.push_back({block.begin, block.size, weight});
    }
    return view;
  }

  const WindowModel& candidate_;
  const Network& network_;
  const WindowList& windows_;
  std::vector<int> labels_;
  Head head_;
  bool has_mirror_rows_;
  FeatureTable features_;
  Matrix gram_;
};

std::vector<ScoredStretch> attach_scores(const WindowSelection& selection,
                                         std::span<const std::vector<float>> scores) {
  std::map<const TrainingWindow*, std::vector<float>> by_window(
      std::from_range, std::views::zip(selection.rows, scores));
  std::vector<ScoredStretch> stretches;
  for (const WindowList& windows : selection.stretches) {
    bool is_open = false;
    for (const TrainingWindow* window : windows) {
      const bool is_scored = window->is_idle || !by_window[window].empty();
      if (is_scored && !is_open) stretches.emplace_back();
      if (is_scored) stretches.back().push_back({window, by_window[window]});
      is_open = is_scored;
    }
  }
  return stretches;
}

void warn_of_weak_timeline(const Model& model, const Dataset& dataset,
                           std::span<const size_t> samples, std::span<const int> validated_labels,
                           const Monitor& monitor) {
  std::set<std::string> names;
  for (const size_t sample : samples) names.insert(dataset.samples[sample].label);
  names.erase(kNoAction);
  for (const std::string& name : names) {
    const auto found = std::ranges::find(model.classes, name);
    if (found == model.classes.end()) {
      monitor.warn(std::format("class '{}' is left out: no window of {:.2g} s is centred in it",
                               name, model.clip_seconds));
    } else if (!std::ranges::contains(validated_labels, found - model.classes.begin())) {
      monitor.warn(std::format("class '{}' could not be validated; annotate more bouts", name));
    }
  }
}

Model train_on_windows(Workspace& workspace, const Recipe& recipe, std::span<const size_t> samples,
                       uint64_t seed) {
  // The Gram matrix costs the square of this. Features of video cost far more than those of others.
  const size_t max_rows =
      recipe.streams.front().encoder.get_input_type() == InputType::kVideo ? 6000 : 2400;
  TrainingRecordings recordings(workspace, recipe, samples, seed);
  const WindowModel candidate = choose_window_length(workspace, recipe, recordings, seed);
  Model model = candidate.model;
  const bool learns_no_action = std::erase(model.classes, kNoAction) > 0;
  std::vector<std::string> labels = model.classes;
  if (learns_no_action) labels.emplace_back(kNoAction);
  for (const auto& [index, name] : std::views::enumerate(model.classes)) {
    if (!std::ranges::contains(candidate.still_classes, name)) continue;
    model.timeline.still_classes.push_back(static_cast<int>(index));
  }

  const WindowSelection selection = select_windows(candidate, max_rows);
  WindowHeadTrainer trainer(candidate, selection.rows, labels);
  trainer.extract_features(recordings, workspace);
  const WindowScores scores = trainer.validate_head();
  const auto [all_scores, all_labels] = gather_scores(scores, trainer.get_labels(), labels.size());
  model.sharpness = fit_sharpness(all_scores, all_labels);
  model.head = trainer.train_head();
  model.head.correction =
      choose_smoothing(model, recordings, attach_scores(selection, scores), labels.size());
  Matrix action_scores = gather_scores(scores, trainer.get_labels(), model.classes.size()).first;
  model.head.correction.apply(action_scores);
  model.novelty_threshold = fit_novelty_threshold(action_scores);
  if (learns_no_action) {
    model.timeline.head = model.head;
    model.head = remove_no_action(model.head);
  }
  model.network.recipe.video = recipe.video;
  model.network.cache_key.clear();
  warn_of_weak_timeline(model, workspace.dataset(), samples, all_labels, workspace.monitor());
  return model;
}

}  // namespace

Model train_timeline(Workspace& workspace, const Recipe& recipe, std::span<const size_t> samples,
                     uint64_t seed) {
  validate(recipe);
  Model model;
  workspace.context().run([&] { model = train_on_windows(workspace, recipe, samples, seed); });
  return model;
}

}  // namespace spikemotion
