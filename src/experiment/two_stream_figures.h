#pragma once

#include <optional>
#include <string_view>

#include "spikemotion/experiment/two_stream.h"

namespace spikemotion {

/// What the paper reports for a stream, or for two that are fused, named "first+second".
std::optional<PaperFigure> find_paper_figure(KnownDataset dataset, int cutoff,
                                             std::string_view streams);

}  // namespace spikemotion
