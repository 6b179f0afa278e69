#include "recording_images.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "spikemotion/core/overloaded.h"
#include "spikemotion/vision/opencv_view.h"
#include "text_table.h"

namespace spikemotion {
namespace {

// Files name no bones, so each point is joined to its parent in a minimum spanning tree of the
// points' largest distances over time, which are smallest along rigid parts.
std::vector<int> find_parent_points(const Volume<float>& joints) {
  const int count = joints.shape.height;
  const std::vector<int> frames = image::spread_indices(joints.shape.frames, 32);
  const auto measure_distance = [&](int a, int b) {
    float max_square = NAN;
    for (const int t : frames) {
      float square = 0;
      for (int c = 0; c < joints.shape.channels; ++c) {
        square += std::pow(joints.at(t, a, 0, c) - joints.at(t, b, 0, c), 2.0F);
      }
      max_square = std::fmax(max_square, square);
    }
    return max_square;
  };
  std::vector<int> parents(std::from_range, std::views::iota(0, count));
  std::vector<int> remaining = parents;
  std::vector<float> distances(count, INFINITY);
  while (!remaining.empty()) {
    const int nearest = std::ranges::min(remaining, {}, [&](int i) { return distances[i]; });
    std::erase(remaining, nearest);
    for (const int i : remaining) {
      if (const float distance = measure_distance(nearest, i); distance < distances[i]) {
        distances[i] = distance;
        parents[i] = nearest;
      }
    }
  }
  return parents;
}

image::Frames draw_skeletons(const PoseSequence& pose, int max_count) {
  constexpr int kSide = 180;
  const auto [frame_count, point_count, individual_count, dimension] = pose.joints.shape;
  const std::vector<int> frames = image::spread_indices(frame_count, max_count);
  // 3D coordinates usually have y up.
  const auto get_point = [&](int t, int point, int individual) {
    const float* values = &pose.joints.at(t, point, individual);
    return cv::Point2d(values[0], dimension == 3 ? -values[1] : values[1]);
  };
  cv::Point2d low(INFINITY, INFINITY);
  cv::Point2d high = -low;
  for (const auto [t, point, individual] : std::views::cartesian_product(
           frames, std::views::iota(0, point_count), std::views::iota(0, individual_count))) {
    const cv::Point2d position = get_point(t, point, individual);
    low = {std::fmin(low.x, position.x), std::fmin(low.y, position.y)};
    high = {std::fmax(high.x, position.x), std::fmax(high.y, position.y)};
  }
  const double scale = 0.85 * kSide / std::max({high.x - low.x, high.y - low.y, 1e-12});
  const auto project = [&](cv::Point2d position) {
    return (position - (low + high) / 2) * scale + cv::Point2d(kSide, kSide) / 2;
  };
  const std::vector<int> parents = find_parent_points(pose.joints);
  image::Frames images({static_cast<int>(frames.size()), kSide, kSide, 3}, 24);
  for (const auto [index, individual, point] : std::views::cartesian_product(
           std::views::iota(0, images.shape.frames), std::views::iota(0, individual_count),
           std::views::iota(0, point_count))) {
    const cv::Point2d position = project(get_point(frames[index], point, individual));
    const cv::Point2d parent = project(get_point(frames[index], parents[point], individual));
    if (std::isnan(position.x)) continue;
    const cv::Scalar color =
        individual % 2 == 0 ? cv::Scalar(255, 150, 0) : cv::Scalar(0, 190, 255);
    cv::Mat canvas = wrap_frame(images, index);
    if (!std::isnan(parent.x)) cv::line(canvas, position, parent, color, 1, cv::LINE_AA);
    cv::circle(canvas, position, 2, color, cv::FILLED, cv::LINE_AA);
  }
  return images;
}

image::Frames draw_events(const EventStream& stream, int count) {
  const int cell = std::max(stream.width, stream.height) / 256 + 1;
  Volume<float> counts({count, (stream.height - 1) / cell + 1, (stream.width - 1) / cell + 1, 2});
  for (const Event& event : stream.events) {
    const double fraction = static_cast<double>(event.t - stream.start) /
                            static_cast<double>(stream.end - stream.start);
    ++counts.at(std::min(static_cast<int>(fraction * count), count - 1), event.y / cell,
                event.x / cell, 1 - event.p);
  }
  return image::blend_channels(counts, image::find_display_max(counts));
}

}  // namespace

image::Frames draw_recording(const Recording& recording, int max_count) {
  return std::visit(
      Overloaded{[&](const Clip& clip) { return image::make_preview(clip.pixels, max_count, 256); },
                 [&](const EventStream& stream) { return draw_events(stream, max_count); },
                 [&](const PoseSequence& pose) { return draw_skeletons(pose, max_count); },
                 [&](const ResponseSequence& responses) {
                   Volume<float> values = responses.values;
                   if (responses.is_spike_times) {
                     for (float& value : values.values) value = std::max(0.0F, 1 - value);
                   }
                   return image::make_preview(
                       image::blend_channels(values, image::find_display_max(values)), max_count,
                       256);
                 }},
      recording);
}

std::string describe_recording(const Recording& recording) {
  const auto describe_frames = [](const Shape& shape) {
    return std::format("The recipe samples {} of {}×{}.", format_count(shape.frames, "frame"),
                       shape.width, shape.height);
  };
  return std::visit(
      Overloaded{[&](const Clip& clip) { return describe_frames(clip.pixels.shape); },
                 [&](const EventStream& stream) {
                   return std::format(
                       "{} on {}×{} pixels in {:.3g} s. Orange is brighter and blue is darker.",
                       format_count(stream.events.size(), "event"), stream.width, stream.height,
                       get_duration(recording));
                 },
                 [](const PoseSequence& pose) {
                   const Shape& shape = pose.joints.shape;
                   return std::format(
                       "{} of {} with {} in {}D. Lines join the points that stay closest.",
                       format_count(shape.frames, "frame"), format_count(shape.width, "individual"),
                       format_count(shape.height, "point"), shape.channels);
                 },
                 [&](const ResponseSequence& own) { return describe_frames(own.values.shape); }},
      recording);
}

}  // namespace spikemotion
