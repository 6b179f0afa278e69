#include "spikemotion/experiment/two_stream.h"

#include "spikemotion/report/experiments.h"
#include "support/support.h"
#include "support/toy_recipe.h"

namespace spikemotion {
namespace {

using ::testing::HasSubstr;

// So few features that some labels are wrong.
Recipe shrink_recipe(Recipe recipe) {
  recipe.video = {.frames = 3};
  for (const auto& [key, value] : {std::pair("pool", "[1, 2, 2]"),
                                   {"filters", "4"},
                                   {"epochs", "5"},
                                   {"patch_choice", "activity"},
                                   {"threshold_mean", "1"}}) {
    set_key(recipe, key, value);
  }
  return recipe;
}

TEST(two_stream, target_time_by_dataset) {
  const auto get_target_time = [](const std::string& name, std::optional<KnownDataset> dataset) {
    return load_recipe(name, dataset).streams.back().layers.back().stdp.target_time;
  };
  EXPECT_EQ(get_target_time("two-stream-3d", KnownDataset::kWeizmann), 0.75);
  EXPECT_EQ(get_target_time("spatial", KnownDataset::kWeizmann), 0.75);
  EXPECT_EQ(get_target_time("subtraction-3d", KnownDataset::kKth), 0.65);
  const TemporaryDirectory directory;
  const std::string own = directory.write("spatial", recipe_text("spatial"));
  for (const std::string& name : {own, std::string("default")}) {
    EXPECT_EQ(format_recipe(load_recipe(name, KnownDataset::kWeizmann)),
              format_recipe(load_recipe(name)));
  }
}

TEST(two_stream, rows_match_own_recipes) {
  const KnownDataset weizmann = KnownDataset::kWeizmann;
  const EvaluationOptions options{.runs = 2, .only_fold = 1};
  Workspace workspace(make_toy_dataset(3));
  const TwoStreamTables tables = reproduce_two_stream(
      workspace, shrink_recipe(make_two_stream_recipe(weizmann)), weizmann, options);
  ASSERT_EQ(tables.rows.size(), 16U);
  const auto expect_row = [&](size_t row, const std::string& name, const std::string& cutoff) {
    Recipe recipe = shrink_recipe(load_recipe(name, weizmann));
    set_key(recipe, "cutoff", cutoff);
    // shrink_recipe() sets threshold_mean, so table 8 must keep that.
    if (cutoff != "0") {
      for (const auto& [key, value] : {std::pair("center_sigma", "0.1"),
                                       {"target_time", "0.65"},
                                       {"stdp_tau", "1"},
                                       {"threshold_deviation", "0.1"}}) {
        set_key(recipe, key, value);
      }
    }
    const Evaluation alone = evaluate(workspace, recipe, options);
    EXPECT_EQ(tables.rows[row].cells[0].accuracy.runs, alone.streams[0].accuracy.runs);
    EXPECT_EQ(tables.rows[row].cells[1].accuracy.runs, alone.streams[1].accuracy.runs);
    EXPECT_EQ(tables.rows[row].cells[2].accuracy.runs, alone.accuracy.runs);
  };
  expect_row(0, "two-stream-early-fusion", "0");
  expect_row(5, "subtraction-3d", "0");
  expect_row(8, "two-stream-frame-subtraction", "10");
  expect_row(15, "two-stream-3d", "20");
  const std::string csv = format_two_stream_csv(tables);
  for (const char* line : {"\n7,0,frame-subtraction\\+3d,[0-9.,]*,60.31,0.52,\n",
                           "\n8a,10,motion-grid,[0-9.,]*,72.17,0.40,",
                           "\n8b,20,spatial\\+3d,[0-9.,]*,48.66,0.64,\n"}) {
    EXPECT_THAT(csv, ::testing::ContainsRegex(line));
  }
}

TEST(two_stream, table_8_keeps_overrides) {
  Recipe recipe = shrink_recipe(make_two_stream_recipe({}));
  set_key(recipe, "streams.3d.stdp_tau", "0.3");
  Workspace workspace(make_toy_dataset(2));
  Recipe table_8;
  const TwoStreamTables tables =
      reproduce_two_stream(workspace, recipe, {}, {.only_fold = 1}, [&](Recipe& variant) {
        table_8 = variant;
        set_key(variant, "streams.spatial.threshold_mean", "1000");
      });
  ASSERT_EQ(table_8.streams.size(), 6U);
  for (const StreamSettings& stream : table_8.streams) {
    EXPECT_EQ(stream.encoder.on_off.center_sigma, 0.1);
    EXPECT_EQ(stream.layers[0].threshold_mean, 1);
    EXPECT_EQ(stream.layers[0].stdp.tau, stream.name == "3d" ? 0.3 : 1);
  }
  EXPECT_EQ(tables.rows.front().cells[0].failure, "");
  EXPECT_THAT(tables.rows.back().cells[0].failure, HasSubstr("threshold_mean (1000)"));
  EXPECT_THAT(tables.table_8_note, HasSubstr("TwoStream_LOO.cpp"));
}

TEST(two_stream, silent_stream) {
  Dataset faint = make_toy_dataset(2);
  for (Sample& sample : faint.samples) {
    Clip clip = *sample.clip;
    for (uint8_t& pixel : clip.pixels.values) pixel /= 6;
    sample.clip = std::make_shared<const Clip>(clip);
  }
  Workspace workspace(faint);
  const TwoStreamTables tables = reproduce_two_stream(
      workspace, shrink_recipe(make_two_stream_recipe({})), KnownDataset::kKth, {.only_fold = 1});
  const TwoStreamRow& flow = tables.rows[12];
  EXPECT_THAT(flow.cells[0].failure, HasSubstr("stream spatial"));
  EXPECT_EQ(flow.cells[1].accuracy.runs.size(), 1U);
  EXPECT_EQ(flow.cells[2].failure, flow.cells[0].failure);
  EXPECT_FALSE(flow.cells[1].paper) << "table 8 is of Weizmann alone";
  EXPECT_THAT(format_two_stream_text(tables),
              ::testing::AllOf(HasSubstr("never fires"), HasSubstr("54.01")));
  EXPECT_THAT(format_two_stream_json(tables), HasSubstr(R"("accuracy":null)"));
}

}  // namespace
}  // namespace spikemotion
