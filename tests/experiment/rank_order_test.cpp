#include "spikemotion/experiment/rank_order.h"

#include "experiment/rank_order_data.h"
#include "spikemotion/dataset/figures.h"
#include "spikemotion/dataset/logos.h"
#include "spikemotion/pose/joints.h"
#include "spikemotion/report/curves.h"
#include "support/support.h"

namespace spikemotion {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr ReadoutSettings kNearest{.classifier = ClassifierKind::kNearest};

// Numbers on a line, the first half in class 0.
Examples make_line_examples(const std::vector<float>& values) {
  Examples examples{Matrix(values.size(), 1), std::vector<int>(values.size() / 2), 2};
  examples.features.values = values;
  examples.labels.resize(values.size(), 1);
  return examples;
}

Dataset make_figure_dataset(const std::vector<std::string>& actions,
                            const TemporaryDirectory* joints_directory = nullptr) {
  Dataset dataset{"figures"};
  for (const std::string& action : actions) {
    for (int subject = 1; subject <= 3; ++subject) {
      Figure figure =
          render_figure(action, subject, 1, {.width = 96, .height = 60, .seconds = 1}, 1);
      Sample& sample =
          dataset.samples.emplace_back(Sample{action + std::to_string(subject), action});
      if (joints_directory != nullptr) {
        sample.path = joints_directory->write(sample.path += ".csv", joints_csv(figure.joints, 25));
      } else {
        sample.clip = std::make_shared<Clip>(std::move(figure.clip));
      }
    }
  }
  return dataset;
}

std::vector<int> list_figure_numbers(const RankOrderFigures& result) {
  std::vector<int> all;
  all.reserve(result.figures.size());
  for (const CurveFigure& figure : result.figures) all.push_back(figure.number);
  return all;
}

TEST(learning_curve, tests_only_held_out_samples) {
  // Of the four possible training pairs, two get both other samples wrong and two get one wrong.
  const Curve curve =
      compute_learning_curves(make_line_examples({0, 10, 1, 11}), kNearest, {.orders = 400})
          .front();
  EXPECT_THAT(curve.sizes, ElementsAre(1));
  EXPECT_NEAR(curve.errors[0], 0.75, 0.04);
  const Curve easy =
      compute_learning_curves(make_line_examples({0, 1, 2, 3, 10, 11, 12, 13}), kNearest, {})
          .front();
  EXPECT_THAT(easy.errors, ElementsAre(0, 0, 0));
}

TEST(learning_curve, informative_order) {
  const Matrix line = make_line_examples({0, 1, 2, 3, 4, 50, 51, 52}).features;
  EXPECT_THAT(order_by_information(line, std::vector<size_t>{0, 1, 2, 3, 5, 6, 7}, 2),
              ElementsAre(3, 6));
  const std::vector<Curve> curves =
      compute_learning_curves(make_line_examples({0, 1, 2, 3, 4, 40, 20, 21, 22, 23, 24, -20}),
                              kNearest, {.informative = true});
  EXPECT_LT(curves[1].errors.front(), curves[0].errors.front());
  // With the whole pool taken, the order cannot matter.
  EXPECT_EQ(curves[1].errors.back(), curves[0].errors.back());
}

TEST(learning_curve, class_with_one_sample) {
  const Dataset dataset{"data", {{"a", "x"}, {"b", "x"}, {"c", "y"}}};
  EXPECT_THAT(capture_error_message([&] { get_curve_labels(dataset); }),
              HasSubstr("class 'y' has one sample"));
}

TEST(rank_order, model_round_trip) {
  const TemporaryDirectory directory;
  for (const std::string name : {"rank-order", "rank-order-3d", "joints"}) {
    SCOPED_TRACE(name);
    const Dataset dataset =
        make_figure_dataset({"jump", "wave"}, name == "joints" ? &directory : nullptr);
    Workspace workspace(dataset);
    const Model trained = train(workspace, load_recipe(name), Indices{0, 1, 3, 4}, 1);
    const Model model = parse_model(serialize_model(trained), name);
    EXPECT_EQ(predict(model, dataset.samples[2]).scores,
              predict(trained, dataset.samples[2]).scores);
    EXPECT_EQ(predict(model, dataset.samples[0]).label, 0);
    EXPECT_EQ(predict(model, dataset.samples[4]).label, 1);
    const Sample other_input =
        make_figure_dataset({"jump"}, name == "joints" ? nullptr : &directory).samples[0];
    EXPECT_THAT(capture_error_message([&] { predict(model, other_input); }),
                HasSubstr(name == "joints" ? "expects pose input, got video"
                                           : "expects video input, got pose"));
  }
}

TEST(rank_order, generated_gaits) {
  Workspace workspace(generate_gaits(1).videos);
  EXPECT_GT(evaluate(workspace, load_recipe("rank-order"), {}).accuracy.mean(), 0.9);
}

TEST(rank_order, contradictory_keys) {
  const auto capture_error = [](const std::string& name, std::string_view key,
                                std::string_view value) {
    Recipe recipe = load_recipe(name);
    set_key(recipe, key, value);
    return capture_error_message([&] { validate(recipe); });
  };
  EXPECT_THAT(capture_error("rank-order", "layers", "1"),
              HasSubstr("only the spiking and ramp encoders"));
  EXPECT_THAT(capture_error("rank-order", "track", "false"), HasSubstr("needs track"));
  EXPECT_THAT(capture_error("rank-order", "point_frames", "0"),
              HasSubstr("needs ordering = counts"));
  EXPECT_THAT(capture_error("joints", "normalization", "sqrt-l2"), HasSubstr("may be negative"));
  EXPECT_EQ(capture_error("spatial", "encoder", "rank-order"), "(accepted)");
}

TEST(rank_order, figures_by_input_type) {
  const TemporaryDirectory directory;
  const Recipe recipe = load_recipe("rank-order");
  const RankOrderFigures video =
      reproduce_rank_order(make_figure_dataset({"jump", "wave"}), recipe, {.orders = 2});
  EXPECT_THAT(list_figure_numbers(video), ElementsAre(2, 7, 12, 13, 16, 17));
  EXPECT_THAT(format_rank_order_page(video), HasSubstr("Spikes on the actor"));

  Dataset joints = make_figure_dataset({"jump", "wave"}, &directory);
  joints.name = "<b>";
  const RankOrderFigures result = reproduce_rank_order(joints, recipe, {.orders = 2});
  EXPECT_THAT(list_figure_numbers(result), ElementsAre(2, 7, 16, 17));
  EXPECT_EQ(result.figures[0].curves[0].errors.back(), 0);
  EXPECT_THAT(format_rank_order_page(result), HasSubstr("joints of &#60;b&#62;"));
  EXPECT_THAT(format_rank_order_csv(result), HasSubstr("2,nearest neighbour,2,0.000000"));

  Dataset logos = generate_logos(20, 1);
  for (Sample& sample : logos.samples) sample.path += ".png";
  const RankOrderFigures stills = reproduce_rank_order(logos, recipe, {.orders = 10});
  EXPECT_THAT(list_figure_numbers(stills), ElementsAre(21));
  EXPECT_LT(stills.figures[0].curves[0].errors.back(), 0.3);
}

TEST(rank_order, real_joints) {
  SKIP_WITHOUT_REAL_DATA("joints");
  Workspace workspace(read_dataset(get_real_data_path("joints")));
  EXPECT_LT(compute_learning_curves(workspace, load_recipe("joints"), {}).curves[0].errors[2], 0.1);
}

TEST(rank_order, weizmann) {
  SKIP_WITHOUT_REAL_DATA("weizmann");
  SKIP_UNDER_SANITIZERS();
  Workspace workspace(read_dataset(get_real_data_path("weizmann")));
  EXPECT_GE(evaluate(workspace, load_recipe("rank-order"), {}).accuracy.mean(), 0.65);
  EXPECT_GE(evaluate(workspace, load_recipe("rank-order-3d"), {}).accuracy.mean(), 0.8);
}

}  // namespace
}  // namespace spikemotion
