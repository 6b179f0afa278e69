#include "dataset/groups.h"

#include <map>
#include <set>

#include "dataset/scenes.h"
#include "dataset_files.h"
#include "spikemotion/core/indices.h"
#include "spikemotion/core/random.h"
#include "spikemotion/dataset/figures.h"
#include "spikemotion/dataset/protocol.h"

namespace spikemotion {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// Two frames of coloured blocks. `scene` sets the colours, and `take` the noise.
Sample make_scene_sample(const std::string& label, uint64_t scene, uint64_t take) {
  Random colors(scene);
  Random noise = Random(scene).fork(take);
  Clip clip{Volume<uint8_t>({2, 4, 4, 3})};
  for (uint8_t& value : clip.pixels.values)
    value = colors.uniform_index(240) + noise.uniform_index(8);
  return {.label = label, .clip = std::make_shared<const Clip>(std::move(clip))};
}

TEST(groups, naming_schemes) {
  for (const auto& [name, source] : std::map<std::string, std::string>{
           {"Diving/v_Diving_g01_c02.avi", "v_Diving_g01"},
           {"v_biking_01_02.mpg", "v_biking_01"},
           {"April_09_brush_hair_u_nm_np1_ba_goo_0.avi", "April_09"},
           {"frames/Dr._No_brush_hair_f_cm_np2_le_med_12", "Dr._No"},
           {"-3B32lodo2M_000059_000069.mp4", "-3B32lodo2M"},
           {"person07_boxing_d1_uncomp.avi", "person07"},
           {"alba2_01_check-watch_cam0_frames_0053_0097.avi", "alba"},
           {"S001C002P003R001A010_rgb.avi", "P003"},
           {"IMG_20240101_120000.mp4", ""},
           {"walk_01_02.mp4", ""}}) {
    EXPECT_EQ(parse_source_name({.path = name, .label = "brush_hair"}), source) << name;
  }
}

TEST_F(dataset_files, groups_from_names) {
  create_files({"x/v_x_g01_c01.avi", "x/v_x_g01_c02.avi", "x/v_x_g02_c01.avi", "x/v_x_g02_c02.avi",
                "y/ada-Scene-001.avi", "y/ada-Scene-002.avi", "y/bo_clip1.avi", "y/bo_clip2.avi",
                "z/z_clip1.avi", "z/z_clip2.avi"});
  const std::vector<Fold> folds =
      make_folds(read_dataset(directory.path(), monitor), Protocol::kKFold, 2, 1, monitor);
  ASSERT_EQ(folds.size(), 2);
  for (const Fold& fold : folds) {
    EXPECT_THAT(fold.test, ::testing::SizeIs(5));
    for (const size_t i : {0, 2, 4, 6}) {
      EXPECT_EQ(std::ranges::contains(fold.test, i), std::ranges::contains(fold.test, i + 1));
    }
  }
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("8 clips in 4 groups by their file names")));
}

TEST_F(dataset_files, groups_from_scenes) {
  Dataset dataset;
  for (int i = 0; i < 36; ++i)
    dataset.samples.push_back(make_scene_sample(i < 18 ? "x" : "y", i / 3, i));
  for (const auto& folds : {make_folds(dataset, Protocol::kKFold, 3, 1, monitor),
                            make_validation_folds(dataset, make_indices(36), 3, 2)}) {
    ASSERT_EQ(folds.size(), 3);
    for (const Fold& fold : folds) {
      for (const size_t i : fold.test) {
        for (const size_t j : fold.train) ASSERT_NE(i / 3, j / 3);
      }
    }
  }
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("36 clips in 12 groups by near-identical scenes")));
}

TEST_F(dataset_files, one_scene_for_each_class) {
  Dataset dataset;
  for (int i = 0; i < 10; ++i)
    dataset.samples.push_back(make_scene_sample(i < 5 ? "x" : "y", i / 5, i));
  EXPECT_EQ(make_folds(dataset, Protocol::kKFold, 5, 1, monitor).size(), 5);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("may come from the scene")));
}

TEST_F(dataset_files, shared_backgrounds) {
  Dataset dataset;
  for (const char* action : {"walk", "run", "wave"}) {
    for (int subject = 1; subject <= 5; ++subject) {
      const Scene scene{.width = 64, .height = 48, .seconds = 0.08};
      dataset.samples.push_back(
          {.label = action,
           .clip = std::make_shared<const Clip>(render_figure(action, subject, 1, scene, 1).clip)});
    }
  }
  EXPECT_EQ(make_folds(dataset, Protocol::kKFold, 5, 1, monitor).size(), 5);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST(groups, approximate_scene_search) {
  SKIP_UNDER_SANITIZERS();
  constexpr size_t kSceneCount = 1500;
  std::vector<Sample> samples;
  std::vector<const Sample*> pointers;
  samples.reserve(2 * kSceneCount);
  pointers.reserve(2 * kSceneCount);
  for (size_t i = 0; i < 2 * kSceneCount; ++i)
    samples.push_back(make_scene_sample("x", i % kSceneCount, i));
  for (const Sample& sample : samples) pointers.push_back(&sample);
  const std::vector<size_t> scenes = cluster_scenes(pointers, {});
  EXPECT_GT(std::ranges::count_if(make_indices(kSceneCount),
                                  [&](size_t i) { return scenes[i] == scenes[i + kSceneCount]; }),
            0.98 * kSceneCount);
  EXPECT_GT(std::set(std::from_range, scenes).size(), kSceneCount / 2);
}

TEST(real_datasets, names_give_source_videos) {
  SKIP_WITHOUT_REAL_DATA("jhmdb");
  for (const Sample& sample : read_dataset(get_real_data_path("jhmdb/split1.csv")).samples) {
    ASSERT_EQ(parse_source_name(sample), sample.subject);
  }
}

}  // namespace
}  // namespace spikemotion
