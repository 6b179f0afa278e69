#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "spikemotion/dataset/known.h"
#include "spikemotion/experiment/evaluation.h"

namespace spikemotion {

/// The paper's six streams in one recipe.
Recipe make_two_stream_recipe(std::optional<KnownDataset> dataset);

/// An accuracy as the paper prints it, in percent.
struct PaperFigure {
  double mean = 0;
  double deviation = 0;
};

struct TwoStreamCell {
  /// A stream's name, or "fused".
  std::string name;
  /// Has no runs if a stream could not be trained; `failure` then says why.
  Accuracy accuracy;
  std::string failure;
  std::optional<PaperFigure> paper;
};

struct TwoStreamRow {
  /// "2" to "7", "8a" or "8b".
  std::string table;
  double cutoff = 0;
  /// Two streams, and their fusion.
  std::array<TwoStreamCell, 3> cells;
};

struct TwoStreamTables {
  Recipe recipe;
  EvaluationOptions options;
  Protocol protocol = Protocol::kSplit;
  /// Test clips a run.
  size_t samples = 0;
  std::vector<TwoStreamRow> rows;
  /// The settings of table 8 that the paper does not state, and their source.
  std::string table_8_note;
};

/// Tables 2 to 8. `recipe` is make_two_stream_recipe(dataset), perhaps with changed keys. `dataset`
/// chooses the paper's figures to set beside ours. Table 8 uses its authors' settings for the keys
/// that `recipe` leaves unchanged, and then calls `apply_overrides`, which can restore a default.
TwoStreamTables reproduce_two_stream(Workspace& workspace, const Recipe& recipe,
                                     std::optional<KnownDataset> dataset,
                                     const EvaluationOptions& options = {.runs = 3},
                                     const std::function<void(Recipe&)>& apply_overrides = {});

}  // namespace spikemotion
