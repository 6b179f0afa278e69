#include "spikemotion/vision/tracking.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "box_smoothing.h"
#include "spikemotion/core/parallel.h"
#include "spikemotion/vision/flow.h"
#include "spikemotion/vision/opencv_view.h"
#include "spikemotion/vision/resample.h"
#include "spikemotion/vision/segmentation.h"

namespace spikemotion {
namespace {

// Segmentation runs on at most this side squared, first of the full frame and then of the region
// with motion, so that its cost is bounded and a small actor keeps its detail.
constexpr double kWorkingSize = 128;
constexpr int kMaxSampledFrames = 25;
constexpr int kIterations = 2;
constexpr int kBatchFrames = 8;
// A narrower clip is assumed to be cropped already.
constexpr int kMinWidth = 64;

// `count` grey frames, spread over the clip, of a region at the working size.
Volume<uint8_t> make_working_frames(const Clip& clip, const cv::Rect& region, int count) {
  const double scale = std::min(1.0, kWorkingSize / std::sqrt(region.area()));
  const cv::Size size(std::max(1, cvRound(region.width * scale)),
                      std::max(1, cvRound(region.height * scale)));
  Volume<uint8_t> frames({count, size.height, size.width, clip.pixels.shape.channels});
  parallel_for(count, [&](size_t i) {
    const int t = static_cast<int>(i);
    cv::Mat source =
        wrap_frame(clip.pixels, get_spread_index(t, count, clip.pixels.shape.frames))(region);
    // Two linear steps average enough, and unlike an area mean read only part of a large frame.
    if (scale < 0.45) cv::resize(source, source, size * 2);
    cv::resize(source, wrap_frame(frames, t), size);
  });
  return to_grey(frames);
}

// The standard deviation of the noise, from one frame alone, since the camera may be moving.
double estimate_noise_level(const cv::Mat& frame) {
  cv::Mat curvature;
  cv::Sobel(frame, curvature, CV_64F, 2, 2);
  curvature = cv::abs(curvature);
  // That filter has norm 6, and half of all normal values lie within 0.6745 deviations.
  return compute_quantile(curvature.reshape(1, 1), 0.5) / (6 * 0.6745);
}

// Blurs frames with heavy noise, which a few segmentation iterations cannot suppress.
void denoise_frames(Volume<uint8_t>& frames) {
  constexpr double kMaxNoiseLevel = 7;
  if (estimate_noise_level(wrap_frame(frames, frames.shape.frames / 2)) < kMaxNoiseLevel) return;
  for (int t = 0; t < frames.shape.frames; ++t) {
    cv::blur(wrap_frame(frames, t), wrap_frame(frames, t), {3, 3});
  }
}

// Whether most textured cells change over time. An actor covers only a few of them.
bool detect_camera_motion(const Volume<uint8_t>& frames) {
  constexpr int kPairs = 5;
  constexpr int kShift = 3;
  constexpr int kCells = 6;
  const int count = frames.shape.frames;
  const cv::Rect inner(0, 0, frames.shape.width - kShift, frames.shape.height - kShift);
  if (std::min(inner.width, inner.height) < kCells) return false;
  const auto blurred = [&](int t) {
    cv::Mat image;
    wrap_frame(frames, t).convertTo(image, CV_32F);
    cv::blur(image, image, {3, 3});
    return image;
  };
  const cv::Mat middle = blurred(count / 2);
  const auto compute_cell_means = [&](const cv::Mat& change) {
    cv::Mat means;
    cv::resize(change, means, {kCells, kCells}, 0, 0, cv::INTER_AREA);
    return means;
  };
  // The variance in each cell, so that a change of exposure does not count as motion.
  const auto compute_cell_variance = [&](const cv::Mat& other) {
    const cv::Mat change = other - middle(inner);
    const cv::Mat means = compute_cell_means(change);
    return cv::Mat(compute_cell_means(change.mul(change)) - means.mul(means));
  };
  const cv::Mat texture = (compute_cell_variance(middle(inner + cv::Point(kShift, 0))) +
                           compute_cell_variance(middle(inner + cv::Point(0, kShift)))) /
                          2;
  // Noise differs from its shifted copy too, and resizing lowers its estimated level.
  const cv::Mat textured =
      texture > std::max(6.0, 2 * std::pow(estimate_noise_level(wrap_frame(frames, count / 2)), 2));
  int moved_count = 0;
  for (int pair = 0; pair < kPairs; ++pair) {
    const cv::Mat shifted =
        compute_cell_variance(blurred(get_spread_index(pair, kPairs, count))(inner)) >
        0.7 * texture;
    const int cells = cv::countNonZero(shifted & textured);
    moved_count +=
        cells > std::max(0.7 * cv::countNonZero(textured), 0.4 * kCells * kCells) ? 1 : 0;
  }
  return moved_count >= 2;
}

// The union over time of the main figure's masks.
cv::Mat compute_motion_union(const Volume<uint8_t>& masks) {
  cv::Mat motion_union = wrap_frame(masks, 0).clone();
  for (int t = 1; t < masks.shape.frames; ++t) motion_union |= wrap_frame(masks, t);
  isolate_main_component(motion_union, 0.6);
  return motion_union;
}

// Whether the entire body translates, as opposed to a limb of a stationary body.
bool is_translating(const Volume<uint8_t>& masks, const cv::Mat& motion_union) {
  const cv::Rect bounds = cv::boundingRect(motion_union);
  std::vector<double> centres;
  std::vector<double> heights;
  for (int t = 0; t < masks.shape.frames; ++t) {
    const cv::Mat figure = wrap_frame(masks, t)(bounds) & motion_union(bounds);
    const cv::Moments moments = cv::moments(figure, true);
    if (moments.m00 < 0.005 * bounds.area()) continue;
    centres.push_back(moments.m10 / moments.m00);
    heights.push_back(cv::boundingRect(figure).height);
  }
  const double displacement =
      (compute_quantile(centres, 1) - compute_quantile(centres, 0)) / bounds.height;
  return displacement > 2 ||
         (displacement > 0.5 && compute_quantile(heights, 0.25) > 0.75 * bounds.height);
}

// The region that may contain the actor; empty if there is no actor to track.
cv::Rect find_actor_region(const Clip& clip) {
  const cv::Rect frame(0, 0, clip.pixels.shape.width, clip.pixels.shape.height);
  Volume<uint8_t> frames =
      make_working_frames(clip, frame, std::min(clip.pixels.shape.frames, kMaxSampledFrames));
  if (detect_camera_motion(frames)) return {};
  denoise_frames(frames);
  const cv::Rect motion_union = cv::boundingRect(
      compute_motion_union(segment(frames, estimate_segmentation_weights(frames), 1).masks()));
  if (motion_union.empty()) return {};
  const double scale = 1.0 * frame.width / frames.shape.width;
  const double extent = compute_motion_extent(motion_union) + 2;
  const cv::Point2d top_left(motion_union.x - 1.2 * extent, motion_union.y - 0.7 * extent);
  const cv::Point2d bottom_right(motion_union.br().x + 1.2 * extent, motion_union.y + 3.2 * extent);
  return cv::Rect(top_left * scale, bottom_right * scale) & frame;
}

// Empty if the actor cannot be separated from the background.
Volume<float> restore_background(const Volume<uint8_t>& frames,
                                 const SegmentationWeights& weights) {
  const Volume<uint8_t> sampled_frames =
      spread_frames(frames, std::min(frames.shape.frames, kMaxSampledFrames));
  Segmentation segmentation = segment(sampled_frames, weights, kIterations);
  const Volume<uint8_t> masks = segmentation.masks();
  const cv::Mat motion_union = compute_motion_union(masks);
  if (cv::countNonZero(motion_union) == 0) return {};
  const bool is_separated = is_translating(masks, motion_union) ||
                            inpaint_body(wrap_frame(segmentation.background, 0), motion_union);
  return is_separated ? segmentation.background : Volume<float>();
}

// In batches, so that only the binary masks of a long clip are in memory, not the float ones.
Volume<uint8_t> compute_foreground_masks(const Volume<uint8_t>& frames,
                                         const Volume<float>& background,
                                         const SegmentationWeights& weights) {
  Volume<uint8_t> masks(frames.shape);
  parallel_for((frames.shape.frames + kBatchFrames - 1) / kBatchFrames, [&](size_t batch) {
    const int first = static_cast<int>(batch) * kBatchFrames;
    const Volume<uint8_t> part =
        slice_frames(frames, first, std::min(kBatchFrames, frames.shape.frames - first));
    std::ranges::copy(segment_against(background, part, weights, kIterations).masks().values,
                      &masks.at(first, 0, 0));
  });
  return masks;
}

Track track_in_region(const Clip& clip, const cv::Rect& region) {
  Volume<uint8_t> frames = make_working_frames(clip, region, clip.pixels.shape.frames);
  denoise_frames(frames);
  const SegmentationWeights weights = estimate_segmentation_weights(frames);
  const Volume<float> background = restore_background(frames, weights);
  if (background.values.empty()) return {};
  Track track{.region = {1.0 * region.x, 1.0 * region.y, 1.0 * region.width, 1.0 * region.height},
              .masks = compute_foreground_masks(frames, background, weights),
              .background = Volume<uint8_t>(background.shape)};
  wrap_frame(background, 0).convertTo(wrap_frame(track.background, 0), CV_8U);

  const double foreground_area = static_cast<double>(std::ranges::count(track.masks.values, 255));
  std::vector<Detection> detections(frames.shape.frames);
  parallel_for(detections.size(), [&](size_t i) {
    const int t = static_cast<int>(i);
    cv::Mat change;
    cv::absdiff(wrap_frame(frames, t), wrap_frame(frames, t > 0 ? t - 1 : 1), change);
    detections[t] = isolate_main_component(wrap_frame(track.masks, t), 0.45,
                                           change > std::sqrt(weights.foreground));
  });
  double actor_area = 0;
  for (const Detection& detection : detections) actor_area += detection.area;

  const double scale_x = 1.0 * region.width / frames.shape.width;
  const double scale_y = 1.0 * region.height / frames.shape.height;
  for (const Box& box : fit_smooth_boxes(detections, frames.shape.width, clip.rate)) {
    track.boxes.push_back({region.x + box.left * scale_x, region.y + box.top * scale_y,
                           box.width * scale_y, box.height * scale_y});
  }
  // The box must contain most of the foreground, and be smaller than the frame.
  const Shape& shape = clip.pixels.shape;
  track.found = !track.boxes.empty() && actor_area > 0.6 * foreground_area &&
                track.boxes.front().width <
                    std::min(1.0 * std::max(shape.width, shape.height), 1.3 * shape.height);
  return track;
}

}  // namespace

Track track_actor(const Clip& clip) {
  const Shape& shape = clip.pixels.shape;
  const cv::Rect region =
      shape.frames > 1 && shape.width >= kMinWidth ? find_actor_region(clip) : cv::Rect();
  if (!region.empty()) {
    if (Track track = track_in_region(clip, region); track.found) return track;
  }
  return {false, std::vector<Box>(shape.frames, {0, 0, 1.0 * shape.width, 1.0 * shape.height})};
}

}  // namespace spikemotion
