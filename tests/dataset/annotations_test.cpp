#include <map>
#include <set>

#include "dataset/manifest.h"
#include "dataset_files.h"
#include "spikemotion/core/random.h"
#include "spikemotion/video/writer.h"

namespace spikemotion {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::vector<std::string> parse_annotations(std::string_view text) {
  return describe_samples(parse_manifest(text, "d/a.txt"), "d");
}

std::string get_table_error(std::string_view text) {
  return capture_error_message([&] { parse_annotations(text); });
}

class annotation_files : public dataset_files {
 protected:
  void write_blank_video(const char* name, int seconds) {
    write_video(directory / name, {Volume<uint8_t>({5 * seconds, 16, 16, 1}), 5});
  }
};

TEST(annotations, headers_and_time_formats) {
  for (const char* text : {
           "path,label,start_time,end_time\na,x,1.5,62\na,y,3600,3601.25\n",
           "File;Class;time_start;time_end\na;x;1,5;62\na;y;3600;3601,25\n",
           "Media file name,Behavior,Start (s),Stop "
           "(s)\na,x,0:00:01.500,1:02\na,y,1:00:00,01:00:01.25",
           "video\taction\tonset_ms\toffset_ms\na\tx\t1500\t62000\na\ty\t3600000\t3601250\n",
           "label,Start\uff08s\uff09,duration\nx,1.5,60.5\ny,3600,1.25\n",
           // ELAN: with and without participants and durations, then with a column for each tier.
           "t\t7\t00:00:01.500\t1.5\t00:01:02.000\t62.0\t00:01:00.500\t60.5\tx\n"
           "t\t7\t01:00:00.000\t3600.0\t01:00:01.250\t3601.25\t00:00:01.250\t1.25\ty\n",
           "x\t1500\t62000\t\nt\t3600000\t3601250\ty [a12]\n",
           "Begin Time - ss.msec\tEnd Time - ss.msec\tDuration - ss.msec\tlabel\tarm\n"
           "1.5\t62.0\t60.5\tx\t\n3600.0\t3601.25\t1.25\t\ty\n",
       }) {
    EXPECT_THAT(parse_annotations(text), ElementsAre("a|x|1.5-62s", "a|y|3600-3601.25s")) << text;
    EXPECT_TRUE(parse_manifest(text, "a.txt").is_annotated);
  }
}

TEST(annotations, invalid_times) {
  for (const char* times : {"1,", "1,0:75", "1,0:00:01:12", "NA,2", "\"1,200\",1300.5"}) {
    EXPECT_THAT(
        get_table_error(std::format("path,label,start_time,end_time\na,x,{}\nb,x,1,2", times)),
        AllOf(HasSubstr("a.txt:2: "), HasSubstr("_time: expected")))
        << times;
  }
  EXPECT_THAT(get_table_error("path,label,start_time,end_time\na,x,5,3"),
              HasSubstr("got 5 s and 3 s"));
  EXPECT_THAT(get_table_error("path,label,start_time\na,x,5"), HasSubstr("only a start time"));
  EXPECT_THAT(get_table_error("path,label,start,end\na,x,1.5,3"), HasSubstr("start_time"));
}

TEST_F(annotation_files, point_events_and_shared_time) {
  const Dataset dataset = parse_manifest(
      "path,label,start_time,end_time\na,x,0,10\na,y,4,6\na,x,8,12\na,y,11,15\na,z,20,20\nb,y,0,5",
      "d/m.csv", SampleList::Files::kTrust, monitor);
  EXPECT_THAT(describe_samples(dataset, "d"),
              ElementsAre("a|x|0-4s", "a|x|6-11s", "a|y|12-15s", "b|y|0-5s"));
  EXPECT_THAT(describe_samples({.samples = dataset.ambiguous_intervals}, "d"),
              ElementsAre("a||4-6s", "a||11-12s"));
  EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("1 point events"), HasSubstr("3 s that two"))));
}

TEST(annotations, matches_per_second_labels) {
  Random random(1);
  for (int trial = 0; trial < 50; ++trial) {
    std::string text = "path,label,start_time,end_time\na,x,40,41\n";
    std::map<int, std::set<char>> labels{{40, {'x'}}};
    for (int row = 0; row < 6; ++row) {
      const char label = "xyz"[random.uniform_index(3)];
      const auto start = static_cast<int>(random.uniform_index(30));
      const auto end = start + static_cast<int>(random.uniform_index(8));
      text += std::format("a,{},{},{}\n", label, start, end);
      for (int t = start; t < end; ++t) labels[t].insert(label);
    }
    std::multimap<int, std::string> expected;
    for (const auto& [t, set] : labels)
      expected.emplace(t, set.size() > 1 ? "" : std::string{*set.begin()});
    const Dataset dataset = parse_manifest(text, "m");
    std::multimap<int, std::string> actual;
    for (const auto* samples : {&dataset.samples, &dataset.ambiguous_intervals}) {
      for (const Sample& sample : *samples) {
        for (auto t = static_cast<int>(sample.times.start); t < sample.times.end; ++t)
          actual.emplace(t, sample.label);
      }
    }
    ASSERT_EQ(actual, expected) << text;
  }
}

TEST(annotations, frame_ranges) {
  EXPECT_TRUE(parse_manifest("path,label,start,end\na,x,1,50\na,y,60,99\n", "m").is_annotated);
  EXPECT_FALSE(parse_manifest("path,label,start,end\na,x,1,50\nb,y,60,99\n", "m").is_annotated);
}

TEST_F(annotation_files, seconds_as_frames) {
  write_blank_video("a.avi", 60);
  const auto write_rows = [&](const std::string& text) {
    directory.write("manifest.csv", "path,label," + text);
  };
  write_rows("start,end\na.avi,x,3,6\na.avi,y,10,18\n");
  EXPECT_THAT(read_errors(), ElementsAre(HasSubstr("start_time")));
  write_rows("start,end\na.avi,x,1,28\na.avi,y,30,59\n");
  EXPECT_THAT(read_errors(), ElementsAre(HasSubstr("start_time")));
  write_rows("start_frame,end_frame\na.avi,x,3,6\na.avi,y,10,18\n");
  EXPECT_THAT(read(), ElementsAre("a.avi|x|3-6", "a.avi|y|10-18"));
  write_rows("start,end\na.avi,x,3,6\na.avi,y,200,208\n");
  EXPECT_THAT(read(), ElementsAre("a.avi|x|3-6", "a.avi|y|200-208"));
}

TEST_F(annotation_files, paths_from_another_computer) {
  create_files({"cage.avi", "day2/cage.avi"});
  const std::string text =
      "path,label,start_time,end_time\nC:\\lab\\day1\\cage.avi,x,0,1\n/nas/day2/cage.avi,y,0,1\n";
  directory.write("manifest.csv", text);
  EXPECT_THAT(read(), ElementsAre("cage.avi|x|0-1s", "day2/cage.avi|y|0-1s"));
  directory.write("manifest.csv", text + "/nas/day3/cage.avi,x,5,6\n");
  EXPECT_THAT(read_errors(), ElementsAre(HasSubstr("would both be read from cage.avi")));
}

TEST_F(annotation_files, one_table_for_each_recording) {
  create_files({"a.mp4", "b c.mp4"});
  directory.write("a.txt", "t\t\t1.0\t2.0\t1.0\tx\n");
  directory.write("other.txt",
                  "\"#file:///D:/v/b c.mp4 -- offset: 500, duration: 9.0\"\n\nt\t\t1.0\t2.0\ty\n");
  directory.write("notes.txt", "Recorded on day 1\n");
  directory.write("tracks.tsv", "track\tnose_x\tnose_y\nm\t1.5\t2.5\nm\t1.6\t2.4\n");
  EXPECT_THAT(read(), ElementsAre("a.mp4|x|1-2s", "b c.mp4|y|1.5-2.5s"));
  EXPECT_THAT(warnings, IsEmpty());
}

TEST(boris, start_and_stop_rows) {
  const std::string old_header =
      "Player #1,a,\nTime offset (s),10.0\n\nTime,Media file path,Subject,Behavior,Status\n";
  EXPECT_THAT(parse_annotations(old_header + "11,a,m,x,START\n12,a,f,x,START\n13,a,m,x,STOP\n"
                                             "14,a,f,x,STOP\n15,a,m,p,POINT\n"),
              ElementsAre("a|x|1-4s"));
  EXPECT_THAT(get_table_error(old_header + "11,a,m,x,START\n"),
              HasSubstr(":5: behavior \"x\" has no STOP"));
  EXPECT_THAT(get_table_error(old_header + "11,a,m,x,STOP\n"),
              HasSubstr(":5: behavior \"x\": expected START"));
  EXPECT_THAT(
      parse_annotations(
          "Observation id,Time offset (s),Subject,Behavior,Behavior type,Time,Media file name\n"
          "1,0,m,x,START,1,a\n1,0,m,x,STOP,2,a\n2,0,f,y,START,1,b\n2,0,f,y,STOP,3,b\n"),
      ElementsAre("a|x|m|1-2s", "b|y|f|1-3s"));
}

TEST_F(annotation_files, boris_consecutive_media_files) {
  write_blank_video("a.avi", 10);
  write_blank_video("b.avi", 20);
  const auto expected = ElementsAre("a.avi|x|8-10s", "b.avi|x|0-1s", "b.avi|y|5-7s");
  directory.write("current.csv",
                  "Observation id,Source,Time offset (s),Media duration (s),Behavior,Behavior "
                  "type,Start (s),Stop (s),Media file name\n"
                  "o,player #1:a.avi;b.avi,0,10.000;20.000,x,STATE,8,11,a.avi\n"
                  "o,player #1:a.avi;b.avi,0,10.000;20.000,y,STATE,15,17,b.avi\n");
  EXPECT_THAT(read("current.csv"), expected);
  const auto write_old = [&](int total) {
    return directory.write(
        "old.csv",
        std::format(
            "Observation id,Media file,Total length,Behavior,Behavior type,Start (s),Stop (s)\n"
            "o,a.avi,{0},x,STATE,8,11\no,b.avi,{0},y,STATE,15,17\n",
            total));
  };
  EXPECT_THAT(read(write_old(30)), expected);
  EXPECT_THAT(read_errors(write_old(45)), ElementsAre(HasSubstr("lasts 45 s")));
}

TEST_F(annotation_files, real_tables) {
  SKIP_WITHOUT_REAL_DATA("table-formats");
  for (const char* name : {"boris-start-stop.csv", "boris-aggregated.tsv"}) {
    std::filesystem::copy(get_real_data_path("table-formats") / name, directory / name);
  }
  create_files({"cage.avi"});
  const std::vector<std::string> states = read("boris-start-stop.csv");
  ASSERT_EQ(states.size(), 10);
  EXPECT_EQ(states.back(), "cage.avi|interact|174.15-180.55s");
  write_blank_video("video_test_25fps_180s.mp4", 180);
  write_blank_video("video_test_25fps_360s.mp4", 360);
  const std::vector<std::string> aggregated = read("boris-aggregated.tsv");
  ASSERT_EQ(aggregated.size(), 9);
  EXPECT_EQ(aggregated[3], "video_test_25fps_360s.mp4|s|47.765-73.49s");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("8 point events")));
}

}  // namespace
}  // namespace spikemotion
