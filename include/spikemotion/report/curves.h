#pragma once

#include <string>

#include "spikemotion/experiment/rank_order.h"
#include "spikemotion/report/pages.h"

namespace spikemotion {

// Learning curves as text, as JSON on one line, as CSV and as a whole HTML document.

std::string format_learning_curves_text(const LearningCurves& result);
std::string format_learning_curves_json(const LearningCurves& result);
std::string format_learning_curves_page(const LearningCurves& result,
                                        const Provenance& provenance = {});

std::string format_rank_order_text(const RankOrderFigures& result);
std::string format_rank_order_json(const RankOrderFigures& result);
std::string format_rank_order_csv(const RankOrderFigures& result);
std::string format_rank_order_page(const RankOrderFigures& result,
                                   const Provenance& provenance = {});

}  // namespace spikemotion
