#pragma once

#include <span>
#include <string>

#include "spikemotion/experiment/timeline_evaluation.h"
#include "spikemotion/report/pages.h"

namespace spikemotion {

// As in results.h and pages.h. A page reads its recordings again, for the bouts' thumbnails.

std::string format_timeline_evaluation_text(const TimelineEvaluation& evaluation);
std::string format_timeline_evaluation_json(const TimelineEvaluation& evaluation);
std::string format_timeline_evaluation_page(const TimelineEvaluation& evaluation,
                                            const Provenance& provenance = {});

/// A row for each recording and label of summarize_bouts(), in seconds.
std::string format_bout_summary_csv(std::span<const RecordingTimeline> timelines,
                                    std::span<const std::string> classes);
std::string format_timeline_page(const Model& model, std::span<const RecordingTimeline> timelines,
                                 const Provenance& provenance = {});

}  // namespace spikemotion
