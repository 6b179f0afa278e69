// Writes a dataset of generated figures for the benchmark scripts.
#include <CLI/CLI.hpp>
#include <print>

#include "spikemotion/dataset/figures.h"

// NOLINTNEXTLINE(bugprone-exception-escape): format strings are checked at compile time.
int main(int argc, char** argv) try {
  std::string directory;
  spikemotion::FigureSet set;
  bool joints = false;
  CLI::App app("Writes clips of generated figures and their manifest.");
  app.add_option("directory", directory)->required();
  app.add_option("--actions", set.actions)->delimiter(',');
  app.add_option("--subjects", set.subjects);
  app.add_option("--test-subjects", set.test_subjects);
  app.add_option("--takes", set.takes);
  app.add_option("--width", set.scene.width);
  app.add_option("--height", set.scene.height);
  app.add_option("--rate", set.scene.rate);
  app.add_option("--seconds", set.scene.seconds);
  app.add_option("--figure-height", set.scene.figure_height);
  app.add_option("--camera-speed", set.scene.camera_speed);
  app.add_option("--joints", joints, "Joint trajectories instead of video");
  CLI11_PARSE(app, argc, argv);
  if (joints) set.input_type = spikemotion::InputType::kPose;
  spikemotion::write_figures(directory, set);
} catch (const std::exception& error) {
  std::println(stderr, "make_figures: {}", error.what());
  return 1;
}
