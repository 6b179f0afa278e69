#pragma once

#include <string>
#include <vector>

#include "spikemotion/experiment/evaluation.h"
#include "spikemotion/experiment/inspection.h"
#include "spikemotion/experiment/sweep.h"
#include "spikemotion/experiment/two_stream.h"

namespace spikemotion {

/// Where a result came from, as text. Empty members are left out.
struct Provenance {
  /// What gives the result again: a shell command, or a program.
  std::string command;
  /// KnownCopy::coverage.
  std::string coverage;
};

// Each is a whole HTML document, which loads nothing and runs no script.

/// Reads the misclassified clips of `dataset` again, for their thumbnails.
std::string format_evaluation_page(const Evaluation& evaluation, const Dataset& dataset,
                                   const Provenance& provenance = {});
std::string format_inspection_page(const Model& model, const Inspection& inspection,
                                   const Provenance& provenance = {});
/// What a model has learnt, with no clip.
std::string format_model_page(const Model& model, const Provenance& provenance = {});
std::string format_two_stream_page(const TwoStreamTables& tables,
                                   const Provenance& provenance = {});
std::string format_sweep_page(const Sweep& sweep, const Provenance& provenance = {});

struct ImageFile {
  std::string name;
  std::string png;
};

/// Each layer's filters and, unless `inspection` is null, its spike maps and raster.
std::vector<ImageFile> render_layer_images(const Model& model, const Inspection* inspection);

}  // namespace spikemotion
