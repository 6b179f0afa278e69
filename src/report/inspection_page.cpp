#include <algorithm>
#include <format>

#include "html.h"
#include "images.h"
#include "layer_views.h"
#include "plots.h"
#include "points_section.h"
#include "recording_images.h"
#include "sections.h"

namespace spikemotion {
namespace {

constexpr int kFrames = 6;
constexpr int kFrameWidth = 182;
constexpr size_t kMaxShownClasses = 10;

// A stream that makes one image of a whole clip gets a wider figure.
std::string render_stage(const std::string& title, const image::Frames& frames,
                         const std::string& caption) {
  const bool is_wide = frames.shape.width > 2 * frames.shape.height;
  const int width = frames.shape.frames > 1 ? kFrameWidth : (is_wide ? 6 : 2) * kFrameWidth;
  return html::figure(title, image::render_strip(frames, title, kFrames, width), caption);
}

std::string render_values_stage(const std::string& title, const Volume<float>& values,
                                const std::string& caption) {
  return render_stage(title, image::blend_channels(values, image::find_display_max(values)),
                      caption);
}

std::string render_spike_stage(const std::string& title, const CaptionedImage& sheet) {
  return render_stage(title, sheet.frames, sheet.caption);
}

std::string render_raster(const std::string& title, const Spikes& spikes, int width) {
  const auto [frames, caption] = draw_raster(spikes);
  return html::figure(title, image::render_image(frames, title, width), caption);
}

// (x, y) as the parts along right, down, left and up, whose hues are those of direction cells.
Volume<float> split_directions(const Volume<float>& vectors) {
  const auto [frames, height, width, channels] = vectors.shape;
  Volume<float> parts({frames, height, width, 2 * channels});
  for (size_t i = 0; i < vectors.values.size(); ++i) {
    const float value = vectors.values[i];
    parts.values[(i / channels * 2 + (value < 0 ? 1 : 0)) * channels + i % channels] =
        std::abs(value);
  }
  return parts;
}

// A recipe has many ramp streams, so each gets a few small figures.
std::string render_ramp_stages(const StreamSettings& stream, const StreamTrace& trace) {
  constexpr int kSmallFrameCount = 3;
  const auto render = [](const std::string& title, const CaptionedImage& sheet) {
    return html::figure(title, image::render_strip(sheet.frames, title, kSmallFrameCount, 108),
                        sheet.caption);
  };
  const auto render_values = [&](const std::string& title, const Volume<float>& values,
                                 const std::string& caption) -> std::string {
    // The values of pose are signed coordinates, which make no image.
    if (values.values.empty() || stream.encoder.get_input_type() == InputType::kPose) return "";
    return render(title, {image::blend_channels(values, image::find_display_max(values)), caption});
  };
  const CellGrid& grid = std::get<CellGrid>(trace.encoded.data);
  if (grid.cells.values.empty()) return html::paragraph("This stream has no input from this clip.");
  const CellSettings& cells = stream.encoder.cells;
  std::string markup =
      (cells.direction_cells
           ? render_values("Front end", split_directions(trace.front_end),
                           "The hue is the vector's direction.")
           : render_values("Front end", trace.front_end,
                           image::describe_channel_colors(trace.front_end.shape.channels))) +
      render_values(cells.direction_cells ? "Direction cells" : "Cells", trace.responses,
                    cells.direction_cells
                        ? "The hue is the direction, clockwise from red for right."
                        : image::describe_channel_colors(trace.responses.shape.channels)) +
      render_values("Gate", grid.gate,
                    std::format("The magnitude of {}. Only bright fields pass.", cells.gate));
  for (const LayerTrace& layer : trace.layers) {
    if (layer.output.events.empty()) continue;
    markup += render("Winners", draw_winners(layer.output, kSmallFrameCount)) +
              render_raster("Spike raster", layer.output, 330);
  }
  return html::columns(markup);
}

std::string render_stream_stages(const StreamSettings& stream, const StreamTrace& trace) {
  if (stream.encoder.encoder == Encoder::kRamp) return render_ramp_stages(stream, trace);
  std::string markup;
  if (!trace.front_end.values.empty()) {
    markup += render_values_stage("Front end", trace.front_end,
                                  image::describe_channel_colors(trace.front_end.shape.channels));
  }
  if (!trace.responses.values.empty()) {
    markup += render_values_stage(
        stream.encoder.on_off.enabled ? "On/off filter" : "Responses", trace.responses,
        std::format("Cutoff {}. {}", stream.encoder.on_off.cutoff,
                    image::describe_channel_colors(trace.responses.shape.channels)));
  }
  if (const auto* spikes = std::get_if<Spikes>(&trace.encoded.data)) {
    markup += render_spike_stage("Spike times", draw_first_spikes(*spikes, kFrames));
  }
  for (size_t depth = 0; depth < trace.layers.size(); ++depth) {
    const Spikes& output = trace.layers[depth].output;
    if (output.shape.size() == 0) continue;
    const std::string name = std::format("Layer {}: ", depth + 1);
    markup +=
        render_spike_stage(name + "spikes of all filters", draw_first_spikes(output, kFrames));
    if (output.events.empty()) continue;
    const bool is_wide = output.shape.width > 2 * output.shape.height;
    const auto [maps, caption] = draw_feature_maps(output, is_wide ? 2 : kFrames);
    markup += html::figure(name + "feature maps",
                           image::render_strip(maps, name + "feature maps", kFrames,
                                               (is_wide ? 3 : 1) * kFrameWidth),
                           caption) +
              render_raster(name + "spike raster", output, 768);
  }
  return markup;
}

std::string render_scores_figure(const Model& model, const Prediction& prediction) {
  std::vector<size_t> order = make_indices(model.classes.size());
  std::ranges::stable_sort(order, std::greater(), [&](size_t c) { return prediction.scores[c]; });
  order.resize(std::min(order.size(), kMaxShownClasses));
  plot::BarChart chart{.value_label = "probability (%)", .series = {{}}, .max = 100, .width = 720};
  for (const size_t c : order) {
    chart.categories.push_back(model.classes[c]);
    chart.series[0].values.push_back(100 * prediction.scores[c]);
  }
  return html::figure("Scores", plot::draw_bars(chart));
}

std::string render_closing_sections(const Model& model, const Provenance& provenance) {
  return render_learning_section(model.network) +
         render_rerun_section(model.network.recipe, model.seed, provenance);
}

}  // namespace

std::string format_inspection_page(const Model& model, const Inspection& inspection,
                                   const Provenance& provenance) {
  const Recipe& recipe = model.network.recipe;
  std::string markup =
      render_stage("Frames", draw_recording(inspection.recording, kFrames),
                   describe_recording(inspection.recording)) +
      render_scores_figure(model, inspection.prediction) +
      html::details("Spike counts",
                    html::table("Spike counts", make_activity_rows(model, inspection)));
  const auto tracked = std::ranges::find_if(
      inspection.streams, [](const StreamTrace& trace) { return !trace.track.boxes.empty(); });
  if (tracked != inspection.streams.end()) {
    markup += html::section("Tracking", render_tracking_stages(tracked->clip, tracked->track));
  }
  for (size_t s = 0; s < recipe.streams.size(); ++s) {
    const std::string stages =
        render_stream_stages(recipe.streams[s], inspection.streams[s]) +
        render_spike_point_stages(inspection.streams[s], recipe.streams[s].encoder);
    if (!stages.empty()) markup += html::section("Stream " + recipe.streams[s].name, stages);
  }
  return html::page(inspection.path,
                    std::format("Recipe {} labels this clip “{}”{}.", recipe.name,
                                model.classes[inspection.prediction.label],
                                inspection.prediction.unknown ? ", but finds it unknown" : ""),
                    markup + render_closing_sections(model, provenance));
}

std::string format_model_page(const Model& model, const Provenance& provenance) {
  const Recipe& recipe = model.network.recipe;
  TextRows classes = {{"class"}};
  for (const std::string& name : model.classes) classes.push_back({name});
  size_t filters = 0;
  for (const Stream& stream : model.network.streams) {
    for (const LayerView& layer : view_layers(stream)) filters += layer.count_filters();
  }
  return html::page("A model of recipe " + recipe.name, recipe.description,
                    html::facts({{std::to_string(model.classes.size()), "classes"},
                                 {std::to_string(recipe.streams.size()), "streams"},
                                 {std::to_string(filters), "filters"}}) +
                        html::details("Classes", html::table("Classes", classes)) +
                        render_closing_sections(model, provenance));
}

}  // namespace spikemotion
