#include "spikemotion/pose/reader.h"

#include "npy_encoder.h"
#include "support/support.h"

namespace spikemotion {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsNan;

std::string get_parse_error(std::string_view text) {
  return capture_error_message([&] { parse_pose(text, "a.csv"); });
}

TEST(pose_reader, deeplabcut_one_animal) {
  const PoseSequence pose = parse_pose(
      "scorer,net,net,net,net,net,net\nbodyparts,Snout,Snout,Snout,tail,tail,tail\n"
      "coords,x,y,likelihood,x,y,likelihood\n0,1,2,0.9,3,4,0.09\n1,,,1.0,7,8,0.1\n",
      "a.csv");
  EXPECT_THAT(pose.point_names, ElementsAre("Snout", "tail"));
  EXPECT_THAT(pose.times, ElementsAre(0, 1 / 30.0));
  EXPECT_THAT(pose.joints.values, ElementsAre(1, 2, IsNan(), IsNan(), IsNan(), IsNan(), 7, 8));
}

TEST(pose_reader, deeplabcut_several_animals) {
  const PoseSequence pose = parse_pose(
      "scorer,n,n,n,n,n,n,n,n,n,n\nindividuals,a,a,a,a,b,b,b,b,single,single\n"
      "bodyparts,p,p,q,q,p,p,q,q,corner,corner\ncoords,x,y,x,y,x,y,x,y,x,y\n"
      "0,1,2,3,4,5,6,7,8,9,9\n",
      "a.csv");
  EXPECT_THAT(pose.individual_names, ElementsAre("a", "b"));
  EXPECT_EQ(pose.joints.shape, (Shape{1, 2, 2, 2}));
  EXPECT_THAT(pose.joints.values, ElementsAre(1, 2, 5, 6, 3, 4, 7, 8));
}

TEST(pose_reader, sleap_omitted_frames) {
  const std::string header = "track,frame_idx,instance.score,head.x,head.y,head.score\n";
  const PoseSequence pose = parse_pose(header + "m,1,0.9,1,2,\nf,1,0.9,3,4,0.8\nf,3,0.9,5,6,0.8\n",
                                       "a.csv", {.input_rate = 10});
  EXPECT_THAT(pose.individual_names, ElementsAre("m", "f"));
  EXPECT_THAT(pose.times, ElementsAre(0, 0.1, 0.2, 0.3));
  EXPECT_THAT(pose.joints.frame(1), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(pose.joints.frame(2), ElementsAre(IsNan(), IsNan(), IsNan(), IsNan()));
  EXPECT_THAT(pose.joints.frame(3), ElementsAre(IsNan(), IsNan(), 5, 6));
  EXPECT_THAT(parse_pose(header + ",0,1,1,2,1\n,0,1,3,4,1\n", "a.csv").joints.values,
              ElementsAre(1, 2, 3, 4));
}

TEST(pose_reader, plain_3d_with_timestamps) {
  const PoseSequence pose =
      parse_pose("note,Hand Z,Hand Y,Hand X,Time (ms)\nab,3,2,1,500\n,6,5,4,520\n", "a.csv",
                 {.input_rate = 5});
  EXPECT_THAT(pose.joints.values, ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(pose.times, ElementsAre(0.5, 0.52));
  EXPECT_NEAR(pose.rate, 50, 1e-9);
}

TEST(pose_reader, frame_step) {
  const PoseSequence pose = parse_pose("frame,a_x,a_y\n30,1,1\n33,1,1\n39,1,1\n", "a.csv");
  EXPECT_THAT(pose.times, ElementsAre(1, 1.1, 1.2, 1.3));
  EXPECT_EQ(pose.rate, 10);
}

TEST(pose_reader, id_column) {
  EXPECT_EQ(parse_pose("id,a_x,a_y\n1,1,1\n2,5,5\n1,1,1\n2,5,5\n", "a.csv").joints.shape,
            (Shape{2, 1, 2, 2}));
  EXPECT_EQ(parse_pose("id,a_x,a_y\n1,1,1\n2,5,5\n3,1,1\n4,5,5\n", "a.csv").joints.shape,
            (Shape{4, 1, 1, 2}));
}

TEST(pose_reader, dialects_agree_on_long_tables) {
  std::string plain = "time,a_x,a_y\n";
  std::string spreadsheet = "\xEF\xBB\xBFSession 4\r\n\r\nTIME;A X;A Y\r\n";
  for (int t = 0; t < 300; ++t) {
    plain += std::format("{0}.5, +{0}.25,{1}\n", t, t % 7 == 0 ? "NaN" : "-1e1");
    spreadsheet += std::format("{0},5;\"{0},25\";{1}\r\n;;\r\n", t, t % 7 == 0 ? "#N/A" : "-10");
  }
  const PoseSequence pose = parse_pose(plain, "a.csv");
  EXPECT_THAT(pose.joints.frame(299), ElementsAre(299.25, -10));
  EXPECT_THAT(pose.joints.frame(294), ElementsAre(IsNan(), IsNan()));
  EXPECT_EQ(format_pose_csv(parse_pose(spreadsheet, "a.csv")), format_pose_csv(pose));
  EXPECT_THAT(get_parse_error(plain + "400,far,1\n"), HasSubstr("a.csv: line 302: column 2 (a_x)"));
}

TEST(pose_reader, csv_round_trip) {
  const std::string text =
      "time,track,a_x,a_y\n0.0000,m,1.0000,2.0000\n0.0000,f,nan,nan\n"
      "0.5000,m,3.0000,4.0000\n0.5000,f,5.0000,6.0000\n";
  EXPECT_EQ(format_pose_csv(parse_pose(text, "a.csv")), text);
}

TEST(pose_reader, invalid_tables) {
  EXPECT_THAT(get_parse_error("a_x,a_y\n"), HasSubstr("no row"));
  EXPECT_THAT(get_parse_error("a_x\n1\n"), HasSubstr("no header row"));
  EXPECT_THAT(get_parse_error("a_x,A X,a_y\n1,2,3\n"), HasSubstr("two columns"));
  EXPECT_THAT(get_parse_error("a_x,a_y\n1,5,2\n"), HasSubstr("at most 2 cells, got 3"));
  EXPECT_THAT(get_parse_error("a_x,a_y\n1e300,2\n"), HasSubstr("a plain number"));
  EXPECT_THAT(get_parse_error("time,a_x,a_y\n1,1,1\n1,2,2\n"), HasSubstr("need a track column"));
  EXPECT_THAT(get_parse_error("track,a_x,a_y\n1,1,1\nTotal,1,1\n"), HasSubstr("row of totals"));
  EXPECT_THAT(get_parse_error("frame,a_x,a_y\n0,1,1\n1,1,1\n99999999,1,1\n"),
              HasSubstr("got 100000000"));
}

TEST(pose_reader, npy_layouts) {
  const std::vector<double> values = {1, 2, 3, 4, 5, 6, 7, 8};
  EXPECT_THAT(parse_pose(encode_npy("'<f8'", "(2, 2, 2)", values), "a.npy").joints.values,
              ElementsAre(1, 2, 3, 4, 5, 6, 7, 8));
  EXPECT_THAT(parse_pose(encode_npy("'<f8'", "(2, 2, 2)", values, true), "a.npy").joints.values,
              ElementsAre(1, 5, 3, 7, 2, 6, 4, 8));
  EXPECT_THAT(parse_pose(encode_npy("'>i2'", "(1, 1, 2)", std::string("\xFF\xFE\1\2")), "a.npy")
                  .joints.values,
              ElementsAre(-2, 258));
  EXPECT_THAT(get_parse_error(encode_npy("'<f8'", "(1, 2, 4)", values)),
              HasSubstr("expected 2 to 3 coordinates a point, got 4"));
  EXPECT_THAT(get_parse_error(encode_npy("'<f8'", "(1, 1025, 2)", values)),
              HasSubstr("expected 1 to 1024 points, got 1025"));
  EXPECT_THAT(get_parse_error(encode_npy("'|O'", "(1, 1, 2)", values)), HasSubstr("dtype '|O'"));
}

TEST(pose_reader, truncated_files) {
  std::vector<std::string> warnings;
  const Monitor monitor{.on_warning = [&](const std::string& text) { warnings.push_back(text); }};
  const std::string array = encode_npy("'<f4'", "(4, 1, 2)", std::vector<float>{1, 2, 3, 4, 5});
  EXPECT_EQ(parse_pose(array, "a.npy", {}, monitor).times.size(), 2);
  EXPECT_EQ(parse_pose("a_x;a_y\n1;2\n3,5", "a.csv", {}, monitor).times.size(), 1);
  EXPECT_THAT(warnings, ElementsAre("a.npy: truncated; read 2 of 4 frames",
                                    "a.csv: truncated in its last line; read 1 frames"));
}

TEST(pose_reader, real_deeplabcut_file) {
  SKIP_WITHOUT_REAL_DATA("table-formats");
  const PoseSequence pose =
      read_pose(get_real_data_path("table-formats/deeplabcut-one-animal.csv"));
  EXPECT_EQ(pose.joints.shape, (Shape{300, 4, 1, 2}));
  EXPECT_FLOAT_EQ(pose.joints.at(1, 3, 0, 1), 183.68692F);
}

}  // namespace
}  // namespace spikemotion
