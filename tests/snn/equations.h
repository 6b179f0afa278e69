#pragma once

#include <rapidcheck.h>

#include <algorithm>
#include <array>
#include <span>
#include <sstream>

#include "snn/cases.h"
#include "snn/reference_layer.h"

namespace spikemotion {

/// Lists the first values that differ by more than `relative_tolerance`; empty if there are none.
template <class T>
std::string describe_differences(const char* name, const Volume<float>& actual,
                                 const Volume<T>& expected, double relative_tolerance = 0) {
  const Shape shape = expected.shape;
  std::ostringstream text;
  text.precision(9);
  if (actual.shape != shape) {
    text << name << ": expected " << shape.size() << " values, got " << actual.shape.size()
         << " in another shape\n";
    return text.str();
  }
  for (size_t i = 0, count = 0; i < shape.size() && count < 5; ++i) {
    const double ratio = actual.values[i] / static_cast<double>(expected.values[i]);
    if (actual.values[i] == expected.values[i] || std::abs(ratio - 1) < relative_tolerance)
      continue;
    const size_t pixel = i / shape.channels;
    text << name << "(frame " << i / shape.frame_size() << ", y "
         << pixel / shape.width % shape.height << ", x " << pixel % shape.width << ", filter "
         << i % shape.channels << "): expected " << expected.values[i] << ", got "
         << actual.values[i] << "\n";
    ++count;
  }
  return text.str();
}

inline void PrintTo(const Activity& activity, std::ostream* out) {
  *out << activity.neurons << " neurons, " << activity.spikes << " spikes, "
       << activity.synaptic_operations << " synaptic operations";
}

/// Spikes and counts must be exact, and sums bit-identical on every target.
inline testing::AssertionResult matches_equations(const Layer& layer, const Volume<float>& times,
                                                  float target_time = 0.5, Extent cells = {}) {
  Activity expected_activity;
  const Volume<float> expected_times = reference::fire(layer, times, expected_activity);
  const Spikes expected_spikes = from_spike_times(expected_times);
  const Spikes input = from_spike_times(times);
  Activity ignored;
  const Volume<float> sums = fire_and_pool(layer, input, target_time, cells, ignored);
  std::string report =
      describe_differences("sum", sums, reference::pool(expected_times, target_time, cells), 1e-5);
  run_on_every_target([&] {
    Activity activities[2];
    const Spikes spikes = fire(layer, input, activities[0]);
    std::string differences = describe_differences(
        "sum", fire_and_pool(layer, input, target_time, cells, activities[1]), sums);
    if (spikes != expected_spikes) {
      differences += "spike lists differ\n" +
                     describe_differences("time", to_spike_times(spikes), expected_times);
    }
    for (const Activity& activity : activities) {
      if (activity == expected_activity) continue;
      differences += "expected " + testing::PrintToString(expected_activity) + ", got " +
                     testing::PrintToString(activity) + "\n";
    }
    if (!differences.empty()) report += "on " + get_target_name() + ":\n" + differences;
  });
  return report.empty() ? testing::AssertionSuccess() : testing::AssertionFailure() << report;
}

inline int draw_integer(int low, int high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}

/// Frames of two channels in which each pixel has one spike, except for rows that are empty, half
/// empty, or have pixels with two spikes.
inline Volume<float> make_mostly_full_rows(int frames, int height, int width, Random& random) {
  Volume<float> times = make_random_times({frames, height, width, 2}, 1, 256, random);
  for (size_t start = 0; start < times.values.size(); start += 2 * static_cast<size_t>(width)) {
    const std::span row(&times.values[start], 2 * width);
    const auto kind = random.uniform_index(10);
    if (kind == 0) continue;
    for (int x = 0; x < width; ++x) row[2 * x + random.uniform_index(2)] = kNoSpike;
    if (kind == 1) std::ranges::fill(row, kNoSpike);
    if (kind == 2) std::ranges::fill(row.first(width), kNoSpike);
    if (kind == 3) std::ranges::copy(std::array{0.5F, 0.25F, kNoSpike, kNoSpike}, row.begin());
  }
  // Keeps the count of spikes above that of half the pixels.
  std::ranges::replace(std::span(times.values).last(2 * width), kNoSpike, 0.75F);
  return times;
}

}  // namespace spikemotion
