#include "spikemotion/points/points.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "spikemotion/core/parallel.h"
#include "spikemotion/points/hats.h"
#include "spikemotion/vision/opencv_view.h"
#include "spikemotion/vision/resample.h"

namespace spikemotion {
namespace {

// Spatiotemporal pursuit runs on batches of at most this many frames, which bounds the memory.
constexpr int kMaxBatchFrames = 64;

// (y, x), so that sorting scans the rows from the top.
using Position = std::array<float, 2>;

void append_coordinates(std::vector<Position> positions, Ordering ordering,
                        std::vector<float>& features) {
  if (ordering == Ordering::kSorted) {
    // Raster order, in lines of equal length. Sorted by y alone, the x at one index of the vector
    // would be that of the left side in one clip and of the right in the next.
    std::ranges::sort(positions);
    const auto line = static_cast<size_t>(std::ceil(std::sqrt(positions.size())));
    for (size_t i = 0; i < positions.size(); i += line) {
      std::ranges::stable_sort(
          std::span(positions).subspan(i, std::min(line, positions.size() - i)), {},
          [](const Position& position) { return position[1]; });
    }
  }
  for (const Position& position : positions)
    features.insert(features.end(), {position[1], position[0]});
}

// The frame in which the silhouette is widest, among those at the centre of `count` frames.
int find_widest_pose(const Volume<uint8_t>& masks, int count) {
  int best = count / 2;
  double widest = 0;
  for (int t = count / 2; t - count / 2 + count <= masks.shape.frames; ++t) {
    const cv::Moments moments = cv::moments(wrap_frame(masks, t));
    if (moments.mu20 <= widest * moments.m00) continue;
    widest = moments.mu20 / moments.m00;
    best = t;
  }
  return best;
}

SpikeSequence select_frames(const Volume<uint8_t>& view, const Volume<uint8_t>& masks,
                            const PointSettings& settings) {
  const int count = settings.frames > 0 ? settings.frames : view.shape.frames;
  const bool aligned = settings.align && !masks.values.empty() && count < view.shape.frames;
  const int first = aligned ? find_widest_pose(masks, count) - count / 2 : 0;
  const auto select = [&](const Volume<uint8_t>& frames) {
    return aligned ? slice_frames(frames, first, count) : spread_frames(frames, count);
  };
  SpikeSequence sequence{to_grey(select(view))};
  if (settings.remove_background && !masks.values.empty()) sequence.masks = select(masks);
  return sequence;
}

Position get_normalized_position(const SpikePoint& spike, const Shape& shape) {
  return {(static_cast<float>(spike.y) + 0.5F) / static_cast<float>(shape.height),
          (static_cast<float>(spike.x) + 0.5F) / static_cast<float>(shape.width)};
}

std::vector<float> count_spikes(const SpikeSequence& sequence, const PointSettings& settings) {
  const Extent& cells = settings.cells;
  Volume<float> counts({cells.frames, cells.height, cells.width, settings.hat_frames});
  for (const SpikePoint& spike : sequence.spikes) {
    const Position position = get_normalized_position(spike, sequence.frames.shape);
    counts.at(spike.frame * cells.frames / sequence.frames.shape.frames,
              static_cast<int>(position[0] * static_cast<float>(cells.height)),
              static_cast<int>(position[1] * static_cast<float>(cells.width)), spike.profile) += 1;
  }
  return counts.values;
}

}  // namespace

SpikeSequence find_spikes(const Volume<uint8_t>& view, const Volume<uint8_t>& masks,
                          const PointSettings& settings) {
  SpikeSequence sequence = select_frames(view, masks, settings);
  const int frames = sequence.frames.shape.frames;
  const int batch_count = settings.hat_frames == 1 ? frames : (frames - 1) / kMaxBatchFrames + 1;
  std::vector<std::vector<SpikePoint>> found(batch_count);
  parallel_for(batch_count, [&](size_t i) {
    const auto first = static_cast<int>(i * frames / batch_count);
    const auto count = static_cast<int>((i + 1) * frames / batch_count) - first;
    found[i] = run_matching_pursuit(slice_frames(sequence.frames, first, count),
                                    {settings.spikes * count, settings.scales, settings.hat_frames},
                                    sequence.masks.values.empty()
                                        ? sequence.masks
                                        : slice_frames(sequence.masks, first, count));
    for (SpikePoint& spike : found[i]) spike.frame += first;
  });
  for (const auto& part : found)
    sequence.spikes.insert(sequence.spikes.end(), part.begin(), part.end());
  return sequence;
}

size_t count_neurons(const SpikeSequence& sequence, const PointSettings& settings) {
  const Shape& shape = sequence.frames.shape;
  const int depth = std::min(settings.hat_frames, shape.frames);
  return Retina(shape.height, shape.width, settings.scales).size() * depth *
         (shape.frames - depth + 1);
}

std::vector<float> compute_spike_features(const SpikeSequence& sequence,
                                          const PointSettings& settings) {
  if (settings.ordering == Ordering::kCounts) return count_spikes(sequence, settings);
  std::vector<std::vector<Position>> positions(sequence.frames.shape.frames);
  for (const SpikePoint& spike : sequence.spikes) {
    // From the middle of the view, since the SVM's kernels do best on centred values.
    const Position position = get_normalized_position(spike, sequence.frames.shape);
    positions[spike.frame].push_back({position[0] - 0.5F, position[1] - 0.5F});
  }
  std::vector<float> features;
  for (std::vector<Position>& frame : positions) {
    frame.resize(settings.spikes);
    append_coordinates(frame, settings.ordering, features);
  }
  return features;
}

size_t count_spike_features(const PointSettings& settings) {
  if (settings.ordering != Ordering::kCounts) return size_t{2} * settings.frames * settings.spikes;
  return static_cast<size_t>(settings.cells.count()) * settings.hat_frames;
}

std::vector<float> compute_joint_features(const Volume<float>& joints, Ordering ordering) {
  std::vector<float> features;
  for (int t = 0; t < joints.shape.frames; ++t) {
    std::vector<Position> positions(joints.shape.height);
    for (int j = 0; j < joints.shape.height; ++j) {
      positions[j] = {joints.at(t, j, 0, 1), joints.at(t, j, 0, 0)};
    }
    append_coordinates(positions, ordering, features);
  }
  return features;
}

}  // namespace spikemotion
