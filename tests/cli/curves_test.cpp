#include "spikemotion/dataset/figures.h"
#include "support/program.h"

namespace spikemotion {
namespace {

using ::testing::HasSubstr;
using curves_command = ProgramTest;

TEST_F(curves_command, learning_curve) {
  const ProcessResult curve =
      run("evaluate manifest.csv --recipe toy.toml --protocol learning-curve --orders 1 "
          "--informative --json --report c.html");
  EXPECT_THAT(curve.out, HasSubstr(R"("name":"informative first")")) << curve.err;
  EXPECT_THAT(read_output("c.html"), HasSubstr("<svg"));
  EXPECT_EQ(run("evaluate manifest.csv --informative").status, 2);
}

TEST_F(curves_command, two_image_directories) {
  for (const std::string name : {"a/1", "a/2", "b/1", "b/2"}) {
    std::string pixels(64, '0');
    pixels[name[0] == 'a' ? 9 : 54] = 'z';
    directory.write(name + ".pgm", "P5\n8 8\n255\n" + pixels);
  }
  const ProcessResult stills = run("reproduce rank-order a b --csv s.csv");
  EXPECT_THAT(stills.out, HasSubstr("Figure 21")) << stills.err;
  EXPECT_THAT(read_output("s.csv"), HasSubstr("21,nearest neighbour,1,0.000000"));
  EXPECT_THAT(run("reproduce rank-order a missing").err, HasSubstr("missing: cannot read"));
}

TEST_F(curves_command, inspect_masks_and_spikes) {
  write_video(directory / "walk.avi", render_figure("walk", 1, 1, {.seconds = 1}, 1).clip);
  ASSERT_EQ(run("train manifest.csv --recipe rank-order -o m").status, 0);
  ASSERT_EQ(run("inspect m walk.avi --report i.html").status, 0);
  EXPECT_THAT(read_output("i.html"), HasSubstr("Masks"));
  EXPECT_THAT(read_output("i.html"), HasSubstr("Spikes on the actor"));
}

}  // namespace
}  // namespace spikemotion
