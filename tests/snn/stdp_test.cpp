#include "spikemotion/snn/stdp.h"

#include <map>

#include "snn/cases.h"
#include "snn/reference_layer.h"
#include "support/reference.h"

namespace spikemotion {
namespace {

using testing::Each;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;

Matrix make_matrix(size_t columns, const std::vector<float>& values) {
  Matrix matrix(values.size() / columns, columns);
  matrix.values = values;
  return matrix;
}

std::shared_ptr<const Matrix> tabulate_rule(float (*rule)(float time_difference, float weight)) {
  const StdpGrid grid = get_stdp_grid();
  auto table = std::make_shared<Matrix>(grid.time_differences.size(), grid.weights.size());
  for (size_t i = 0; i < table->rows; ++i) {
    for (size_t j = 0; j < table->columns; ++j) {
      table->at(i, j) = rule(grid.time_differences[i], grid.weights[j]);
    }
  }
  return table;
}

TEST(stdp, table_reproduces_built_in_rules) {
  const std::pair<StdpRule, float (*)(float, float)> rules[] = {
      {StdpRule::kBiological,
       [](float dt, float /*w*/) { return dt >= 0 ? std::exp(-dt / 0.1F) : -std::exp(dt / 0.1F); }},
      {StdpRule::kMultiplicative,
       [](float dt, float w) { return dt >= 0 ? std::exp(-w) : -std::exp(w - 1); }},
      {StdpRule::kAdditive, [](float dt, float /*w*/) { return dt >= 0 ? 1.0F : -1.0F; }}};
  Random random(7);
  for (const auto& [rule, function] : rules) {
    Layer expected = make_random_layer({2, 3, 3}, 3, 7, 5, random);
    Layer actual = expected;
    const Matrix patches =
        make_matrix(54, make_random_times({3, 15, 18, 3}, 0.5, 0, random).values);
    const TrainingHistory history = train_stdp(expected, patches, 3, {.rule = rule});
    EXPECT_TRUE(train_stdp(actual, patches, 3, {.table = tabulate_rule(function)}) == history);
    EXPECT_THAT(actual.weights.values, Pointwise(FloatNear(5e-5), expected.weights.values));
  }
}

TEST(stdp, table_discontinuities) {
  // The second input fires the neuron.
  Layer layer{.kernel = {1, 1, 5}, .channels = 1, .thresholds = {1}};
  layer.weights = make_matrix(5, {0.5, 0.5, 0.5, 0.5, 0.5});
  const auto table = tabulate_rule([](float dt, float /*w*/) {
    if (std::isinf(dt)) return 4.0F;
    if (dt == 0) return 2.0F;
    return dt > 0 ? 1.0F : 3 + dt;
  });
  train_stdp(layer, make_matrix(5, {0, 1e-7, 2e-7, 1, kNoSpike}), 1, {.table = table});
  EXPECT_THAT(layer.weights.values, Pointwise(FloatNear(1e-6), {0.6, 0.7, 0.8, 0.7, 0.9}));
}

TEST(stdp, built_in_rules) {
  constexpr int kEpochs = 3;
  constexpr int kPatches = 15;
  Random random(1);
  for (const auto rule : {StdpRule::kBiological, StdpRule::kMultiplicative, StdpRule::kAdditive}) {
    for (const int filters : {1, 7, 70}) {
      const Layer start = make_random_layer({2, 3, 3}, 3, filters, 5, random);
      const Matrix patches =
          make_matrix(54, make_random_times({kEpochs, kPatches, 18, 3}, 0.5, 16, random).values);
      const StdpSettings settings{.rule = rule, .threshold_rate = 0.5, .annealing = 0.8};
      Layer expected = start;
      Matrix wins(kEpochs, filters);
      for (int i = 0; i < kEpochs * kPatches; ++i) {
        StdpSettings annealed = settings;
        annealed.rate *= std::pow(0.8, i / kPatches);
        annealed.threshold_rate *= std::pow(0.8, i / kPatches);
        const int winner = reference::train_on_patch(expected, patches.row(i), annealed);
        if (winner >= 0) ++wins.at(i / kPatches, winner);
      }
      Layer trained = start;
      const TrainingHistory history = train_stdp(trained, patches, kEpochs, settings);
      EXPECT_THAT(trained.weights.values, Pointwise(FloatNear(1e-5), expected.weights.values));
      EXPECT_THAT(trained.thresholds, Pointwise(FloatNear(1e-4), expected.thresholds));
      EXPECT_EQ(history.wins.values, wins.values);
      EXPECT_TRUE(std::ranges::equal(history.thresholds.row(kEpochs - 1), trained.thresholds));
      run_on_every_target([&] {
        Layer layer = start;
        EXPECT_TRUE(train_stdp(layer, patches, kEpochs, settings) == history && layer == trained);
      });
    }
  }
}

TEST(stdp, patch_without_winner) {
  Random random(2);
  const Layer start = make_random_layer({1, 1, 1}, 2, 3, 10, random);
  Layer layer = start;
  const auto history = train_stdp(layer, make_matrix(2, {0, 0.5, kNoSpike, kNoSpike}), 1, {});
  EXPECT_TRUE(layer == start);
  EXPECT_THAT(history.wins.values, Each(0));
}

TEST(stdp, invalid_arguments) {
  Random random(3);
  Layer layer = make_random_layer({1, 1, 1}, 2, 3, 1, random);
  const auto get_error = [&](const Matrix& patches, int epochs, const StdpSettings& settings) {
    return capture_error_message([&] { train_stdp(layer, patches, epochs, settings); });
  };
  EXPECT_THAT(get_error(Matrix(2, 3), 1, {}), HasSubstr("synapses"));
  EXPECT_THAT(get_error(Matrix(3, 2), 2, {}), HasSubstr("epochs"));
  EXPECT_THAT(get_error(make_matrix(2, {0, NAN}), 1, {}), HasSubstr("spike time"));
  EXPECT_THAT(get_error(Matrix(1, 2), 1, {.tau = 0}), HasSubstr("tau"));
  EXPECT_THAT(get_error(Matrix(1, 2), 1, {.min_threshold = 0}), HasSubstr("min_threshold"));
  EXPECT_THAT(get_error(Matrix(1, 2), 1, {.table = std::make_shared<Matrix>(2, 3)}),
              HasSubstr("got 2 x 3"));
  const auto table =
      tabulate_rule([](float difference, float /*weight*/) { return 1 / difference; });
  EXPECT_THAT(get_error(Matrix(1, 2), 1, {.table = table}),
              HasSubstr("at time difference 0 and weight 0, got inf"));
}

TEST(stdp, positive_initial_thresholds) {
  Random random(4);
  Layer layer;
  randomize(layer, 50, 0, 1, random);
  EXPECT_NO_THROW(validate(layer));
  EXPECT_THAT(layer.weights.values, Each(testing::Le(1)));
}

TEST(stdp, csnn_simulator_reference) {
  SKIP_WITHOUT_REAL_DATA("reference");
  const auto values = [](const char* name) {
    return reference_array("training.json", name).values;
  };
  Layer layer{.kernel = {2, 5, 5},
              .weights = make_matrix(100, values("initial_weights")),
              .thresholds = values("initial_thresholds")};
  const std::vector<float> epoch = values("patches");
  std::vector<float> patches;
  for (int i = 0; i < 3; ++i) patches.insert(patches.end(), epoch.begin(), epoch.end());
  train_stdp(layer, make_matrix(100, patches), 3, {});
  EXPECT_THAT(layer.weights.values, Pointwise(FloatNear(1e-4), values("final_weights")));
  EXPECT_THAT(layer.thresholds, Pointwise(FloatNear(1e-4), values("final_thresholds")));
}

TEST(draw_patch, field_distribution) {
  constexpr int kDraws = 4000;
  constexpr Extent kKernel{2, 2, 3};
  Random random(5);
  const Volume<float> times = make_random_times({3, 3, 5, 2}, 0.2, 0, random);
  const Spikes spikes = from_spike_times(times);
  for (const auto choice : {PatchChoice::kUniform, PatchChoice::kByActivity}) {
    std::map<std::vector<float>, double> probabilities;
    double total = 0;
    for (int position = 0; position < 12; ++position) {
      const auto field =
          reference::get_field(times, kKernel, position / 6, position / 3 % 2, position % 3);
      const double weight =
          choice == PatchChoice::kUniform ? 1 : 24 - std::ranges::count(field, kNoSpike);
      probabilities[field] += weight;
      total += weight;
    }
    std::map<std::vector<float>, double> drawn;
    std::vector<float> patch(24);
    for (int i = 0; i < kDraws; ++i) {
      draw_patch(spikes, kKernel, choice, random, patch);
      drawn[patch] += 1.0 / kDraws;
    }
    for (const auto& [field, weight] : probabilities)
      EXPECT_NEAR(drawn[field], weight / total, 0.015);
    EXPECT_EQ(drawn.size(), probabilities.size());
  }
}

TEST(draw_patch, empty_input) {
  Random random(6);
  const Spikes silence = from_spike_times(Volume<float>({1, 4, 4, 1}, kNoSpike));
  std::vector<float> patch(4);
  draw_patch(silence, {1, 2, 2}, PatchChoice::kByActivity, random, patch);
  EXPECT_THAT(patch, Each(kNoSpike));
  EXPECT_THAT(capture_error_message(
                  [&] { draw_patch(silence, {2, 2, 1}, PatchChoice::kUniform, random, patch); }),
              HasSubstr("smaller"));
}

}  // namespace
}  // namespace spikemotion
