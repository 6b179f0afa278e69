#include "points_section.h"

#include <format>
#include <opencv2/imgproc.hpp>

#include "html.h"
#include "images.h"
#include "spikemotion/vision/opencv_view.h"
#include "spikemotion/vision/tracking.h"

namespace spikemotion {
namespace {

constexpr int kPointFrameCount = 6;
constexpr int kPointFrameWidth = 182;
// Twice as fine as the page, so that thin lines stay sharp.
constexpr double kCanvasSide = 2 * kPointFrameWidth;
const cv::Scalar kOrange(255, 150, 0);
const cv::Scalar kBlue(0, 190, 255);

// Some frames in colour. `draw` gets each one, its index in `frames`, and its scale.
template <class Draw>
image::Frames draw_on_frames(const Volume<uint8_t>& frames, const Draw& draw) {
  const std::vector<int> shown = image::spread_indices(frames.shape.frames, kPointFrameCount);
  const double zoom = kCanvasSide / std::max(frames.shape.width, frames.shape.height);
  image::Frames result({static_cast<int>(shown.size()),
                        std::max(1, cvRound(frames.shape.height * zoom)),
                        std::max(1, cvRound(frames.shape.width * zoom)), 3});
  for (int i = 0; i < result.shape.frames; ++i) {
    cv::Mat source = wrap_frame(frames, shown[i]);
    if (source.channels() == 1) cv::cvtColor(source, source, cv::COLOR_GRAY2RGB);
    cv::Mat canvas = wrap_frame(result, i);
    cv::resize(source, canvas, canvas.size(), 0, 0, cv::INTER_AREA);
    draw(canvas, shown[i], zoom);
  }
  return result;
}

std::string format_point_stage(const std::string& title, const image::Frames& frames,
                               const std::string& caption) {
  return html::figure(title, image::render_strip(frames, title, kPointFrameCount, kPointFrameWidth),
                      caption);
}

std::string render_point_spikes(const std::string& title, const SpikeSequence& sequence) {
  const auto draw = [&](cv::Mat& canvas, int frame, double zoom) {
    for (const SpikePoint& spike : sequence.spikes) {
      if (spike.frame != frame) continue;
      const cv::Point centre = cv::Point2d(spike.x + 0.5, spike.y + 0.5) * zoom;
      cv::circle(canvas, centre, 4 + 3 * spike.scale, spike.coefficient > 0 ? kOrange : kBlue, 2,
                 cv::LINE_AA);
    }
  };
  return format_point_stage(
      title, draw_on_frames(sequence.frames, draw),
      std::format("{} in {}. Orange is a positive response and blue a negative one; a "
                  "larger ring is a coarser scale.",
                  format_count(sequence.spikes.size(), "spike"),
                  format_count(sequence.frames.shape.frames, "frame")));
}

}  // namespace

std::string render_tracking_stages(const Clip& clip, const Track& track) {
  if (!track.found) {
    return html::paragraph(
        "No actor was found, so only the whole frame is seen: the camera moves, the clip is "
        "already a close view, or nothing moves.");
  }
  const auto draw = [&](cv::Mat& canvas, int frame, double zoom) {
    const Box& box = track.boxes[frame];
    cv::rectangle(canvas,
                  cv::Rect2d(box.left * zoom, box.top * zoom, box.width * zoom, box.height * zoom),
                  kOrange, 2);
  };
  return format_point_stage("Restored background", track.background,
                            "The part of the frame where something moves, without the actor.") +
         format_point_stage("Masks", track.masks, "White is the actor.") +
         format_point_stage("Box", draw_on_frames(clip.pixels, draw),
                            std::format("A square of {:.0f} pixels.", track.boxes.front().width));
}

std::string render_spike_point_stages(const EncoderTrace& trace, const EncoderSettings& encoder) {
  if (encoder.encoder != Encoder::kRankOrder) return "";
  std::string markup = render_point_spikes("Spikes of the whole view", trace.unmasked_points);
  if (trace.track.found && encoder.points.remove_background) {
    markup += render_point_spikes("Spikes on the actor", trace.points);
  }
  return markup;
}

}  // namespace spikemotion
