#include <nlohmann/json.hpp>

#include "support/program.h"

namespace spikemotion {
namespace {

using ::testing::HasSubstr;

class timeline_command : public ProgramTest {
 protected:
  // In the left half of each recording, a square moves right from 2 s to 4 s and otherwise down.
  void SetUp() override {
    std::string table = "path,label,start_time,end_time,split\n";
    for (int subject = 0; subject < 4; ++subject) {
      Clip clip{Volume<uint8_t>({48, 32, 64, 1}), 8};
      for (int t = 0; t < 48; ++t) {
        const bool is_annotated = t / 16 == 1;
        const Clip part = make_moving_square(is_annotated ? 2 : 0, is_annotated ? 0 : 2, subject);
        for (int y = 0; y < 32; ++y) {
          std::copy_n(&part.pixels.at(t % 8, y, 0), 32, &clip.pixels.at(t, y, 0));
        }
      }
      write_video(directory / std::format("{}.avi", subject), clip);
      table += std::format("{}.avi,=right,2,4,{}\n", subject, subject < 3 ? "train" : "test");
    }
    directory.write("bouts.csv", table);
    directory.write("toy.toml", format_recipe(make_toy_recipe()));
  }
};

TEST_F(timeline_command, annotations_to_summary) {
  const std::string crop = " --crop 0,0,32,32";
  EXPECT_THAT(run("train bouts.csv --recipe toy.toml -o m" + crop).out, HasSubstr("segment F1"));
  const auto scored =
      nlohmann::json::parse(run("evaluate bouts.csv --timeline --model m --json" + crop).out);
  EXPECT_GT(scored["frame_accuracy"], 0.9);
  EXPECT_EQ(scored["bouts"]["=right"]["expected"], 1);
  EXPECT_EQ(scored["bouts"]["=right"]["predicted"], 1);
  const auto trained = nlohmann::json::parse(
      run("evaluate bouts.csv --timeline --recipe toy.toml --json" + crop).out);
  EXPECT_EQ(trained["macro_f1"], scored["macro_f1"]);

  ASSERT_EQ(run("predict m 3.avi --timeline --summary s.csv --report r.html" + crop).status, 0);
  EXPECT_THAT(read_output("s.csv"), HasSubstr("3.avi,\"'=right\",1,2.000,2.000,2.000\n"));
  EXPECT_THAT(read_output("r.html"), HasSubstr("<img alt=\"=right\""));
  EXPECT_THAT(run("predict m - --live <3.avi" + crop).out, HasSubstr(R"("label":"=right")"));
  EXPECT_EQ(run("predict m 3.avi --timeline --summary m").status, 1);
}

TEST_F(timeline_command, usage_errors) {
  for (const char* arguments :
       {"evaluate bouts.csv --model m", "evaluate bouts.csv --timeline --model m --runs 2",
        "predict m 0.avi --live --vtt", "predict m 0.avi --crop 1,2,3",
        "predict m 0.avi --crop 0,0,0,5", "predict m 0.avi --input-rate 0"}) {
    EXPECT_EQ(run(arguments).status, 2) << arguments;
  }
}

}  // namespace
}  // namespace spikemotion
