#include "spikemotion/readout/calibration.h"

#include <algorithm>
#include <cmath>

#include "spikemotion/readout/readout.h"

namespace spikemotion {
namespace {

// Fits `values` as a line in `positions`, which have mean 0, and returns the line at each position.
// The slope is shrunk, so that nearly equal positions give a nearly constant line.
std::vector<double> fit_trend(std::span<const double> positions, std::span<const double> values) {
  double mean = 0;
  double covariance = 0;
  double variance = 0.25;
  for (const auto [position, value] : std::views::zip(positions, values)) {
    mean += value / static_cast<double>(values.size());
    covariance += position * value;
    variance += position * position;
  }
  std::vector<double> trend;
  for (const double position : positions) trend.push_back(mean + position * covariance / variance);
  return trend;
}

double compute_mean(std::span<const double> values) {
  return std::ranges::fold_left(values, 0.0, std::plus()) / static_cast<double>(values.size());
}

// The multiple of each class's log size to subtract from its score, by the log-loss with all
// classes weighted alike. `unit` is the typical lead of the true class.
double fit_size_penalty(const Matrix& scores, std::span<const int> labels,
                        std::span<const double> log_sizes, double unit) {
  constexpr double kSharpness = 6;
  std::vector<double> counts(log_sizes.size());
  for (const int label : labels) ++counts[label];
  const auto compute_loss = [&](double penalty) {
    double loss = 0;
    for (const auto [i, label] : std::views::enumerate(labels)) {
      std::vector<float> row(std::from_range, scores.row(i));
      for (auto [score, log_size] : std::views::zip(row, log_sizes)) {
        score -= static_cast<float>(penalty * log_size);
      }
      loss -= std::log(compute_probabilities(row, kSharpness / unit)[label] + 1e-9) / counts[label];
    }
    return loss;
  };
  const auto get_penalty = [&](int step) { return 0.04 * step * unit; };
  return std::ranges::min(std::views::iota(0, 16) | std::views::transform(get_penalty), {},
                          compute_loss);
}

}  // namespace

int find_best_class(std::span<const float> scores) {
  return static_cast<int>(std::ranges::max_element(scores) - scores.begin());
}

std::vector<double> compute_probabilities(std::span<const float> scores, double sharpness) {
  const double best = std::ranges::max(scores);
  std::vector<double> probabilities;
  double total = 0;
  for (const float score : scores) {
    total += probabilities.emplace_back(std::exp(sharpness * (score - best)));
  }
  for (double& probability : probabilities) probability /= total;
  return probabilities;
}

double fit_sharpness(const Matrix& scores, std::span<const int> labels) {
  // As in Platt's method, n correct labels justify a confidence of (n + 1) / (n + 2), not 1.
  const double smoothing = 1 / static_cast<double>(labels.size() + 2);
  // The slope of the log-loss, which only rises with the sharpness.
  const auto compute_slope = [&](double sharpness) {
    double sum = 0;
    for (size_t i = 0; i < labels.size(); ++i) {
      const std::span<const float> row = scores.row(i);
      if (row[labels[i]] == kUnknownClass) continue;
      const std::vector<double> probabilities = compute_probabilities(row, sharpness);
      float runner_up = kUnknownClass;
      double expected = 0;
      for (size_t c = 0; c < row.size(); ++c) {
        expected += probabilities[c] * row[c];
        if (static_cast<int>(c) != labels[i]) runner_up = std::max(runner_up, row[c]);
      }
      if (runner_up != kUnknownClass)
        sum += expected - (1 - smoothing) * row[labels[i]] - smoothing * runner_up;
    }
    return sum;
  };
  double low = 1e-4;
  double high = 1e4;
  if (compute_slope(high) == 0) return 1;
  while (high > low * 1.001) {
    const double middle = std::sqrt(low * high);
    (compute_slope(middle) > 0 ? high : low) = middle;
  }
  return low;
}

void ScoreCorrection::apply(Matrix& scores) const {
  for (size_t i = 0; i < scores.rows; ++i) {
    for (auto [score, gain, offset] : std::views::zip(scores.row(i), gains, offsets)) {
      if (score != kUnknownClass) score = score * gain + offset;
    }
  }
}

ScoreCorrection fit_size_correction(const Matrix& scores, std::span<const int> labels,
                                    std::span<const size_t> class_sizes) {
  std::vector<double> log_sizes;
  std::vector<double> negative_means;
  std::vector<double> gaps;
  for (const auto [c, size] : std::views::enumerate(class_sizes)) {
    std::vector<double> positives;
    std::vector<double> negatives;
    for (const auto [i, label] : std::views::enumerate(labels)) {
      const float score = scores.at(i, c);
      if (score != kUnknownClass) (label == c ? positives : negatives).push_back(score);
    }
    if (positives.empty() || negatives.empty()) return {};
    log_sizes.push_back(std::log(static_cast<double>(size)));
    negative_means.push_back(compute_mean(negatives));
    gaps.push_back(compute_mean(positives) - negative_means.back());
  }
  const double mean_log_size = compute_mean(log_sizes);
  for (double& log_size : log_sizes) log_size -= mean_log_size;
  const double mean_gap = compute_mean(gaps);
  const double mean_negative = compute_mean(negative_means);
  if (mean_gap <= 0) return {};
  ScoreCorrection correction;
  for (const auto [negative, gap] :
       std::views::zip(fit_trend(log_sizes, negative_means), fit_trend(log_sizes, gaps))) {
    const double gain = mean_gap / std::max(gap, mean_gap / 3);
    correction.gains.push_back(static_cast<float>(gain));
    correction.offsets.push_back(static_cast<float>(mean_negative - gain * negative));
  }
  // A large class also absorbs the rare class that is most like it, which the means do not show.
  constexpr size_t kMinSizeRatio = 3;
  if (std::ranges::max(class_sizes) < kMinSizeRatio * std::ranges::min(class_sizes)) {
    return correction;
  }
  Matrix corrected = scores;
  correction.apply(corrected);
  const double penalty = fit_size_penalty(corrected, labels, log_sizes, mean_gap);
  for (auto [offset, log_size] : std::views::zip(correction.offsets, log_sizes)) {
    offset -= static_cast<float>(penalty * log_size);
  }
  return correction;
}

double compute_novelty(std::span<const float> scores) { return -std::ranges::max(scores); }

double fit_novelty_threshold(const Matrix& scores) {
  constexpr size_t kRejectedOneIn = 20;
  if (scores.rows == 0) return INFINITY;
  std::vector<double> novelties;
  std::vector<double> runner_up_novelties;
  for (size_t i = 0; i < scores.rows; ++i) {
    std::vector<float> row(std::from_range, scores.row(i));
    novelties.push_back(compute_novelty(row));
    row[find_best_class(row)] = kUnknownClass;
    runner_up_novelties.push_back(compute_novelty(row));
  }
  std::ranges::sort(novelties, std::greater());
  std::ranges::sort(runner_up_novelties);
  // Where held-out scores hardly vary, their quantile would reject any small change of scene.
  const double midpoint = (novelties[scores.rows / 2] + runner_up_novelties[scores.rows / 2]) / 2;
  return std::max(novelties[scores.rows / kRejectedOneIn], midpoint);
}

}  // namespace spikemotion
