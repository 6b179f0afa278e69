// One-against-one C-SVC, as LIBSVM does it.
#include <libsvm/svm.h>

#include <array>
#include <cmath>

#include "classifiers.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/indices.h"
#include "spikemotion/linalg/linear_algebra.h"
#include "spikemotion/readout/calibration.h"

namespace spikemotion {
namespace {

// Turns the dot products of `features` with samples of squared norms `norms` into kernel values.
Matrix apply_kernel(const Matrix& features, std::span<const float> norms, Matrix values,
                    const ReadoutSettings& settings) {
  if (settings.kernel == Kernel::kLinear) return values;
  if (settings.kernel == Kernel::kRadial) {
    values = compute_squared_distances(features, norms, std::move(values));
  }
  for (float& value : values.values) {
    const double scaled = settings.gamma * value;
    value = static_cast<float>(settings.kernel == Kernel::kRadial ? std::exp(-scaled)
                               : settings.kernel == Kernel::kSigmoid
                                   ? std::tanh(scaled + settings.offset)
                                   : std::pow(scaled + settings.offset, settings.degree));
    if (!std::isfinite(value)) {
      fail("the SVM's kernel overflows; reduce readout.degree ({}) or readout.gamma ({})",
           settings.degree, settings.gamma);
    }
  }
  return values;
}

// The sigmoid kernel would saturate on features whose centre is far from zero.
double estimate_gamma(const Matrix& features, Kernel kernel) {
  const auto count = static_cast<double>(features.rows);
  std::vector<double> sums(features.columns);
  double variance = 0;
  for (size_t i = 0; i < features.rows; ++i) {
    for (size_t j = 0; j < features.columns; ++j) sums[j] += features.at(i, j);
    variance += compute_squared_norm(features.row(i)) / count;
  }
  if (kernel != Kernel::kSigmoid) {
    for (const double sum : sums) variance -= sum * sum / (count * count);
  }
  return variance > 1e-9 ? 1 / variance : 1;
}

struct OneVsOneModel {
  /// (sample, class): the sample's weight in the machine of its class against that class.
  Matrix coefficients;
  /// (class, class): the bias of the machine of the row's class against the column's.
  Matrix biases;
};

// `members` are the rows of class `first`, then those of class `second`.
void train_class_pair(const Matrix& kernel, std::span<const int> labels,
                      const std::vector<size_t>& members, int first, int second,
                      const ReadoutSettings& settings, OneVsOneModel& machines) {
  const size_t count = members.size();
  // A precomputed row is its own number from 1, the kernel values and an end mark.
  std::vector<svm_node> nodes(count * (count + 2));
  std::vector<svm_node*> samples(count);
  std::vector<double> signs(count);
  for (size_t i = 0; i < count; ++i) {
    samples[i] = &nodes[i * (count + 2)];
    samples[i][0] = {0, static_cast<double>(i + 1)};
    for (size_t j = 0; j < count; ++j) {
      samples[i][j + 1] = {static_cast<int>(j + 1), kernel.at(members[i], members[j])};
    }
    samples[i][count + 1] = {-1, 0};
    signs[i] = labels[members[i]] == first ? 1 : -1;
  }
  const svm_problem problem = {static_cast<int>(count), signs.data(), samples.data()};

  const auto first_count = static_cast<double>(std::ranges::count(signs, 1.0));
  const double half = static_cast<double>(count) / 2;
  std::array<int, 2> weighted_signs = {1, -1};
  std::array<double, 2> weights = {half / first_count, half / (2 * half - first_count)};
  svm_parameter parameter{};
  parameter.svm_type = C_SVC;
  parameter.kernel_type = PRECOMPUTED;
  parameter.cache_size = 100;
  parameter.eps = settings.tolerance;
  parameter.C = settings.c;
  parameter.shrinking = 1;
  parameter.nr_weight = settings.balance ? 2 : 0;
  parameter.weight_label = weighted_signs.data();
  parameter.weight = weights.data();

  svm_model* model = svm_train(&problem, &parameter);
  for (int i = 0; i < model->l; ++i) {
    const size_t member = members[model->sv_indices[i] - 1];
    machines.coefficients.at(member, labels[member] == first ? second : first) =
        static_cast<float>(std::abs(model->sv_coef[0][i]));
  }
  machines.biases.at(first, second) = static_cast<float>(-model->rho[0]);
  machines.biases.at(second, first) = static_cast<float>(model->rho[0]);
  svm_free_and_destroy_model(&model);
}

OneVsOneModel train_one_vs_one(const Matrix& kernel, const Examples& examples,
                               const ReadoutSettings& settings) {
  [[maybe_unused]] static const bool is_quiet = (svm_set_print_string_function([](auto) {}), true);
  std::vector<std::vector<size_t>> by_class(examples.classes);
  for (const auto [i, label] : std::views::enumerate(examples.labels)) by_class[label].push_back(i);
  OneVsOneModel machines{Matrix(kernel.rows, examples.classes),
                         Matrix(examples.classes, examples.classes)};
  // One pair at a time, since LIBSVM needs four times the memory of the kernel that it is given.
  for (int first = 0; first < examples.classes; ++first) {
    for (int second = first + 1; second < examples.classes; ++second) {
      if (by_class[first].empty() || by_class[second].empty()) continue;
      std::vector<size_t> members = by_class[first];
      members.append_range(by_class[second]);
      train_class_pair(kernel, examples.labels, members, first, second, settings, machines);
    }
  }
  return machines;
}

class SvmClassifier final : public Classifier {
 public:
  SvmClassifier(const ReadoutSettings& settings, Examples support, OneVsOneModel machines)
      : settings_(settings),
        support_(std::move(support)),
        machines_(std::move(machines)),
        norms_(compute_row_norms(support_.features)) {}

  Matrix compute_scores(const Matrix& features) const override {
    const Matrix kernel = apply_kernel(
        features, norms_, compute_dot_products(features, support_.features), settings_);
    Matrix scores(features.rows, support_.classes);
    for (size_t i = 0; i < features.rows; ++i) score_sample(kernel.row(i), scores.row(i));
    return scores;
  }

  void serialize(Archive& archive) const override {
    write_support(support_, archive);
    archive.put_tensor("readout.coefficients", machines_.coefficients);
    archive.put_tensor("readout.biases", machines_.biases);
    archive.metadata["gamma"] = std::format("{}", settings_.gamma);
  }

 private:
  // Each class's smallest margin against another.
  void score_sample(std::span<const float> kernel, std::span<float> scores) const {
    const size_t count = scores.size();
    std::vector<double> sums(count * count);
    std::vector<int> votes(count, -1);
    for (const auto [i, label] : std::views::enumerate(support_.labels)) {
      votes[label] = 0;
      for (size_t other = 0; other < count; ++other) {
        sums[label * count + other] += double{kernel[i]} * machines_.coefficients.at(i, other);
      }
    }
    std::ranges::fill(scores, kUnknownClass);
    for (size_t c = 0; c < count; ++c) {
      if (votes[c] < 0) continue;
      double min_margin = -kUnknownClass;
      for (size_t other = 0; other < count; ++other) {
        if (other == c || votes[other] < 0) continue;
        const double margin =
            sums[c * count + other] - sums[other * count + c] + machines_.biases.at(c, other);
        min_margin = std::min(min_margin, margin);
        if (margin > 0 || (margin == 0 && c > other)) ++votes[c];
      }
      scores[c] = static_cast<float>(min_margin);
    }
    // Where the pairwise decisions form a cycle, LIBSVM's vote decides.
    const auto winner = std::ranges::max_element(votes) - votes.begin();
    const int best = find_best_class(scores);
    if (best != winner) scores[winner] = scores[best] + 1e-4F * (1 + std::abs(scores[best]));
  }

  ReadoutSettings settings_;
  Examples support_;
  OneVsOneModel machines_;
  std::vector<float> norms_;
};

}  // namespace

ClassifierPointer fit_svm(const TrainingSet& set, const ReadoutSettings& settings) {
  const Examples examples{set.features.read_all(), set.labels, set.class_count};
  ReadoutSettings fitted = settings;
  if (settings.gamma == 0 && settings.kernel != Kernel::kLinear) {
    fitted.gamma = static_cast<float>(estimate_gamma(examples.features, settings.kernel));
  }
  const Matrix kernel = apply_kernel(examples.features, compute_row_norms(examples.features),
                                     compute_gram(examples.features), fitted);
  OneVsOneModel machines = train_one_vs_one(kernel, examples, settings);
  std::vector<size_t> rows = make_indices(kernel.rows);
  std::erase_if(rows,
                [&](size_t i) { return std::ranges::max(machines.coefficients.row(i)) == 0; });
  machines.coefficients = select_matrix_rows(machines.coefficients, rows);
  return std::make_shared<SvmClassifier>(fitted, examples.select_rows(rows), std::move(machines));
}

ClassifierPointer load_svm(Archive& archive, ReadoutSettings settings, size_t feature_count,
                           int class_count) {
  settings.gamma = archive.get_number("gamma");
  Examples support = read_support(archive, feature_count, class_count);
  OneVsOneModel machines{
      archive.take_tensor("readout.coefficients", support.features.rows, class_count),
      archive.take_tensor("readout.biases", class_count, class_count)};
  return std::make_shared<SvmClassifier>(settings, std::move(support), std::move(machines));
}

}  // namespace spikemotion
