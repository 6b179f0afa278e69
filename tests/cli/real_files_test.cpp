#include <nlohmann/json.hpp>

#include "spikemotion/dataset/figures.h"
#include "support/program.h"

namespace spikemotion {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;
using ::testing::StartsWith;

// A model of the default recipe's kind that tells left from right from jumping, so that a turned,
// flipped or squeezed image changes the label.
class real_files : public ProgramTest {
 protected:
  void SetUp() override {
    const Scene scene{.width = 96, .height = 72, .seconds = 1.6, .figure_height = 0.7};
    write_figures(directory / "clips", {{"swipe-left", "swipe-right", "jump"}, 5, 1, 1, scene});
    std::filesystem::rename(directory / "clips/swipe-left", directory / "clips/<b>&left");
    std::filesystem::rename(directory / "clips/<b>&left/figure05_swipe-left_1.avi",
                            directory / "new.avi");
    std::filesystem::remove(directory / "clips/manifest.csv");
    ASSERT_EQ(run("train clips -o m --set filters=16 --set epochs=10 --set patches=100 --set "
                  "view_size=48")
                  .status,
              0);
  }

  static std::string ffmpeg(const std::string& arguments) {
    return "ffmpeg -v error -nostdin -i new.avi " + arguments;
  }
};

TEST_F(real_files, label_independent_of_format) {
  std::filesystem::create_directory(directory / "frames");
  const std::string make =
      ffmpeg(
          "-vf scale=481:359 -c:v ffv1 odd.mkv "
          "-vf fps=120 -q:v 2 fast.avi "
          "-vf fps=15 -c:v libvpx -b:v 1M slow.webm "
          "-vf \"select='lt(n,20)+mod(n,2)'\" -vsync vfr -crf 10 variable.mp4 "
          "-vf scale=48:72,setsar=2 -crf 10 squeezed.mov "
          "-pix_fmt yuv420p10le -c:v ffv1 deep.mkv "
          "-pix_fmt yuvj420p -c:v mjpeg -q:v 2 full.avi "
          "-vf fps=50,tinterlace=interleave_top -flags +ildct -c:v mpeg2video -q:v 2 fields.mkv "
          "-vf transpose=2 -crf 10 phone.mp4 "
          "-vf pad=96:170:0:48 -crf 10 portrait.mp4 "
          "-frames:v 20 -crf 10 first.ts -vf trim=start_frame=20,scale=192:144 -crf 10 second.ts "
          "-pix_fmt gray moving.gif frames/%d.png && cat first.ts second.ts >resized.ts &&") +
      ffmpeg(
          "-i frames/1.png -f lavfi -i sine=d=2 -map 1 -map 2 -map 0 -c:v copy "
          "-disposition:v:0 attached_pic covered.mp4 &&");
  ASSERT_EQ(run("--version", make).status, 0);
  // Versions of ffmpeg differ in how they set a rotation tag, so its matrix is written here.
  std::string phone = read_output("phone.mp4");
  const size_t matrix = phone.find("tkhd") + 44;
  phone.replace(matrix, 20, std::string("\0\0\0\0\0\1\0\0\0\0\0\0\xff\xff\0\0\0\0\0\0", 20));
  directory.write("phone.mp4", phone);

  const ProcessResult result =
      run("predict m --json new.avi odd.mkv fast.avi slow.webm variable.mp4 squeezed.mov deep.mkv "
          "full.avi fields.mkv moving.gif frames phone.mp4 portrait.mp4 resized.ts covered.mp4");
  EXPECT_EQ(result.err, "");
  ASSERT_EQ(result.status, 0) << result.err;
  std::istringstream lines(result.out);
  int count = 0;
  for (std::string line; std::getline(lines, line); ++count) {
    EXPECT_EQ(json::parse(line)["label"], "<b>&left") << line;
  }
  EXPECT_EQ(count, 15);
}

TEST_F(real_files, degenerate_clips) {
  const std::string make =
      ffmpeg("-frames:v 1 one.avi -vf lutyuv=y=0 black.avi -vf scale=8:8 tiny.avi &&");
  EXPECT_EQ(run("predict m tiny.avi", make).status, 0);
  for (const std::string name : {"one.avi", "black.avi"}) {
    const json scores = json::parse(run("predict m --json " + name).out)["scores"];
    double total = 0;
    for (const double score : scores) total += score;
    EXPECT_NEAR(total, 1, 1e-9) << name;
    EXPECT_EQ(json::parse(run("predict m --json --timeline " + name).out)["label"], "no action");
  }
}

TEST_F(real_files, mixed_clip_sizes) {
  const std::string make = ffmpeg(
      "-frames:v 2 clips/jump/2.avi -frames:v 4 -vf scale=200:150 clips/jump/4.avi "
      "-frames:v 6 -vf pad=96:170 clips/jump/6.avi &&");
  const ProcessResult result = run("train clips -o mixed --set filters=8 --set epochs=2", make);
  EXPECT_THAT(result.out, HasSubstr("on 17 clips")) << result.err;
  EXPECT_EQ(run("predict mixed clips/jump/2.avi clips/jump/4.avi clips/jump/6.avi").status, 0);
}

TEST_F(real_files, timeline_from_pipe) {
  const ProcessResult piped = run("predict m - --vtt", ffmpeg("-f nut -c:v rawvideo - |"));
  EXPECT_THAT(piped.out,
              StartsWith("WEBVTT\n\n00:00:00.000 --> 00:00:01.600\n&lt;b&gt;&amp;left ("));
  EXPECT_THAT(run("predict m new.avi --timeline").out, HasSubstr("00:00:01.600\t<b>&left\t"));
}

}  // namespace
}  // namespace spikemotion
