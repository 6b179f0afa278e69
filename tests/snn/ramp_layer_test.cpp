#include <algorithm>
#include <numeric>
#include <ranges>

#include "snn/cases.h"
#include "spikemotion/snn/ramp_layer.h"

namespace spikemotion {
namespace {

Matrix make_uniform_matrix(size_t rows, size_t columns, double low, double high, Random& random) {
  Matrix matrix(rows, columns);
  for (float& value : matrix.values) value = static_cast<float>(random.uniform(low, high));
  return matrix;
}

RampLayer make_random_ramp_layer(int channels, int components, int filters, Random& random) {
  return {.kernel = {1, 2, 2},
          .channels = channels,
          .input_mean = make_uniform_matrix(4, channels, 0.4, 0.6, random).values,
          .whitening = make_uniform_matrix(components, size_t{4} * channels, -1, 1, random),
          .weights = make_uniform_matrix(filters, components, -1, 1, random),
          // Some potentials are all negative, so that padding must not win.
          .thresholds = make_uniform_matrix(1, filters, 5, 6, random).values,
          .trace_means = make_uniform_matrix(filters, components, -1, 1, random),
          .trace_deviations = make_uniform_matrix(filters, components, 0.5, 2, random)};
}

struct ReferenceTraces {
  std::vector<int32_t> winners;
  // For each order, (cell, filter, value).
  std::array<std::vector<float>, 3> traces;
};

ReferenceTraces compute_reference_traces(const RampLayer& layer, const Matrix& fields,
                                         std::span<const int32_t> cells, size_t cell_count) {
  const size_t size = layer.components();
  const size_t row_count = cell_count * layer.filters();
  ReferenceTraces result{{},
                         {std::vector<float>(row_count), std::vector<float>(row_count * size),
                          std::vector<float>(row_count * 2 * size)}};
  for (const auto [field, cell] : std::views::enumerate(cells)) {
    std::vector<double> z(size);
    for (size_t i = 0; i < size; ++i) {
      for (size_t j = 0; j < fields.columns; ++j) {
        z[i] += double{layer.whitening.at(i, j)} * (fields.at(field, j) - layer.input_mean[j]);
      }
    }
    std::vector<double> potentials;
    for (const auto [filter, threshold] : std::views::enumerate(layer.thresholds)) {
      potentials.push_back(std::inner_product(z.begin(), z.end(), layer.weights.row(filter).begin(),
                                              -double{threshold}));
    }
    const auto winner = static_cast<int>(std::ranges::max_element(potentials) - potentials.begin());
    result.winners.push_back(winner);
    const size_t row = cell * layer.filters() + winner;
    ++result.traces[0][row];
    for (size_t i = 0; i < size; ++i) {
      const auto r = static_cast<float>((z[i] - layer.trace_means.at(winner, i)) /
                                        layer.trace_deviations.at(winner, i));
      result.traces[1][row * size + i] += r;
      result.traces[2][2 * row * size + i] += r;
      result.traces[2][(2 * row + 1) * size + i] += 0.7F * (r * r - 1);
    }
  }
  return result;
}

TEST(ramp_layer, matches_equations) {
  constexpr size_t kBatchSize = TraceAccumulator::kBatchSize;
  Random random(1);
  for (const auto& [channels, components, filters] :
       {std::tuple(1, 1, 1), {3, 7, 5}, {6, 17, 33}, {24, 48, 64}, {5, 20, 100}}) {
    SCOPED_TRACE(std::format("{} components, {} filters", components, filters));
    const RampLayer layer = make_random_ramp_layer(channels, components, filters, random);
    const Matrix fields = make_uniform_matrix(2 * kBatchSize, layer.synapses(), 0, 1, random);
    std::vector<int32_t> cells(kBatchSize + 13);
    for (int32_t& cell : cells) cell = static_cast<int32_t>(random.uniform_index(3));
    const ReferenceTraces expected = compute_reference_traces(layer, fields, cells, 3);
    run_on_every_target([&] {
      TraceAccumulator accumulator(layer, 3);
      std::vector<int32_t> winners;
      for (const auto [batch, batch_cells] :
           std::views::zip(std::views::chunk(fields.values, kBatchSize * fields.columns),
                           std::views::chunk(cells, kBatchSize))) {
        winners.append_range(accumulator.add_fields(batch, batch_cells));
      }
      EXPECT_EQ(winners, expected.winners);
      for (const int order : {0, 1, 2}) {
        EXPECT_THAT(accumulator.compute_traces(order).values,
                    ::testing::Pointwise(::testing::FloatNear(2e-3), expected.traces[order]));
      }
    });
  }
}

TEST(ramp_layer, first_filter_wins_tie) {
  Random random(1);
  RampLayer layer = make_random_ramp_layer(1, 2, 40, random);
  layer.weights = Matrix(40, 2);
  layer.thresholds[19] = layer.thresholds[34] = 1;
  const std::vector<float> fields(TraceAccumulator::kBatchSize * 4);
  run_on_every_target(
      [&] { EXPECT_EQ(TraceAccumulator(layer, 1).add_fields(fields, std::array{0})[0], 19); });
}

// Points around each of `centers` in turn, with deviations of 0.1 and 0.3.
Matrix make_cluster_points(const std::vector<std::pair<double, double>>& centers, Random& random) {
  Matrix points(6000, 2);
  for (size_t i = 0; i < points.rows; ++i) {
    const auto [x, y] = centers[i % centers.size()];
    points.at(i, 0) = static_cast<float>(random.normal(x, 0.1));
    points.at(i, 1) = static_cast<float>(random.normal(y, 0.3));
  }
  return points;
}

void expect_cluster_filter(const RampLayer& layer, double x, double y) {
  const int filter = std::ranges::min(std::views::iota(0, layer.filters()), {}, [&](int i) {
    return std::hypot(layer.weights.at(i, 0) - x, layer.weights.at(i, 1) - y);
  });
  using ::testing::FloatNear;
  using ::testing::Pointwise;
  EXPECT_THAT((std::array{x, y}), Pointwise(::testing::DoubleNear(0.1), layer.weights.row(filter)));
  EXPECT_THAT((std::array{x, y}),
              Pointwise(::testing::DoubleNear(0.03), layer.trace_means.row(filter)));
  EXPECT_THAT((std::array{0.1F, 0.3F}),
              Pointwise(FloatNear(0.03), layer.trace_deviations.row(filter)));
}

TrainingHistory train_on_points(RampLayer& layer, const Matrix& points, int filter_count,
                                Random& random) {
  return train_ramp_layer(layer, points, filter_count, 10,
                          {.rate = 0.05, .threshold_rate = 0.001, .annealing = 0.8}, random);
}

TEST(ramp_layer, learns_cluster_statistics) {
  run_on_every_target([] {
    Random random(1);
    const std::vector<std::pair<double, double>> centers = {{-2, 0}, {2, 0}, {0, 3}};
    RampLayer layer;
    const TrainingHistory history =
        train_on_points(layer, make_cluster_points(centers, random), 3, random);
    for (const auto& [x, y] : centers) expect_cluster_filter(layer, x, y);
    EXPECT_THAT(std::vector(std::from_range, history.wins.row(9)), ::testing::Each(200));
  });
}

TEST(ramp_layer, learns_mirror_pairs) {
  Random random(1);
  RampLayer layer{.mirror_signs = {-1, 1}};
  train_on_points(layer, make_cluster_points({{2, -2}, {-1, 2}}, random), 4, random);
  for (const int sign : {-1, 1}) {
    expect_cluster_filter(layer, 2 * sign, -2);
    expect_cluster_filter(layer, sign, 2);
  }
  for (const int filter : {0, 2}) {
    EXPECT_EQ(layer.weights.at(filter, 0), -layer.weights.at(filter + 1, 0));
    EXPECT_EQ(layer.weights.at(filter, 1), layer.weights.at(filter + 1, 1));
    EXPECT_EQ(layer.thresholds[filter], layer.thresholds[filter + 1]);
  }
}

}  // namespace
}  // namespace spikemotion
