#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <memory>
#include <ranges>
#include <string>

#include "spikemotion/core/random.h"
#include "spikemotion/dataset/dataset.h"

namespace spikemotion {

/// A bright square that crosses a noisy frame by (dx, dy) pixels a frame.
inline Clip make_moving_square(int dx, int dy, uint64_t seed, int frames = 8, int side = 32) {
  Random random(seed);
  Clip clip{Volume<uint8_t>({frames, side, side, 1})};
  for (uint8_t& pixel : clip.pixels.values)
    pixel = static_cast<uint8_t>(60 + random.uniform_index(3));
  const int left = side / 2 - 5 - dx * frames / 2 + static_cast<int>(random.uniform_index(3));
  const int top = side / 2 - 5 - dy * frames / 2 + static_cast<int>(random.uniform_index(3));
  for (int t = 0; t < frames; ++t) {
    for (int y = 0; y < 8; ++y) {
      for (int x = 0; x < 8; ++x) clip.pixels.at(t, top + dy * t + y, left + dx * t + x) = 220;
    }
  }
  return clip;
}

/// Squares that move right, down or diagonally, in memory; one of each for every subject.
inline Dataset make_toy_dataset(int subjects = 4) {
  Dataset dataset{"toy"};
  const auto add = [&](const std::string& label, int dx, int dy, int subject) {
    dataset.samples.push_back(
        {.path = label + std::to_string(subject) + ".avi",
         .label = label,
         .subject = std::to_string(subject),
         .clip = std::make_shared<const Clip>(make_moving_square(dx, dy, dataset.samples.size()))});
  };
  for (int subject = 0; subject < subjects; ++subject) {
    add("right", 2, 0, subject);
    add("down", 0, 2, subject);
    add("diagonal", 2, 2, subject);
  }
  return dataset;
}

inline Sample make_clip_sample(Clip clip, const std::string& label = "") {
  return {.path = "new.avi", .label = label, .clip = std::make_shared<const Clip>(std::move(clip))};
}

/// A moving square of 12 frames at 15 frames a second.
inline Sample make_square_sample(int dx, int dy, uint64_t seed = 99) {
  return make_clip_sample({make_moving_square(dx, dy, seed, 12, 40).pixels, 15});
}

/// `class_size` samples of make_square_sample() for each label and its (dx, dy).
inline Dataset make_square_dataset(const std::map<std::string, std::pair<int, int>>& motions,
                                   int class_size = 5) {
  Dataset dataset{"squares"};
  for (const auto& [label, step] : motions) {
    for (int i = 0; i < class_size; ++i) {
      Sample sample = make_square_sample(step.first, step.second, dataset.samples.size());
      sample.path = label + std::to_string(i);
      sample.label = label;
      dataset.samples.push_back(sample);
    }
  }
  return dataset;
}

/// The mirror image of a grey clip.
inline Clip flip_grey_clip(Clip clip) {
  for (const auto row : std::views::chunk(clip.pixels.values, clip.pixels.shape.width)) {
    std::ranges::reverse(row);
  }
  return clip;
}

/// A smooth texture that moves by (dx, dy) pixels a frame.
inline Clip make_sliding_texture(double dx, double dy, int frames = 2, int side = 48) {
  Clip clip{Volume<uint8_t>({frames, side, side, 1})};
  for (int t = 0; t < frames; ++t) {
    for (int y = 0; y < side; ++y) {
      for (int x = 0; x < side; ++x) {
        const double wave = std::sin((x - dx * t) * 0.4) + std::sin((y - dy * t) * 0.45);
        clip.pixels.at(t, y, x) = static_cast<uint8_t>(128 + 55 * wave);
      }
    }
  }
  return clip;
}

}  // namespace spikemotion
