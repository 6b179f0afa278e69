#pragma once

#include <string>

#include "spikemotion/experiment/inspection.h"
#include "spikemotion/experiment/sweep.h"
#include "spikemotion/experiment/two_stream.h"

namespace spikemotion {

// As in results.h. Accuracies are in percent in text and CSV, and from 0 to 1 in JSON.

/// `coverage` is KnownCopy::coverage, or empty.
std::string format_two_stream_text(const TwoStreamTables& tables, const std::string& coverage = "");
std::string format_two_stream_json(const TwoStreamTables& tables, const std::string& coverage = "");
std::string format_two_stream_csv(const TwoStreamTables& tables);

std::string format_sweep_text(const Sweep& sweep);
std::string format_sweep_json(const Sweep& sweep);
std::string format_sweep_csv(const Sweep& sweep);

/// The model's layers and, unless `inspection` is null, what they did with a clip.
std::string format_inspection_text(const Model& model, const Inspection* inspection = nullptr);
std::string format_inspection_json(const Model& model, const Inspection* inspection = nullptr);

}  // namespace spikemotion
