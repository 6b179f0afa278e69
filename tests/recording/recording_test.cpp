#include "spikemotion/recording/recording.h"

#include "pose/npy_encoder.h"
#include "support/support.h"

namespace spikemotion {
namespace {

TEST(recording, input_type_by_content) {
  const TemporaryDirectory directory;
  const auto detect = [&](const std::string& name, const std::string& bytes) {
    const auto path = directory.write(name, bytes);
    EXPECT_EQ(get_input_type(read_recording(path)), detect_input_type(path));
    return get_input_type_name(detect_input_type(path));
  };
  const std::vector<float> values = {1, 2, 3, 1};
  EXPECT_EQ(detect("a.CSV", "1,2,3,1\n"), "events");
  EXPECT_EQ(detect("b.csv", "a_x,a_y,b_x,b_y\n1,2,3,1\n"), "pose");
  EXPECT_EQ(detect("c.npy", encode_npy("'<f4'", "(1, 4)", values)), "events");
  EXPECT_EQ(detect("d.npy", encode_npy("'<f4'", "(1, 2, 2)", values)), "pose");
  EXPECT_EQ(detect("e.bin", ""), "events");
  EXPECT_EQ(detect_input_type("a.mp4"), InputType::kVideo);
  EXPECT_EQ(detect_input_type(directory.write("frames.raw/1.png", "").parent_path()),
            InputType::kVideo);
  EXPECT_TRUE(has_recording_extension("a.AEDAT4"));
  EXPECT_FALSE(has_recording_extension("a.txt"));
}

TEST(recording, duration_and_slice) {
  for (const Recording& recording : std::initializer_list<Recording>{
           Clip{Volume<uint8_t>({20, 8, 8, 3}), 10}, EventStream{.end = 2'000'000},
           make_pose_sequence(Volume<float>({20, 1, 1, 2}), 10, "array"),
           ResponseSequence{Volume<float>({20, 2, 2, 1}), 10}}) {
    SCOPED_TRACE(get_input_type_name(get_input_type(recording)));
    EXPECT_NEAR(get_duration(recording), 2, 1e-9);
    EXPECT_NEAR(get_duration(slice_recording(recording, {.times = {0.5, 1.2}})), 0.7, 1e-9);
    EXPECT_THROW(slice_recording(recording, {.times = {3, 4}}), InputError);
  }
}

}  // namespace
}  // namespace spikemotion
