#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "spikemotion/core/archive.h"
#include "spikemotion/readout/feature_table.h"

namespace spikemotion {

enum class ClassifierKind { kSvm, kNearest, kSpiking, kLeastSquares, kSpikingRamp };
enum class Mirror { kNever, kAlways, kChoose };
enum class Kernel { kLinear, kPolynomial, kRadial, kSigmoid };
enum class Solver { kAuto, kGram, kBlocks };

struct SpikingClassifierSettings {
  /// Competing neurons for each class.
  int neurons = 2;
  int epochs = 30;
  /// How much earlier than the others the true class should fire.
  double gap = 0.05;
  double rate = 0.1;
  /// A neuron's threshold, as a fraction of the sum of its weights.
  double threshold = 0.2;
};

struct ReadoutSettings {
  ClassifierKind classifier = ClassifierKind::kSvm;
  Kernel kernel = Kernel::kLinear;
  int degree = 2;
  /// 0 means the inverse of the training samples' mean squared distance from their centre or, for
  /// the sigmoid kernel, from zero.
  double gamma = 0;
  /// The constant term of the polynomial and sigmoid kernels.
  double offset = 1;
  double c = 1;
  double tolerance = 0.001;
  /// Weigh errors so that a rare class counts as much as a common one.
  bool balance = false;
  SpikingClassifierSettings spiking;
  Solver solver = Solver::kAuto;
  // Model selection reads these; fit_classifier() does not.
  Mirror mirror = Mirror::kNever;
  bool choose = false;
  bool rebalance = false;
};

inline bool uses_c(ClassifierKind kind) {
  return kind == ClassifierKind::kSvm || kind == ClassifierKind::kLeastSquares;
}

/// Whether the classifier is one weight vector a class, which fit_dual() can learn.
inline bool is_linear(ClassifierKind kind) {
  return kind == ClassifierKind::kLeastSquares || kind == ClassifierKind::kSpikingRamp;
}

/// The score of a class that had no training sample.
inline constexpr float kUnknownClass = -1e30F;

struct TrainingSet {
  FeatureView features;
  /// One for each row, from 0 to class_count - 1. A class may have no sample.
  std::vector<int> labels;
  int class_count = 0;
  /// The Gram matrix of `features` if the caller has it; else empty.
  Matrix gram;
};

/// A trained classifier.
class Classifier {
 public:
  virtual ~Classifier() = default;

  /// (sample, class) scores of (sample, feature) rows. The largest in a row names the class.
  virtual Matrix compute_scores(const Matrix& features) const = 0;
  /// Adds the tensors "readout.*" of docs/reference/model-format.md.
  virtual void serialize(Archive& archive) const = 0;
};

using ClassifierPointer = std::shared_ptr<const Classifier>;

ClassifierPointer fit_classifier(const TrainingSet& set, const ReadoutSettings& settings,
                                 uint64_t seed);
ClassifierPointer load_classifier(Archive& archive, const ReadoutSettings& settings,
                                  size_t feature_count, int class_count);

/// Fits a linear classifier on its training samples' Gram matrix alone. Returns a classifier whose
/// input is a sample's dot products with those samples.
ClassifierPointer fit_dual(const Matrix& gram, std::span<const int> labels, int class_count,
                           const ReadoutSettings& settings, uint64_t seed);

/// Labelled feature vectors in memory.
struct Examples {
  Matrix features;
  std::vector<int> labels;
  int classes = 0;

  Examples select_rows(std::span<const size_t> rows) const;
};

ClassifierPointer fit_classifier(const Examples& examples, const ReadoutSettings& settings,
                                 uint64_t seed);

}  // namespace spikemotion
