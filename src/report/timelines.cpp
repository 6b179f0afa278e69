#include "spikemotion/report/timelines.h"

#include <algorithm>
#include <format>

#include "html.h"
#include "json.h"
#include "recording_images.h"
#include "sections.h"
#include "spikemotion/core/text.h"
#include "spikemotion/experiment/timeline_excerpts.h"
#include "svg.h"

namespace spikemotion {
namespace {

constexpr int kMaxBoutThumbnails = 400;

std::string describe_timeline_method(const TimelineEvaluation& evaluation) {
  return std::format("Recipe {}, seed {}: {} {}", escape_unprintable(evaluation.recipe.name),
                     evaluation.seed, format_count(evaluation.timelines.size(), "timeline"),
                     evaluation.protocol
                         ? std::format("by {} ({})", get_protocol_name(*evaluation.protocol),
                                       format_count(evaluation.fold_count, "fold"))
                         : "from a trained model");
}

TextRows make_class_score_rows(const TimelineScores& scores) {
  TextRows rows = {{"class", "frame F1", "expected bouts", "predicted", "matched",
                    "expected seconds", "predicted"}};
  for (const auto& [name, one] : scores.classes) {
    const auto format_bouts = [&](size_t count) {
      return name == kNoAction ? "" : std::to_string(count);
    };
    rows.push_back({escape_unprintable(name), std::format("{:.1f}%", 100 * one.compute_frame_f1()),
                    format_bouts(one.expected_bouts), format_bouts(one.predicted_bouts),
                    format_bouts(one.matched_bouts), std::format("{:.1f}", one.expected_seconds),
                    std::format("{:.1f}", one.predicted_seconds)});
  }
  return rows;
}

TextRows make_summary_rows(std::span<const RecordingTimeline> timelines,
                           std::span<const std::string> classes) {
  const auto format_seconds = [](std::optional<double> seconds) {
    return seconds ? std::format("{:.3f}", *seconds) : "";
  };
  TextRows rows = {{"path", "label", "bouts", "total_seconds", "mean_seconds", "first_start"}};
  for (const RecordingTimeline& timeline : timelines) {
    for (const BoutSummary& summary : summarize_bouts(timeline.predicted, classes)) {
      rows.push_back({timeline.source.path.string(), summary.label,
                      std::to_string(summary.bout_count), format_seconds(summary.total_seconds),
                      format_seconds(summary.mean_seconds), format_seconds(summary.first_start)});
    }
  }
  return rows;
}

// A row for each label, with its annotations in grey above its predicted bouts.
std::string draw_ethogram(const RecordingTimeline& timeline, std::vector<std::string> labels) {
  constexpr double kWidth = 1090;
  constexpr double kRowHeight = 28;
  if (timeline.predicted.empty()) return "";
  if (std::ranges::contains(timeline.predicted, kUnknownLabel, &Segment::label) &&
      !std::ranges::contains(labels, kUnknownLabel)) {
    labels.emplace_back(kUnknownLabel);
  }
  const double left = plot::estimate_label_width(labels) + 10;
  const double bottom = kRowHeight * static_cast<double>(labels.size());
  const plot::Axis x(timeline.predicted.front().start, timeline.predicted.back().end, left,
                     kWidth - 24);
  plot::Svg svg;
  for (const double tick : x.list_ticks()) {
    svg.line(x(tick), 0, x(tick), bottom, plot::kGridColor);
    svg.text(x(tick), bottom + 12, std::format("{:g}", tick), "middle");
  }
  svg.text((left + kWidth) / 2, bottom + 30, "time (s)", "middle");
  const double annotation_height = timeline.expected.empty() ? 0 : 9;
  for (const auto& [row, label] : std::views::enumerate(labels)) {
    const double top = kRowHeight * static_cast<double>(row) + 3;
    const auto draw_bouts = [&](std::span<const Segment> segments, double y, double height,
                                std::string_view color) {
      for (const Segment& segment : segments) {
        if (segment.label != label) continue;
        svg.box(x(segment.start), y, std::max(x(segment.end) - x(segment.start), 0.5), height,
                color);
      }
    };
    svg.text(left - 8, top + 11, plot::shorten_label(label), "end");
    draw_bouts(timeline.expected, top, annotation_height - 1, "#8a93a0");
    draw_bouts(timeline.predicted, top + annotation_height, 22 - annotation_height,
               plot::get_series_color(row));
  }
  return html::figure(
      "Ethogram of " + timeline.source.path.filename().string(), svg.finish(kWidth, bottom + 40),
      timeline.expected.empty() ? "" : "Annotations are grey, above the predictions.");
}

std::string render_bout_thumbnails(const RecordingTimeline& timeline, int max_count, bool is_open) {
  std::vector<Segment> bouts = timeline.predicted;
  std::erase_if(bouts, [](const Segment& segment) { return segment.label == kNoAction; });
  if (bouts.empty()) return "";
  std::vector<Segment> shown;
  for (const int i : image::spread_indices(static_cast<int>(bouts.size()), max_count)) {
    shown.push_back(bouts[i]);
  }
  std::string cards;
  for (const auto& [bout, excerpt] :
       std::views::zip(shown, load_bout_excerpts(timeline.source, shown))) {
    cards += html::figure(
        bout.label,
        excerpt ? image::render_strip(draw_recording(*excerpt, 1), bout.label, 1, 112) : "",
        std::format("{:.1f} to {:.1f} s", bout.start, bout.end));
  }
  return html::details((shown.size() < bouts.size() ? std::format("{} of ", shown.size()) : "") +
                           format_count(bouts.size(), "bout"),
                       html::thumbnails(cards), is_open);
}

std::string render_timelines(std::span<const RecordingTimeline> timelines,
                             const std::vector<std::string>& classes) {
  const int count = std::max(1, static_cast<int>(timelines.size()));
  std::string markup;
  for (const RecordingTimeline& timeline : timelines) {
    markup += draw_ethogram(timeline, classes) +
              render_bout_thumbnails(timeline, kMaxBoutThumbnails / count, count <= 3);
  }
  return html::section("Timelines", markup) +
         html::section("Summary", html::table("Bouts", make_summary_rows(timelines, classes)));
}

}  // namespace

std::string format_timeline_evaluation_text(const TimelineEvaluation& evaluation) {
  return std::format("{}\n\n{}\n{}\n", describe_timeline_method(evaluation),
                     format_text_table(make_class_score_rows(evaluation.scores)),
                     format_timeline_accuracy(evaluation.scores));
}

std::string format_timeline_evaluation_json(const TimelineEvaluation& evaluation) {
  Json result = make_timeline_accuracy_json(evaluation.scores);
  result["bouts"] = Json::object();
  for (const auto& [name, one] : evaluation.scores.classes) {
    result["frame_f1"][name] = one.compute_frame_f1();
    if (name == kNoAction) continue;
    result["bouts"][name] = {{"expected", one.expected_bouts},
                             {"predicted", one.predicted_bouts},
                             {"matched", one.matched_bouts}};
  }
  result["recordings"] = evaluation.timelines.size();
  if (evaluation.protocol) {
    result["protocol"] = get_protocol_name(*evaluation.protocol);
    result["folds"] = evaluation.fold_count;
  }
  result["recipe"] = evaluation.recipe.name;
  result["recipe_toml"] = format_recipe(evaluation.recipe);
  result["seed"] = evaluation.seed;
  return format_json_line(result);
}

std::string format_timeline_evaluation_page(const TimelineEvaluation& evaluation,
                                            const Provenance& provenance) {
  const TimelineScores& scores = evaluation.scores;
  std::vector<std::string> classes(std::from_range, scores.classes | std::views::keys);
  std::erase(classes, kNoAction);
  return html::page("Timelines against their annotations", describe_timeline_method(evaluation),
                    html::facts({{format_percent({{scores.frame_accuracy}}), "frame accuracy"},
                                 {format_percent({{scores.macro_f1}}), "macro F1"},
                                 {format_percent({{scores.segment_f1}}), "segment F1"}}) +
                        html::table("By class", make_class_score_rows(scores)) +
                        render_timelines(evaluation.timelines, classes) +
                        render_rerun_section(evaluation.recipe, evaluation.seed, provenance));
}

std::string format_bout_summary_csv(std::span<const RecordingTimeline> timelines,
                                    std::span<const std::string> classes) {
  return format_csv_table(make_summary_rows(timelines, classes));
}

std::string format_timeline_page(const Model& model, std::span<const RecordingTimeline> timelines,
                                 const Provenance& provenance) {
  return html::page("Timelines of " + format_count(timelines.size(), "recording"),
                    std::format("Recipe {}, with windows of {:.2g} s.", model.network.recipe.name,
                                model.clip_seconds),
                    render_timelines(timelines, model.classes) +
                        render_rerun_section(model.network.recipe, model.seed, provenance));
}

}  // namespace spikemotion
