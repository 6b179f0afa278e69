#include "dataset/manifest.h"
#include "dataset_files.h"
#include "spikemotion/core/csv.h"
#include "spikemotion/core/random.h"
#include "spikemotion/dataset/figures.h"

namespace spikemotion {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

TEST(manifest, spreadsheet_variants) {
  for (const char* text : {
           "path,label,subject,split,start,end\nw/a é.avi,walk,ada,train,3,9\nb,run,bo,test,,\n",
           "\xef\xbb\xbfPATH;Label;Subject;Split;Start;End\r\nw\\a é.avi;walk;ada;Train;3,0;9,0\r\n"
           ";;;;;\r\nb;run;bo;TEST;;\r\n",
           "sep=;\nMy clips, final;01/02/2024\n\nend;notes;start;split;subject;label;path\n"
           "9.0;\"two\nlines\";3e+00;training;ada;walk;w/a é.avi\n;;;test;bo;run;b",
           "\tpath\tlabel\tsubject\tsplit\tstart\tend\r0\t./w/a é.avi\twalk\tada\ttrain\t3\t9\r"
           "1\tb\trun\tbo\ttest",
           " \"path\" , label ,subject,split,start,end,,\n\"w/a é.avi\" , \" walk\u00a0\", ada "
           ",train, "
           "3 ,9,,\n\n b,run,bo,test\n\n",
       }) {
    EXPECT_THAT(describe_samples(parse_manifest(text, "data/m.csv"), "data"),
                ElementsAre("w/a é.avi|walk|ada|train|3-9", "b|run|bo|test"))
        << text;
  }
}

TEST_F(dataset_files, unicode_forms) {
  create_files({"\u00e9.avi", "o\u0308.avi"});
  directory.write(
      "manifest.csv",
      "path,label,subject\ne\u0301.avi,saut\u00e9,Zoe\u0308\n\u00f6.avi,saute\u0301,Zo\u00eb\n");
  EXPECT_THAT(read(),
              ElementsAre("\u00e9.avi|saut\u00e9|Zoe\u0308", "o\u0308.avi|saut\u00e9|Zoe\u0308"));
}

TEST(manifest, empty_column) {
  EXPECT_THAT(describe_samples(parse_manifest("path,label,subject,split\na,x,,\n", "d/m.csv"), "d"),
              ElementsAre("a|x"));
}

TEST(manifest, invalid_rows) {
  const auto get_error = [](const char* text) {
    return capture_error_message([&] { parse_manifest(text, "m"); });
  };
  EXPECT_EQ(get_error("a.avi,x\npath,label\nz.avi,y\n"),
            "m:1: a clip is listed above the header row");
  EXPECT_EQ(get_error("path,label\n,x\n"), "m:2: the path is empty");
  EXPECT_EQ(get_error("path,label\n"), "m: no clips are listed under the header");
  EXPECT_THAT(get_error("path,label\na,sit,down\n"), HasSubstr("m:2: 3 cells under a header of 2"));
  EXPECT_THAT(get_error("name,kind\na,x\n"), HasSubstr("the columns \"path\" and \"label\""));
}

TEST(manifest, random_corruption) {
  const std::string clean = "path,label,split,start\n\"a,1\",x,train,2\nb,y,test,\nc,y,val,7\n";
  Random random(1);
  int refused = 0;
  for (int i = 0; i < 500; ++i) {
    std::string text = clean;
    for (int n = 0; n < 2; ++n)
      text[random.uniform_index(text.size())] = "\",;\n\r\\0\xc3 "[random.uniform_index(9)];
    refused += capture_error_message([&] { parse_manifest(text, "m"); }) != "(accepted)";
  }
  EXPECT_GT(refused, 250);
  EXPECT_LT(refused, 500);
}

TEST_F(dataset_files, all_manifest_errors) {
  create_files({"a.avi", "b.avi", "frames/1.png", "notes/a.txt"});
  directory.write("empty.avi", "");
  directory.write("text.avi", "no video");
  fs::create_symlink("a.avi", directory / "link.avi");
  const auto read_rows = [&](const std::string& rows) {
    directory.write("manifest.csv",
                    "path,label,subject,split,start,end\na.avi,walk,ada,train\n" + rows);
    return read_errors();
  };
  EXPECT_THAT(read_rows("gone.avi,walk,ada,train\nempty.avi,,ada,train\n./a.avi,walk,ada,tset\n"
                        "notes,run,ada,test\ntext.avi,run,ada,test\n"),
              ElementsAre("manifest.csv:3: gone.avi: No such file or directory",
                          "manifest.csv:4: the label is empty",
                          "manifest.csv:4: empty.avi: the file is empty",
                          "manifest.csv:5: the split \"tset\" is not train, validation or test",
                          "manifest.csv:5: ./a.avi: the same clip as manifest.csv:2",
                          "manifest.csv:6: notes: a directory with no frames",
                          HasSubstr("manifest.csv:7: text.avi: ")));
  EXPECT_THAT(
      read_rows("link.avi,run,,\nframes,Walk,ada,test\nb.avi,\"r\nun\",ada,test\n"
                "b.avi,run,ada,test,0,1.000\nb.avi,run,ada,test,9,3\n"),
      ElementsAre("manifest.csv:3: the subject is empty; fill it in every row or in none",
                  HasSubstr(":3: the split is empty"),
                  HasSubstr(":3: link.avi: labelled \"run\", but the same clip is \"walk\""),
                  HasSubstr(":4: the label \"Walk\" differs only in case"),
                  HasSubstr(":5: the label \"r\\x0aun\" has a line break"),
                  HasSubstr(":7: the start \"0\" is not a frame number"),
                  HasSubstr(":7: the end \"1.000\" is not a frame number"),
                  "manifest.csv:8: the end, 3, is before the start, 9"));
}

TEST_F(dataset_files, manifest_precedence) {
  create_files({"walk/a.avi", "walk/b.avi"});
  directory.write("Manifest.CSV", "path,label,subjects\nwalk/b.avi,stroll,ada\n");
  EXPECT_THAT(read(), ElementsAre("walk/b.avi|stroll"));
  EXPECT_THAT(warnings,
              ElementsAre(HasSubstr("columns not used: subjects"), HasSubstr("does not list")));
}

TEST_F(dataset_files, manifest_size_limit) {
  fs::resize_file(directory.write("manifest.csv", "path,label\n"), kMaxCsvBytes + 1);
  EXPECT_THAT(read_errors(), ElementsAre(HasSubstr("larger than the limit")));
}

TEST_F(dataset_files, class_directories) {
  create_files({"walk/b.MP4", "walk/a: é.avi", "walk/ada/day 1/c.mov", "walk/take/1.png",
                "walk/._b.MP4", "walk/Thumbs.db", ".DS_Store", "__MACOSX/walk/b.mp4",
                ".git/x/a.avi", "pose/1.JPG"});
  EXPECT_THAT(read(),
              ElementsAre("pose/1.JPG|pose", "walk/a: é.avi|walk", "walk/ada/day 1/c.mov|walk",
                          "walk/b.MP4|walk", "walk/take|walk"));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(dataset_files, unused_files) {
  create_files({"walk/a.avi", "walk/a/1.png", "walk/cover.jpg", "walk/b.xyz", "walk/c/1.png",
                "walk/c/masks/1.bmp", "stray.mp4", "notes/scores.csv"});
  EXPECT_THAT(read(), ElementsAre("walk/a.avi|walk", "walk/c|walk"));
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("walk/a/1.png"), HasSubstr("walk/cover.jpg"),
                                          HasSubstr("walk/b.xyz"), HasSubstr("masks/1.bmp"),
                                          HasSubstr("stray.mp4"), HasSubstr("notes/scores.csv"),
                                          Not(HasSubstr("a.avi")))));
}

TEST_F(dataset_files, split_directories) {
  create_files({"Train/walk/a.avi", "TEST/walk/b.avi", "val/run/c.avi", "extra/walk/d.avi"});
  EXPECT_THAT(read(), ElementsAre("TEST/walk/b.avi|walk|test", "Train/walk/a.avi|walk|train",
                                  "val/run/c.avi|run|validation"));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("extra/")));
}

TEST_F(dataset_files, class_named_train) {
  create_files({"bus/a.avi", "train/b.avi"});
  EXPECT_THAT(read(), ElementsAre("bus/a.avi|bus", "train/b.avi|train"));
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("read as a class")));
}

TEST_F(dataset_files, classes_beside_test_directory) {
  create_files({"walk/a.avi", "test/walk/b.avi"});
  EXPECT_THAT(read_errors(), ElementsAre(HasSubstr("move it under train/")));
}

TEST_F(dataset_files, pose_and_event_files) {
  create_files({"walk/1.csv", "run/1.CSV"});
  EXPECT_THAT(read(), ElementsAre("run/1.CSV|run", "walk/1.csv|walk"));
  create_files({"events/walk/1.aedat4", "events/run/1.dat"});
  EXPECT_THAT(read("events"), ElementsAre("events/run/1.dat|run", "events/walk/1.aedat4|walk"));
}

TEST_F(dataset_files, mixed_input_types) {
  FigureSet set{{"walk"}, 1, 0, 1, {.width = 32, .height = 32, .seconds = 0.2}};
  set.input_type = InputType::kPose;
  write_figures(directory.path(), set);
  create_files({"run/a.avi"});
  directory.write("manifest.csv", "path,label\nrun/a.avi,run\nwalk/figure01_walk_1.csv,walk\n");
  const auto is_mixed =
      ElementsAre(AllOf(HasSubstr("mixed input types"), HasSubstr("1 of video (such as run/a.avi)"),
                        HasSubstr("1 of pose")));
  EXPECT_THAT(read_errors(), is_mixed);
  fs::remove(directory / "manifest.csv");
  EXPECT_THAT(read_errors(), is_mixed);
  // Tracks that were derived from a video are not samples.
  create_files({"walk/figure01.avi"});
  EXPECT_THAT(read(), ElementsAre("run/a.avi|run", "walk/figure01.avi|walk"));
}

TEST_F(dataset_files, repeated_errors_are_counted) {
  std::string text = "path,label\n";
  for (int i = 0; i < 500; ++i) text += std::format("{}.avi,walk\n", i);
  directory.write("manifest.csv", text + ",walk\n");
  EXPECT_THAT(read_errors(),
              ElementsAre(HasSubstr(":2: 0.avi: No such file"), HasSubstr(":3:"), HasSubstr(":4:"),
                          HasSubstr("497 more"), HasSubstr(":502: the path is empty")));
}

TEST_F(dataset_files, ucf101_lists) {
  create_files({"UCF-101/Dive/a b.avi", "UCF-101/Run/c.avi", "UCF-101/Run/d.avi"});
  directory.write("lists/trainlist01.txt", "Dive/a b.avi 1\r\nRun/c.avi 2\r\n");
  directory.write("lists/testlist01.txt", "Run/d.avi\r\n");
  EXPECT_THAT(read("lists/trainlist01.txt"),
              ElementsAre("UCF-101/Dive/a b.avi|Dive|train", "UCF-101/Run/c.avi|Run|train",
                          "UCF-101/Run/d.avi|Run|test"));
  EXPECT_THAT(read("lists/testlist01.txt"), ElementsAre("UCF-101/Run/d.avi|Run"));
}

TEST_F(dataset_files, list_labels) {
  create_files({"videos/a.mp4", "videos/b.mp4", "rawframes/a/1.png", "rawframes/b/1.png"});
  directory.write("classInd.txt", "1 sit down\n2 run\n");
  const auto read_list = [&](const char* text) { return read(directory.write("list.txt", text)); };
  EXPECT_THAT(read_list("a.mp4 1\nb.mp4 2\n"),
              ElementsAre("videos/a.mp4|sit down", "videos/b.mp4|run"));
  // Indices from 0 do not refer to classInd.txt.
  EXPECT_THAT(read_list("a 150 0\nb 99 1\n"), ElementsAre("rawframes/a|0", "rawframes/b|1"));
  EXPECT_THAT(read_list("path label\na.mp4 get up\n"), ElementsAre("videos/a.mp4|get up"));
  EXPECT_THAT(read_errors(directory.write("list.txt", "a.mp4 1\nb.mp4 1 2\n")),
              ElementsAre(HasSubstr("list.txt:2: expected a path and one label")));
}

TEST_F(dataset_files, hmdb51_lists) {
  create_files({"hmdb/run/a.avi", "hmdb/run/b.avi", "hmdb/sit/c.avi"});
  directory.write("lists/run_test_split1.txt", "a.avi 1 \nb.avi 0 \n");
  directory.write("lists/sit_test_split1.txt", "c.avi 2 \n");
  directory.write("lists/sit_test_split2.txt", "c.avi 1 \n");
  EXPECT_THAT(read("lists/run_test_split1.txt"),
              ElementsAre("hmdb/run/a.avi|run|train", "hmdb/sit/c.avi|sit|test"));
}

TEST(load_recording, excerpts_in_memory) {
  const Figure figure = render_figure("walk", 1, 1, {.width = 32, .height = 32}, 1);
  const Sample video{.recording = std::make_shared<const Recording>(figure.clip),
                     .times = {1, 1.2}};
  const Volume<uint8_t> pixels = std::get<Clip>(load_recording(video)).pixels;
  ASSERT_EQ(pixels.shape.frames, 5);
  EXPECT_TRUE(std::ranges::equal(pixels.frame(0), figure.clip.pixels.frame(25)));
  const Sample pose{.range = {3, 6},
                    .recording = std::make_shared<const Recording>(
                        make_pose_sequence(figure.joints, 25, "pose"))};
  EXPECT_EQ(get_input_type(pose), InputType::kPose);
  const Volume<float> joints = std::get<PoseSequence>(load_recording(pose)).joints;
  ASSERT_EQ(joints.shape.frames, 4);
  EXPECT_TRUE(std::ranges::equal(joints.frame(0), figure.joints.frame(2)));
}

TEST(real_datasets, input_types) {
  for (const auto& [name, type, count] :
       {std::tuple("msr-skeleton", InputType::kPose, 566),
        std::tuple("jhmdb-pose/split1.csv", InputType::kPose, 609),
        std::tuple("ncars-2000", InputType::kEvents, 2003),
        std::tuple("nmnist", InputType::kEvents, 1100)}) {
    SKIP_WITHOUT_REAL_DATA(name);
    const Dataset dataset = read_dataset(get_real_data_path(name));
    EXPECT_EQ(get_input_type(dataset), type) << name;
    EXPECT_EQ(dataset.samples.size(), count) << name;
  }
}

TEST_F(dataset_files, all_directory_errors) {
  create_files({"caf\xe9/a.avi"});
  directory.write("walk/empty.avi", "");
  fs::create_symlink("gone.avi", directory / "walk/broken.avi");
  fs::create_directory_symlink(".", directory / "walk/loop");
  EXPECT_THAT(read_errors(), ElementsAre("walk/loop: the same directory as walk",
                                         "caf\\xe9/a.avi: the label \"caf\\xe9\" is not UTF-8",
                                         "walk/broken.avi: No such file or directory",
                                         "walk/empty.avi: the file is empty"));
}

TEST_F(dataset_files, not_a_dataset) {
  create_files({"a.avi"});
  EXPECT_THAT(read_errors(), ElementsAre(HasSubstr("no clips in class directories")));
  EXPECT_THAT(capture_error_message([&] { read_dataset(directory / "a.avi"); }),
              HasSubstr("got one clip"));
  EXPECT_THAT(capture_error_message([&] { read_dataset(directory / "none"); }),
              HasSubstr("No such file"));
}

}  // namespace
}  // namespace spikemotion
