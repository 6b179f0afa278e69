#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/program.h"

namespace spikemotion {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class commands : public ProgramTest {
 protected:
  void train() const { ASSERT_EQ(run("train manifest.csv --recipe toy.toml -o m").status, 0); }

  void expect_error(const std::string& arguments, const std::string& cause) const {
    const ProcessResult result = run(arguments);
    EXPECT_EQ(result.status, 1) << arguments;
    EXPECT_THAT(result.err, HasSubstr(cause));
    EXPECT_EQ(std::ranges::count(result.err, '\n'), 1) << result.err;
    EXPECT_EQ(result.out, "");
  }
};

TEST_F(commands, predict_matches_evaluate) {
  // So few features that some labels are wrong, and must be wrong in the same way.
  const std::string weak = " manifest.csv --recipe toy.toml --set pool=[1,1,1] --set filters=2";
  const ProcessResult evaluated = run("evaluate --json --threads 1" + weak);
  EXPECT_EQ(evaluated.out, run("evaluate --json --threads 2" + weak).out);
  const json evaluation = json::parse(evaluated.out);
  EXPECT_EQ(evaluation["protocol"], "split");
  ASSERT_EQ(evaluation["samples"], 3);
  ASSERT_EQ(run("train -o m" + weak).status, 0);
  for (const json& expected : evaluation["predictions"]) {
    const json actual = json::parse(run("predict m --json " + expected["path"].dump()).out);
    EXPECT_EQ(actual["label"], expected["label"]);
    EXPECT_EQ(actual["scores"].size(), 3U);
  }
}

TEST_F(commands, predict_continues_after_bad_file) {
  train();
  const ProcessResult result = run("predict m right3.avi gone.avi down3.avi");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, StartsWith("right3.avi\tright\t"));
  EXPECT_THAT(result.out, HasSubstr("\ndown3.avi\tdown\t"));
  EXPECT_THAT(result.err, HasSubstr("gone.avi"));
}

TEST_F(commands, one_line_errors) {
  train();
  directory.write("empty.avi", "");
  directory.write("notes.avi", "These are notes, not video.");
  directory.write("broken.toml", "[video]\nframez = 1");
  directory.write("cut", read_output("m").substr(0, 9000));
  expect_error("predict m empty.avi", "empty.avi: ");
  expect_error("predict m notes.avi", "notes.avi: ");
  expect_error("predict cut right0.avi", "cut: not a usable model: it is cut off");
  expect_error("predict right0.avi m", "right0.avi: not a usable model");
  expect_error("evaluate gone.csv", "gone.csv: ");
  expect_error("evaluate manifest.csv --recipe broken.toml", "broken.toml: line 2: unknown key");
  expect_error("train manifest.csv -o manifest.csv", "an input");
  expect_error("train manifest.csv -o no/directory", "no/directory: cannot write");
  expect_error("recipe spatial > /dev/full", "No space left");
  expect_error("--help > /dev/full", "No space left");
}

TEST_F(commands, restart_after_full_disk) {
  // In blocks of 512 bytes or more: space for the manifest, but not for a clip.
  for (int attempt = 0; attempt < 2; ++attempt) {
    EXPECT_THAT(run("demo --out demo", "ulimit -f 64;").err, HasSubstr(".avi: cannot write"));
  }
  const std::string sweep = "sweep manifest.csv --recipe toy.toml --vary c=1 --results r.csv";
  EXPECT_EQ(run(sweep, "prlimit --fsize=20").status, 1);
  EXPECT_EQ(run(sweep).status, 0);
}

TEST_F(commands, no_data_loss) {
  directory.write("clips/mine/a.avi", "mine");
  directory.write("held-out.csv", "path,label,split\nright0.avi,a,test\ndown0.avi,b,test\n");
  expect_error("demo --out .", "clips: not from a demo");
  expect_error("train held-out.csv -o m", "no training clips");
  expect_error("train manifest.csv -o clips/mine/a.avi", "a video or an image");
  EXPECT_EQ(run("evaluate manifest.csv --recipe toy.toml --report r.html >/dev/full").status, 1);
  EXPECT_THAT(read_output("r.html"), HasSubstr("</html>"));
  directory.write("new.avi", "unlisted");
  directory.write("caf\xe9.toml", "[[streams]]\nname = 'a'\npool = 2");
  EXPECT_THAT(run("train . --recipe caf*.toml -o m").err, HasSubstr("such as ./new.avi"));
  EXPECT_EQ(run("predict m right3.avi").status, 0);
}

TEST_F(commands, usage_errors) {
  for (const char* arguments : {"", "dance", "train manifest.csv", "evaluate . --runs 0",
                                "evaluate . --set filters", "evaluate . --seed -1"}) {
    EXPECT_EQ(run(arguments).status, 2) << arguments;
  }
  EXPECT_THAT(run("trian .").err, HasSubstr("the nearest is 'train'"));
  EXPECT_THAT(run("train --help").out, HasSubstr("Example"));
}

TEST_F(commands, failed_training_keeps_model) {
  train();
  const std::string before = read_output("m");
  const auto entries = std::distance(std::filesystem::directory_iterator(directory.path()), {});
  const std::string again = "train manifest.csv --recipe toy.toml --seed 2 -o m";
  EXPECT_THAT(run(again, "ulimit -f 4;").err, HasSubstr("m: cannot write"));
  directory.write("right0.avi", "broken");
  directory.write("down1.avi", "broken");
  const ProcessResult result = run(again);
  EXPECT_THAT(result.err, ::testing::AllOf(HasSubstr("right0.avi"), HasSubstr("down1.avi")));
  EXPECT_TRUE(read_output("m") == before);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(directory.path()), {}), entries);
}

TEST_F(commands, features_row_count) {
  train();
  ASSERT_EQ(run("features m manifest.csv -o f.csv").status, 0);
  ASSERT_EQ(run("features m manifest.csv -o f.npy").status, 0);
  const std::string csv = read_output("f.csv");
  const size_t features = 2 * (2 * 6 * 6 * 8);
  EXPECT_THAT(csv, StartsWith("path,label,subject,spatial.0,"));
  EXPECT_EQ(std::ranges::count(csv, ','), 13 * (features + 2));
  EXPECT_THAT(read_output("f.npy"), HasSubstr("'shape': (12, 1152)"));
  EXPECT_EQ(read_output("f.npy").size(), 128 + 12 * features * sizeof(float));
}

TEST_F(commands, inspect_writes_images) {
  train();
  ASSERT_EQ(run("inspect m right0.avi --images out").status, 0);
  for (const char* kind : {"filters", "spikes", "maps", "raster"}) {
    EXPECT_THAT(read_output(std::format("out/spatial-layer-1-{}.png", kind)),
                StartsWith("\x89PNG"));
  }
  const json layer =
      json::parse(run("inspect m right0.avi --json").out)["streams"]["spatial"]["layers"][0];
  // Eight filters, each with 5 x 5 x 2 weights and a threshold.
  EXPECT_EQ(layer["footprint_bytes"], 8 * 51 * 4);
}

TEST_F(commands, recipe_round_trip) {
  EXPECT_THAT(run("recipe").out, HasSubstr("two-stream-motion-grid"));
  directory.write("mine.toml", run("recipe toy.toml --set layer.filters=5").out);
  const json evaluation = json::parse(run("evaluate manifest.csv --recipe mine.toml --json").out);
  EXPECT_THAT(evaluation["recipe_toml"].get<std::string>(), HasSubstr("filters = 5"));
}

TEST_F(commands, demo_accuracy) {
  SKIP_UNDER_SANITIZERS();
  const json evaluation = json::parse(run("demo --out d --json").out);
  EXPECT_GE(evaluation["accuracy"], 0.85);
  const json first = evaluation["predictions"][0];
  EXPECT_EQ(
      json::parse(run("predict d/model.safetensors --json " + first["path"].dump()).out)["label"],
      first["label"]);
}

}  // namespace
}  // namespace spikemotion
