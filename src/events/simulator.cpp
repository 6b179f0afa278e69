#include <array>
#include <cmath>

#include "decoder.h"

namespace spikemotion {

EventStream simulate_events(const Volume<uint8_t>& frames, double rate, double contrast_threshold) {
  const Shape shape = frames.shape;
  if (shape.channels != 1 || !(rate >= 1e-3) || rate > 1e6 || !(contrast_threshold >= 0.01)) {
    fail(
        "expected 1 channel, rate from 0.001 to 1e6 and contrast_threshold of at least 0.01; got "
        "{}, {} and {}",
        shape.channels, rate, contrast_threshold);
  }
  events::validate_sensor_size(shape.width, shape.height);
  const double period = 1e6 / rate;
  EventStream stream{
      .width = shape.width, .height = shape.height, .end = std::llround(shape.frames * period)};
  if (shape.frames == 0) return stream;

  // Log intensity in thresholds. The offset models dark current, and keeps noise in shadows from
  // firing.
  constexpr double kDarkOffset = 8;
  std::array<double, 256> levels{};
  for (size_t value = 0; value < levels.size(); ++value) {
    levels[value] = std::log(value + kDarkOffset) / contrast_threshold;
  }
  std::vector<double> references;
  for (const uint8_t value : frames.frame(0)) references.push_back(levels[value]);

  for (int frame = 1; frame < shape.frames; ++frame) {
    const auto first_index = std::ssize(stream.events);
    const auto previous = frames.frame(frame - 1);
    const auto current = frames.frame(frame);
    for (size_t pixel = 0; pixel < references.size(); ++pixel) {
      const double from = levels[previous[pixel]];
      const double to = levels[current[pixel]];
      const double step = to > from ? 1 : -1;
      for (double& reference = references[pixel]; to != from && (to - reference) * step >= 1;) {
        reference += step;
        const double fraction = std::clamp((reference - from) / (to - from), 0.0, 1.0);
        stream.events.push_back({std::llround((frame - 1 + fraction) * period),
                                 static_cast<uint16_t>(pixel % shape.width),
                                 static_cast<uint16_t>(pixel / shape.width), step > 0});
      }
    }
    if (stream.events.size() > kMaxEventCount) {
      fail("more than the limit of {} events by frame {}; raise contrast_threshold ({})",
           kMaxEventCount, frame, contrast_threshold);
    }
    std::ranges::stable_sort(stream.events.begin() + first_index, stream.events.end(), {},
                             &Event::t);
  }
  return stream;
}

}  // namespace spikemotion
