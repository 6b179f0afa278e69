#include "spikemotion/points/pursuit.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "overlap.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/parallel.h"
#include "spikemotion/points/hats.h"

namespace spikemotion {
namespace {

// Below this a response is rounding noise on a flat image.
constexpr float kMinResponse = 0.5F;
constexpr size_t kMaxNeurons = size_t{1} << 26;

// The bits of a magnitude, which as an integer keep its order and let a maximum vectorise. A closed
// gate is 0, and an open one has every bit but the sign.
int32_t get_magnitude_bits(float response, int32_t gate = INT32_MAX) {
  return std::bit_cast<int32_t>(response) & gate;
}

int32_t find_maximum(std::span<const int32_t> magnitudes) {
  int32_t peak = 0;
  for (const int32_t value : magnitudes) peak = std::max(peak, value);
  return peak;
}

// The neurons of one first frame and one temporal profile. Most rows never contain a winner, so
// inhibition is lazy: a spike only raises the upper bound of each row that it overlaps, and is
// applied to a row when that row's bound is the maximum.
struct ResponseMap {
  std::vector<float> responses;
  // With the coefficient scaled by the overlap in time.
  std::vector<SpikePoint> inhibitors;
  // For each row: an upper bound on its magnitudes, and the number of inhibitors applied.
  std::vector<int32_t> bounds;
  std::vector<size_t> applied;
};

class Pursuit {
 public:
  Pursuit(const Volume<uint8_t>& frames, const PursuitSettings& settings,
          const Volume<uint8_t>& masks)
      : retina_(frames.shape.height, frames.shape.width, settings.scales),
        depth_(std::min(settings.frames, frames.shape.frames)),
        starts_(frames.shape.frames - depth_ + 1),
        profiles_(make_temporal_profiles(depth_)) {
    if (retina_.size() * starts_ * depth_ > kMaxNeurons) {
      fail("a pursuit over {} frames of {}x{} exceeds the limit of {} neurons; reduce view_size",
           frames.shape.frames, frames.shape.width, frames.shape.height, kMaxNeurons);
    }
    for (int scale = 0; scale < std::ssize(retina_.levels()); ++scale) {
      const Retina::Level& level = retina_.levels()[scale];
      first_rows_.push_back(rows_.size());
      for (int y = 0; y < level.rows; ++y) {
        rows_.push_back({scale, level.hat.pixel(y),
                         level.begin + static_cast<size_t>(y) * level.columns, level.columns});
      }
    }
    for (int start = 0; start < starts_; ++start) append_gate_mask(masks, start + depth_ / 2);
    respond(frames);
  }

  SpikePoint find_strongest() {
    while (true) {
      const int32_t peak = find_maximum(peaks_);
      if (peak == 0) return {};
      const auto index = static_cast<int>(std::ranges::find(peaks_, peak) - peaks_.begin());
      const ResponseMap& map = maps_[index];
      const size_t r = std::ranges::find(map.bounds, peak) - map.bounds.begin();
      if (map.applied[r] < map.inhibitors.size()) {
        // One sweep finds the map's exact peak: only a row whose bound exceeds `best` can contain
        // it.
        apply_inhibition(index, r);
        int32_t best = map.bounds[r];
        for (size_t other = 0; other < rows_.size(); ++other) {
          if (map.bounds[other] <= best) continue;
          if (map.applied[other] < map.inhibitors.size()) apply_inhibition(index, other);
          best = std::max(best, map.bounds[other]);
        }
        peaks_[index] = best;
        continue;
      }
      const Row& row = rows_[r];
      const float* responses = &map.responses[row.begin];
      int x = 0;
      while (get_magnitude_bits(responses[x], gates_[index / depth_][row.begin + x]) != peak) ++x;
      return {index / depth_, row.y,          get_hat(row.scale).pixel(x),
              row.scale,      index % depth_, responses[x]};
    }
  }

  void inhibit(const SpikePoint& spike) {
    for (int start = std::max(spike.frame - depth_ + 1, 0);
         start < std::min(spike.frame + depth_, starts_); ++start) {
      for (int profile = 0; profile < depth_; ++profile) {
        float temporal_overlap = 0;
        for (int t = std::max(start, spike.frame); t < std::min(start, spike.frame) + depth_; ++t) {
          temporal_overlap +=
              profiles_.at(profile, t - start) * profiles_.at(spike.profile, t - spike.frame);
        }
        if (std::abs(temporal_overlap) < 1e-6F) continue;
        SpikePoint inhibitor = spike;
        inhibitor.coefficient *= temporal_overlap;
        queue_inhibition(start * depth_ + profile, inhibitor);
      }
    }
  }

 private:
  struct Row {
    int scale;
    int y;
    size_t begin;
    int columns;
  };

  const Hat& get_hat(int scale) const { return retina_.levels()[scale].hat; }

  // The half-open range of the neurons within `radius` of `pixel`, among `count` along an axis.
  std::pair<int, int> get_neuron_range(int scale, int pixel, int radius, int count) const {
    return {get_hat(scale).count_neurons(std::max(pixel - radius, 0)),
            std::min(get_hat(scale).count_neurons(pixel + radius + 1), count)};
  }

  void append_gate_mask(const Volume<uint8_t>& masks, int frame) {
    std::vector<int32_t>& gates = gates_.emplace_back(retina_.size(), INT32_MAX);
    if (masks.values.empty()) return;
    for (const Row& row : rows_) {
      const uint8_t* pixel = &masks.at(frame, row.y, get_hat(row.scale).pixel(0));
      for (int x = 0; x < row.columns; ++x) {
        if (pixel[x << row.scale] == 0) gates[row.begin + x] = 0;
      }
    }
  }

  void respond(const Volume<uint8_t>& frames) {
    std::vector<std::vector<float>> frame_responses(frames.shape.frames);
    parallel_for(frame_responses.size(), [&](size_t t) {
      const std::span<const uint8_t> pixels = frames.frame(static_cast<int>(t));
      frame_responses[t] = retina_.respond(std::vector<float>(pixels.begin(), pixels.end()));
    });
    for (int index = 0; index < starts_ * depth_; ++index) {
      maps_.push_back({std::vector<float>(retina_.size()),
                       {},
                       std::vector<int32_t>(rows_.size()),
                       std::vector<size_t>(rows_.size())});
      float* __restrict sum = maps_.back().responses.data();
      for (int t = 0; t < depth_; ++t) {
        const float weight = profiles_.at(index % depth_, t);
        const std::vector<float>& frame = frame_responses[index / depth_ + t];
        for (size_t i = 0; i < frame.size(); ++i) sum[i] += weight * frame[i];
      }
      for (size_t r = 0; r < rows_.size(); ++r) apply_inhibition(index, r);
      peaks_.push_back(find_maximum(maps_.back().bounds));
    }
  }

  void queue_inhibition(int index, const SpikePoint& inhibitor) {
    ResponseMap& map = maps_[index];
    map.inhibitors.push_back(inhibitor);
    const float amount = std::abs(inhibitor.coefficient);
    for (int scale = 0; scale < std::ssize(first_rows_); ++scale) {
      const Overlap& overlap = Overlap::get_cached(inhibitor.scale, scale);
      const auto [top, end] =
          get_neuron_range(scale, inhibitor.y, overlap.get_radius(), retina_.levels()[scale].rows);
      for (size_t r = first_rows_[scale] + top; r < first_rows_[scale] + end; ++r) {
        map.bounds[r] = get_magnitude_bits(std::bit_cast<float>(map.bounds[r]) +
                                           amount * overlap.get_bound(rows_[r].y - inhibitor.y));
      }
    }
    peaks_[index] = find_maximum(map.bounds);
  }

  // Applies the pending inhibitors to row `r`, and makes its bound exact.
  void apply_inhibition(int index, size_t r) {
    ResponseMap& map = maps_[index];
    const Row row = rows_[r];
    float* responses = &map.responses[row.begin];
    for (const SpikePoint& inhibitor : std::span(map.inhibitors).subspan(map.applied[r])) {
      const Overlap& overlap = Overlap::get_cached(inhibitor.scale, row.scale);
      if (std::abs(row.y - inhibitor.y) > overlap.get_radius()) continue;
      const auto [left, end] =
          get_neuron_range(row.scale, inhibitor.x, overlap.get_radius(), row.columns);
      overlap.subtract(inhibitor.coefficient, row.y - inhibitor.y,
                       get_hat(row.scale).pixel(left) - inhibitor.x, responses + left, end - left);
    }
    map.applied[r] = map.inhibitors.size();
    const int32_t* gates = &gates_[index / depth_][row.begin];
    int32_t peak = 0;
    for (int x = 0; x < row.columns; ++x)
      peak = std::max(peak, get_magnitude_bits(responses[x], gates[x]));
    map.bounds[r] = peak;
  }

  Retina retina_;
  int depth_;
  int starts_;
  Matrix profiles_;
  std::vector<Row> rows_;
  std::vector<size_t> first_rows_;
  std::vector<std::vector<int32_t>> gates_;
  std::vector<ResponseMap> maps_;
  // The maximum bound of each map.
  std::vector<int32_t> peaks_;
};

}  // namespace

Matrix make_temporal_profiles(int frames) {
  Matrix profiles(frames, frames);
  for (int k = 0; k < frames; ++k) {
    for (int t = 0; t < frames; ++t) {
      profiles.at(k, t) = static_cast<float>(std::sqrt((k == 0 ? 1.0 : 2.0) / frames) *
                                             std::cos(std::numbers::pi * k * (t + 0.5) / frames));
    }
  }
  return profiles;
}

std::vector<SpikePoint> run_matching_pursuit(const Volume<uint8_t>& frames,
                                             const PursuitSettings& settings,
                                             const Volume<uint8_t>& masks) {
  if (frames.shape.channels != 1 || frames.values.empty() || settings.scales < 1 ||
      settings.frames < 1 || (!masks.values.empty() && masks.shape != frames.shape)) {
    fail(
        "matching pursuit: expected non-empty frames with 1 channel, masks of their shape, scales "
        ">= 1 and frames >= 1; got {} values in {} channels, {} mask values, scales = {} and "
        "frames = {}",
        frames.values.size(), frames.shape.channels, masks.values.size(), settings.scales,
        settings.frames);
  }
  Pursuit pursuit(frames, settings, masks);
  std::vector<SpikePoint> spikes;
  while (std::ssize(spikes) < settings.spikes) {
    const SpikePoint spike = pursuit.find_strongest();
    if (std::abs(spike.coefficient) < kMinResponse) break;
    pursuit.inhibit(spikes.emplace_back(spike));
  }
  return spikes;
}

}  // namespace spikemotion
