#pragma once

#include <string>
#include <vector>

#include "spikemotion/model/model.h"

namespace spikemotion {

inline constexpr int kCurveOrders = 50;

struct CurveOptions {
  /// Random orders of the samples. 0 means kCurveOrders, or 3 for a recipe with spiking layers.
  int orders = 0;
  /// Hold out half of each class for testing, and take the other half both at random and with its
  /// most informative samples first.
  bool informative = false;
  uint64_t seed = 1;
};

/// The error, from 0 to 1, against the size of the training set.
struct Curve {
  std::string name;
  /// Training samples of each class: every number up to 20, and then steps of a fifth.
  std::vector<int> sizes;
  /// The mean and the deviation over the orders.
  std::vector<double> errors;
  std::vector<double> deviations;

  double mean_error() const;
};

struct LearningCurves {
  Recipe recipe;
  /// With the number of orders filled in.
  CurveOptions options;
  std::vector<std::string> classes;
  size_t samples = 0;
  /// "random order", and with options.informative, "informative first".
  std::vector<Curve> curves;
};

/// The rank-order paper's protocol: train on one more sample of each class at a time, and test on
/// the rest. It takes no account of subjects or of a split.
LearningCurves compute_learning_curves(Workspace& workspace, const Recipe& recipe,
                                       CurveOptions options);

/// The same for features that are already known. Each class needs two examples.
std::vector<Curve> compute_learning_curves(const Examples& examples, const ReadoutSettings& readout,
                                           const CurveOptions& options,
                                           const Monitor& monitor = {});

/// The dataset's labels, with no features yet. Refuses a dataset too small for a curve.
Examples get_curve_labels(const Dataset& dataset);

/// The first `count` of `rows` when each next one brings the others closest to a chosen one.
std::vector<size_t> order_by_information(const Matrix& features, std::span<const size_t> rows,
                                         size_t count);

}  // namespace spikemotion
