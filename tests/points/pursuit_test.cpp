#include "spikemotion/points/pursuit.h"

#include <algorithm>
#include <cmath>

#include "spikemotion/core/random.h"
#include "spikemotion/points/hats.h"
#include "spikemotion/points/points.h"
#include "support/support.h"

namespace spikemotion {
namespace {

using ::testing::ElementsAre;

// Stores the residual explicitly, and recomputes every inner product over the full receptive field.
class ReferencePursuit {
 public:
  ReferencePursuit(const Volume<uint8_t>& frames, const PursuitSettings& settings)
      : shape_(frames.shape), profiles_(make_temporal_profiles(settings.frames)) {
    for (int scale = 0; scale < settings.scales; ++scale) {
      const Hat& hat = hats_.emplace_back(scale);
      std::vector<double>& field = fields_.emplace_back();
      for (int dy = -hat.radius; dy <= hat.radius; ++dy) {
        for (int dx = -hat.radius; dx <= hat.radius; ++dx) field.push_back(hat.at(dy, dx));
      }
    }
    margin_ = hats_.back().radius;
    residual_ =
        Volume<double>({shape_.frames, shape_.height + 2 * margin_, shape_.width + 2 * margin_, 1});
    for (int t = 0; t < shape_.frames; ++t) {
      for (int y = -margin_; y < shape_.height + margin_; ++y) {
        for (int x = -margin_; x < shape_.width + margin_; ++x) {
          residual_.at(t, y + margin_, x + margin_) =
              frames.at(t, std::clamp(y, 0, shape_.height - 1), std::clamp(x, 0, shape_.width - 1));
        }
      }
    }
  }

  SpikePoint find_strongest(const Volume<uint8_t>& masks) {
    const auto depth = static_cast<int>(profiles_.rows);
    SpikePoint best;
    for (int map = 0; map < (shape_.frames - depth + 1) * depth; ++map) {
      for (int scale = 0; scale < std::ssize(hats_); ++scale) {
        const int stride = 1 << scale;
        for (int y = stride / 2; y < shape_.height; y += stride) {
          for (int x = stride / 2; x < shape_.width; x += stride) {
            if (!masks.values.empty() && masks.at(map / depth + depth / 2, y, x) == 0) continue;
            SpikePoint spike{map / depth, y, x, scale, map % depth};
            spike.coefficient = static_cast<float>(subtract(spike));
            if (std::abs(spike.coefficient) > std::abs(best.coefficient)) best = spike;
          }
        }
      }
    }
    return best;
  }

  // Returns the response before the subtraction.
  double subtract(const SpikePoint& spike) {
    const int radius = hats_[spike.scale].radius;
    double response = 0;
    for (size_t t = 0; t < profiles_.columns; ++t) {
      const double weight = profiles_.at(spike.profile, t);
      const double* field = fields_[spike.scale].data();
      for (int dy = -radius; dy <= radius; ++dy) {
        double* row = &residual_.at(spike.frame + static_cast<int>(t), spike.y + margin_ + dy,
                                    spike.x + margin_);
        for (int dx = -radius; dx <= radius; ++dx, ++field) {
          response += weight * *field * row[dx];
          row[dx] -= spike.coefficient * weight * *field;
        }
      }
    }
    return response;
  }

  double compute_energy() const {
    double sum = 0;
    for (const double value : residual_.values) sum += value * value;
    return sum;
  }

 private:
  Shape shape_;
  Matrix profiles_;
  std::vector<Hat> hats_;
  std::vector<std::vector<double>> fields_;
  int margin_ = 0;
  Volume<double> residual_;
};

// Blobs of many sizes on noise, so that every scale has a strong response.
Volume<uint8_t> make_blobs(Shape shape, uint64_t seed) {
  Random random(seed);
  Volume<uint8_t> frames(shape);
  for (uint8_t& pixel : frames.values) pixel = 110 + random.uniform_index(30);
  for (int blob = 0; blob < 8 * shape.frames; ++blob) {
    const double radius = shape.width / random.uniform(2, 16);
    const double row = random.uniform(0, shape.height);
    const double column = random.uniform(0, shape.width);
    const int shade = blob % 2 == 0 ? 25 : -25;
    for (int i = 0; i < shape.height * shape.width; ++i) {
      const int y = i / shape.width;
      if (std::hypot(y - row, i % shape.width - column) < radius)
        frames.frame(blob / 8)[i] += shade;
    }
  }
  return frames;
}

void expect_reference_spikes(Shape shape, const PursuitSettings& settings,
                             const Volume<uint8_t>& masks = {}) {
  const Volume<uint8_t> frames = make_blobs(shape, shape.size());
  const std::vector<SpikePoint> spikes = run_matching_pursuit(frames, settings, masks);
  ASSERT_EQ(spikes.size(), settings.spikes);
  ReferencePursuit reference(frames, settings);
  const auto neuron = [](const SpikePoint& s) {
    return std::tuple(s.frame, s.y, s.x, s.scale, s.profile);
  };
  for (const SpikePoint& spike : spikes) {
    const SpikePoint expected = reference.find_strongest(masks);
    ASSERT_EQ(neuron(spike), neuron(expected));
    EXPECT_NEAR(spike.coefficient, expected.coefficient, 0.01);
    reference.subtract(expected);
  }
}

TEST(hat, zero_mean_unit_norm) {
  for (int scale = 0; scale < kMaxScales; ++scale) {
    const Hat hat(scale);
    double sum = 0;
    double squares = 0;
    for (int dy = -hat.radius; dy <= hat.radius; ++dy) {
      for (int dx = -hat.radius; dx <= hat.radius; ++dx) {
        sum += hat.at(dy, dx);
        squares += std::pow(hat.at(dy, dx), 2);
      }
    }
    EXPECT_NEAR(sum, 0, 1e-4);
    EXPECT_NEAR(squares, 1, 1e-4);
  }
}

TEST(pursuit, matches_reference) { expect_reference_spikes({1, 21, 26, 1}, {30, 4}); }

TEST(pursuit, matches_reference_at_all_scales) { expect_reference_spikes({1, 33, 35, 1}, {12, 6}); }

TEST(pursuit, matches_reference_with_time_and_mask) {
  const Shape shape{5, 10, 13, 1};
  Volume<uint8_t> masks(shape);
  Random random(1);
  for (uint8_t& pixel : masks.values) pixel = random.uniform_index(2);
  expect_reference_spikes(shape, {30, 3, 3}, masks);
}

TEST(pursuit, residual_energy) {
  for (const int depth : {1, 2}) {
    const Volume<uint8_t> frames = make_blobs({2 * depth - 1, 48, 64, 1}, 5);
    const PursuitSettings settings{15, 6, depth};
    ReferencePursuit reference(frames, settings);
    double energy = reference.compute_energy();
    for (const SpikePoint& spike : run_matching_pursuit(frames, settings)) {
      reference.subtract(spike);
      const double before = std::exchange(energy, reference.compute_energy());
      EXPECT_NEAR((before - energy) / std::pow(spike.coefficient, 2), 1, 1e-3);
    }
  }
}

TEST(pursuit, flat_image_or_empty_mask) {
  const Shape shape{1, 40, 50, 1};
  EXPECT_TRUE(run_matching_pursuit(Volume<uint8_t>(shape, 255), {}).empty());
  EXPECT_TRUE(run_matching_pursuit(make_blobs(shape, 1), {}, Volume<uint8_t>(shape)).empty());
  EXPECT_TRUE(run_matching_pursuit(Volume<uint8_t>({1, 1, 1, 1}, 9), {}).empty());
}

TEST(points, sorted_order) {
  Volume<float> joints({1, 4, 1, 2});
  joints.values = {9, 7, 8, 1, 2, 8, 3, 2};
  EXPECT_THAT(compute_joint_features(joints, Ordering::kSorted),
              ElementsAre(3, 2, 8, 1, 2, 8, 9, 7));
  EXPECT_EQ(compute_joint_features(joints, Ordering::kIdentity), joints.values);
}

TEST(points, single_dot) {
  Volume<uint8_t> view({1, 20, 40, 1});
  view.at(0, 4, 34) = 255;
  PointSettings settings{.frames = 2, .spikes = 1, .cells = {1, 2, 2}};
  const SpikeSequence sequence = find_spikes(view, {}, settings);
  const auto x = ::testing::FloatEq(14.5F / 40);
  const auto y = ::testing::FloatEq(-5.5F / 20);
  EXPECT_THAT(compute_spike_features(sequence, settings), ElementsAre(x, y, x, y));
  settings.ordering = Ordering::kCounts;
  EXPECT_THAT(compute_spike_features(sequence, settings), ElementsAre(0, 2, 0, 0));
}

TEST(points, aligned_frames) {
  Volume<uint8_t> view({12, 8, 16, 1});
  Volume<uint8_t> masks(view.shape);
  for (int t = 0; t < 12; ++t) {
    view.at(t, 0, 0) = t;
    std::fill_n(&masks.at(t, 4, 0), t == 7 ? 12 : 3, 255);
  }
  const SpikeSequence sequence = find_spikes(view, masks, {.frames = 3, .align = true});
  EXPECT_EQ(sequence.frames.at(0, 0, 0), 6);
  EXPECT_EQ(sequence.frames.at(2, 0, 0), 8);
}

}  // namespace
}  // namespace spikemotion
