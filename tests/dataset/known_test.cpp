#include "spikemotion/dataset/known.h"

#include <format>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "dataset/kth_sequences.h"
#include "spikemotion/core/text.h"
#include "spikemotion/dataset/protocol.h"
#include "spikemotion/video/writer.h"
#include "support/support.h"
#include "support/toy_data.h"

namespace spikemotion {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Counts = std::map<Split, int>;

Counts count_splits(const Dataset& dataset) {
  Counts counts;
  for (const Sample& sample : dataset.samples) ++counts[sample.split];
  return counts;
}

Shape load_shape(const Sample& sample) {
  return std::get<Clip>(load_recording(sample)).pixels.shape;
}

Counts get_kth_counts() {
  return {{Split::kTrain, 191}, {Split::kValidation, 192}, {Split::kTest, 216}};
}

class known_layouts : public ::testing::Test {
 protected:
  known_layouts() {
    write_video(directory / ".seed.avi", make_moving_square(1, 0, 1));
    video_ = read_file(directory / ".seed.avi", 1 << 20);
  }

  // Bytes after the end of the video keep the files from being taken for copies.
  void add(const fs::path& name) {
    fs::create_directories((directory / name).parent_path());
    std::ofstream(directory / name, std::ios::binary) << video_ << name;
  }

  KnownCopy read(KnownDataset dataset_kind, const fs::path& root = "") {
    return read_known_dataset(dataset_kind, directory.path() / root, monitor);
  }

  TemporaryDirectory directory;
  std::vector<std::string> warnings;
  Monitor monitor{.on_warning = [this](const std::string& text) { warnings.push_back(text); }};

 private:
  std::string video_;
};

TEST_F(known_layouts, kth) {
  std::string sequences = "Training:   person11, 12\r\n\r\n";
  for (int person = 1; person <= 25; ++person) {
    for (const char* action :
         {"boxing", "handclapping", "handwaving", "jogging", "running", "walking"}) {
      for (int scene = 1; scene <= 4; ++scene) {
        const std::string name = std::format("person{:02}_{}_d{}", person, action, scene);
        const bool missing = name == "person13_handclapping_d3";
        sequences += name + (missing ? "\t*missing*\r\n" : "\t\tframes\t1-2, 3-7\r\n");
        if (!missing) add(fs::path(person % 2 == 0 ? action : "") / (name + "_uncomp.avi"));
      }
    }
  }
  EXPECT_THAT(capture_error_message([&] { read(KnownDataset::kKth); }),
              HasSubstr("no 00sequences.txt"));
  directory.write("00sequences.txt", sequences);
  const Dataset kth = read(KnownDataset::kKth).dataset;
  EXPECT_EQ(count_splits(kth), get_kth_counts());
  EXPECT_FALSE(kth.is_annotated);
  EXPECT_EQ(kth.classes().size(), 6U);
  EXPECT_EQ(load_shape(kth.samples.back()).frames, 5);
  const Fold fold = make_folds(kth, get_default_protocol(kth), 5, 1, monitor).at(0);
  EXPECT_EQ(fold.train.size(), 191U);
  EXPECT_EQ(fold.test.size(), 216U);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(known_layouts, weizmann) {
  for (const std::string person :
       {"daria", "denis", "eli", "ido", "ira", "lena", "lyova", "moshe", "shahar"}) {
    for (const std::string action :
         {"bend", "jack", "jump", "pjump", "run", "side", "skip", "walk", "wave1", "wave2"}) {
      const bool twice =
          person == "lena" && std::set<std::string>{"run", "skip", "walk"}.contains(action);
      for (const char* take : twice ? std::vector{"1", "2"} : std::vector{""}) {
        const std::string name = std::format("{}_{}{}.avi", person, action, take);
        add("flat/" + name);
        add(fs::path("nested") / action / action / name);
      }
    }
  }
  for (const char* system_file :
       {"flat/._daria_bend.avi", "flat/__MACOSX/ido_run.avi", "flat/run.zip"}) {
    add(system_file);
  }
  fs::create_directory_symlink("..", directory / "nested/run/loop");
  const Dataset flat = read(KnownDataset::kWeizmann, "flat").dataset;
  const Dataset nested = read(KnownDataset::kWeizmann, "nested").dataset;
  ASSERT_EQ(flat.samples.size(), 93U);
  ASSERT_EQ(nested.samples.size(), 93U);
  for (size_t i = 0; i < 93; ++i) {
    EXPECT_EQ(flat.samples[i].path.filename(), nested.samples[i].path.filename());
  }
  EXPECT_EQ(flat.classes().size(), 10U);
  EXPECT_EQ(make_folds(flat, get_default_protocol(flat), 5, 1, monitor).size(), 9U);
  EXPECT_THAT(warnings, IsEmpty());
  EXPECT_THAT(capture_error_message([&] { read(KnownDataset::kWeizmann); }),
              HasSubstr("a second copy of"));
}

TEST_F(known_layouts, partial_copy) {
  EXPECT_THAT(capture_error_message([&] { read(KnownDataset::kWeizmann); }),
              HasSubstr("such as daria_bend.avi"));
  EXPECT_THAT(capture_error_message([&] { read(KnownDataset::kKth, "gone"); }),
              HasSubstr("cannot read"));
  for (const char* name : {"Eli_Run.AVI", "ido_wave2.mp4", "ido_wave2 (1).mp4"}) add(name);
  const KnownCopy copy = read(KnownDataset::kWeizmann);
  EXPECT_THAT(copy.dataset.classes(), ElementsAre("run", "wave2"));
  EXPECT_EQ(copy.coverage, "This copy holds 2 clips; Weizmann has 93.");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("ido_wave2 (1).mp4"), HasSubstr(copy.coverage)));
}

TEST_F(known_layouts, ixmas) {
  for (const char* actor : {"alba", "amel", "andreas", "chiara", "clare", "daniel", "florian",
                            "hedlena", "julien", "nicolas"}) {
    int number = 0;
    for (const char* action :
         {"check-watch", "cross-arms", "scratch-head", "sit-down", "get-up", "turn-around", "walk",
          "wave", "punch", "kick", "point", "pick-up"}) {
      ++number;
      for (int take = 1; take <= 3; ++take) {
        add(std::format("{}{}_{:02}_{}_cam{}_frames_0053_0097.avi", actor, take, number, action,
                        (number + take) % 5));
      }
    }
  }
  const Dataset ixmas = read(KnownDataset::kIxmas).dataset;
  EXPECT_EQ(ixmas.classes().size(), 12U);
  const std::vector<Fold> folds = make_folds(ixmas, get_default_protocol(ixmas), 5, 1);
  ASSERT_EQ(folds.size(), 10U);
  EXPECT_EQ(folds[0].name, "alba");
  EXPECT_EQ(folds[0].test.size(), 36U);
  // The numbers in a name count the frames of the uncut recording.
  EXPECT_EQ(load_shape(ixmas.samples[0]).frames, 8);
}

TEST_F(known_layouts, ucf_sports) {
  const std::map<std::string, int> sequences = {
      {"Diving-Side", 14},    {"Golf-Swing-Back", 5},  {"Golf-Swing-Front", 8},
      {"Golf-Swing-Side", 5}, {"Kicking-Front", 10},   {"Kicking-Side", 10},
      {"Lifting", 6},         {"Riding-Horse", 12},    {"Run-Side", 13},
      {"Swing-Bench", 20},    {"Swing-SideAngle", 13}, {"SkateBoarding-Front", 12},
      {"Walk-Front", 22}};
  for (const auto& [kind, count] : sequences) {
    for (int number = 1; number <= count; ++number) {
      const fs::path sequence = fs::path("ucf action") / kind / std::format("{:03}", number);
      add(sequence / "gt/1.tif.txt");
      if (number != 1) add(sequence / "clip.avi");
      for (int frame = 0; frame < 2 && number <= 2; ++frame) {
        directory.write(sequence / std::format("{}.png", frame),
                        encode_png(make_moving_square(1, 0, count, 2, 24 + count).pixels, frame));
      }
    }
  }
  const Dataset ucf = read(KnownDataset::kUcfSports).dataset;
  EXPECT_THAT(warnings, IsEmpty());
  EXPECT_EQ(count_splits(ucf), (Counts{{Split::kTrain, 103}, {Split::kTest, 47}}));
  std::map<std::string, Counts> by_class;
  for (const Sample& sample : ucf.samples) ++by_class[sample.label][sample.split];
  EXPECT_EQ(by_class.size(), 10U);
  for (auto& [label, counts] : by_class) {
    EXPECT_EQ(counts[Split::kTest], (counts[Split::kTest] + counts[Split::kTrain]) / 3) << label;
  }
  EXPECT_EQ(load_shape(ucf.samples[0]), (Shape{2, 38, 38, 1}));
  EXPECT_EQ(load_shape(ucf.samples[1]), (Shape{8, 32, 32, 1}));
}

TEST_F(known_layouts, ucf_sports_published_split) {
  SKIP_WITHOUT_REAL_DATA("ucf-sports-layout");
  std::istringstream list(
      read_file(get_real_data_path("ucf-sports-layout/sequences.tsv"), 1 << 20));
  std::map<fs::path, Split> expected;
  for (std::string id, sequence, split; list >> id >> sequence >> split;) {
    if (id.starts_with('#')) continue;
    add(sequence + "/clip.avi");
    expected[directory / sequence / "clip.avi"] = split == "test" ? Split::kTest : Split::kTrain;
  }
  std::map<fs::path, Split> found;
  for (const Sample& sample : read(KnownDataset::kUcfSports).dataset.samples) {
    found[sample.path] = sample.split;
  }
  EXPECT_EQ(found, expected);
}

TEST(kth_sequences, text_variants) {
  const KthSequences expected = {{"person01_boxing_d1", {{1, 30}, {40, 95}}},
                                 {"person02_running_d4", {{5, 9}}}};
  for (const char* text : {
           "Prose\nperson01_boxing_d1\tframes\t1-30, 40-95\nperson02_running_d4 frames 5-9",
           "\xef\xbb\xbfperson01_boxing_d1  frames 40-95,1-30,\r\n\r\n PERSON02_running_d4 frames "
           "5 - 9 ",
           "person01_boxing_d1 frames 1-30, 40-95\rperson01_boxing_d2 *missing*\r"
           "person02_running_d4\xc2\xa0"
           "frames 5-9\r",
       }) {
    EXPECT_EQ(parse_kth_sequences(text, "f"), expected) << text;
  }
}

TEST(kth_sequences, invalid_lines) {
  for (const std::string rest : {"", "frames", "frames 9-5", "frames 0-5", "frames 1-5 7-9",
                                 "frames 1-99999999999", "frames 1-5, 7-", "1-5"}) {
    EXPECT_THAT(
        capture_error_message([&] { parse_kth_sequences("\r\nperson01_boxing_d1 " + rest, "f"); }),
        HasSubstr("f:2: expected"))
        << rest;
  }
  EXPECT_THAT(capture_error_message([] { parse_kth_sequences("<html>", "f"); }),
              HasSubstr("lists no video"));
  EXPECT_THAT(capture_error_message(
                  [] { parse_kth_sequences(std::string(kMaxKthSequencesBytes + 1, ' '), "f"); }),
              HasSubstr("limit"));
}

TEST(kth_sequences, sample_range) {
  EXPECT_EQ(kth_sample_range({{1, 49}, {51, 120}, {130, 300}}), (FrameRange{61, 110}));
  EXPECT_EQ(kth_sample_range({{1, 20}, {50, 80}, {100, 110}}), (FrameRange{50, 80}));
}

TEST(kth_sequences, real_file) {
  SKIP_WITHOUT_REAL_DATA("kth-sample");
  Counts counts;
  size_t ranges = 0;
  for (const auto& [name, found] : parse_kth_sequences(
           read_file(get_real_data_path("kth-sample/00sequences.txt"), 1 << 20), "f")) {
    ++counts[parse_kth_name(name).value_or(Sample()).split];
    ranges += found.size();
  }
  EXPECT_EQ(counts, get_kth_counts());
  EXPECT_EQ(ranges, 2391U);
  EXPECT_EQ(count_splits(
                read_known_dataset(KnownDataset::kKth, get_real_data_path("kth-sample")).dataset),
            (Counts{{Split::kTrain, 6}, {Split::kValidation, 2}, {Split::kTest, 5}}));
}

TEST(real_datasets, names_match_manifests) {
  for (const auto& [name, dataset_kind] : {std::pair("weizmann", KnownDataset::kWeizmann),
                                           std::pair("ixmas-6", KnownDataset::kIxmas)}) {
    SKIP_WITHOUT_REAL_DATA(name);
    const auto list_samples = [](const Dataset& dataset) {
      std::set<std::string> lines;
      for (const Sample& sample : dataset.samples) {
        lines.insert(join({sample.path.filename(), sample.label, sample.subject}, " "));
      }
      return lines;
    };
    EXPECT_EQ(list_samples(read_known_dataset(dataset_kind, get_real_data_path(name)).dataset),
              list_samples(read_dataset(get_real_data_path(name))));
  }
}

}  // namespace
}  // namespace spikemotion
