#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "spikemotion/experiment/learning_curve.h"

namespace spikemotion {

/// The experiment behind one figure of the rank-order paper.
struct CurveFigure {
  int number = 0;
  std::string title;
  /// What was classified here.
  std::string data;
  /// What the paper found on its own data.
  std::string claim;
  std::vector<Curve> curves;
};

struct RankOrderFigures {
  /// What makes the spikes.
  Recipe recipe;
  CurveOptions options;
  /// By number.
  std::vector<CurveFigure> figures;
  /// The stages of one clip of the data, to show; empty unless the data is video.
  EncoderTrace example;
  /// One image of each class, if there were stills.
  std::vector<Clip> stills;
};

/// Figures 2, 7, 12, 13, 16, 17 and 19 on generated walks, marches and logos. `recipe` is
/// rank-order, perhaps with changes.
RankOrderFigures reproduce_rank_order(const Recipe& recipe, const CurveOptions& options,
                                      const Monitor& monitor = {});

/// The figures that suit a dataset: 2, 7, 16 and 17 for joints, those with 12 and 13 for video, and
/// 21 for still images.
RankOrderFigures reproduce_rank_order(const Dataset& dataset, const Recipe& recipe,
                                      const CurveOptions& options, const Monitor& monitor = {});

/// The images directly in two directories, as two classes.
Dataset read_image_directories(const std::filesystem::path& first,
                               const std::filesystem::path& second, const Monitor& monitor = {});

}  // namespace spikemotion
