#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "spikemotion/dataset/dataset.h"
#include "spikemotion/pose/joints.h"

namespace spikemotion {

/// The camera and image parameters of generated figures.
struct Scene {
  int width = 160;
  int height = 120;
  double rate = 25;
  double seconds = 2;
  /// A typical figure's height, as a fraction of the frame's.
  double figure_height = 0.6;
  /// How fast the camera drifts and shakes, in frame widths a second.
  double camera_speed = 0;
  /// Deviation of the sensor noise, in grey levels.
  double noise = 3;
};

struct Figure {
  Clip clip;
  /// (frame, joint, 1, xy): the true joints, in pixels with y down, in the order of
  /// get_joint_names().
  Volume<float> joints;
};

const std::vector<std::string>& get_figure_actions();

/// `subject` sets the body and its style of movement; `take` the speed, direction, background and
/// noise. write_figures counts both from 1.
Figure render_figure(std::string_view action, int subject, int take, const Scene& scene,
                     uint64_t seed);

struct FigureSet {
  std::vector<std::string> actions = {"walk", "march", "run", "wave", "jump"};
  int subjects = 9;
  /// The last subjects form the test split; 0 gives no split.
  int test_subjects = 3;
  int takes = 2;
  Scene scene;
  uint64_t seed = 1;
  /// Video is written as .avi, pose as .csv of the true joints, and events as EVT 2.0 .raw files
  /// from simulate_events().
  InputType input_type = InputType::kVideo;
};

/// Writes files into class directories, with a manifest.csv, and returns that dataset.
Dataset write_figures(const std::filesystem::path& directory, const FigureSet& set,
                      const Monitor& monitor = {});

}  // namespace spikemotion
