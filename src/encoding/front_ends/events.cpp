// The front ends of events. Each sums them, without hot pixels, in bins of time and space.
#include <algorithm>
#include <cmath>

#include "spikemotion/core/error.h"
#include "spikemotion/encoding/transform.h"

namespace spikemotion {
namespace {

constexpr ParameterSpec kEventSize = {
    "event_size",
    64,
    1,
    kMaxSensorSize,
    true,
    "Events: merge pixels in squares, so that the sensor's area is about this squared."};
constexpr ParameterSpec kEventSeconds = {
    "event_seconds",
    0,
    0,
    1e6,
    false,
    "Events: the length of a time bin; 0 derives it from the typical duration."};

struct EventBins {
  Shape shape;
  /// The microseconds of a bin.
  double period = 1;
  /// With x and y in bins, and t from the recording's start.
  std::vector<Event> events;

  int get_frame(const Event& event) const {
    return std::min(static_cast<int>(static_cast<double>(event.t) / period), shape.frames - 1);
  }
};

EventBins bin_events(const TransformInput& input, const Parameters& parameters) {
  constexpr double kMaxBins = 1 << 25;
  EventStream stream = std::get<EventStream>(input.get_recording());
  // The bounds of a few events say little about the sensor.
  const double side = stream.has_stated_size ? std::sqrt(1.0 * stream.width * stream.height)
                                             : parameters.input.sensor_size;
  const int pitch = std::max(1, static_cast<int>(std::lround(side / parameters.get(kEventSize))));
  // A typical recording has 4 bins at 0.1 s, and twice as many at four times that.
  double seconds = parameters.get(kEventSeconds);
  if (const double typical = parameters.input.seconds; seconds == 0) {
    seconds = typical / std::clamp(4 * std::sqrt(typical / 0.1), 4.0, 64.0);
  }
  const auto duration = static_cast<double>(stream.end - stream.start);
  const double frames = std::max(1.0, std::round(duration / 1e6 / seconds));
  const int height = (stream.height + pitch - 1) / pitch;
  const int width = (stream.width + pitch - 1) / pitch;
  if (frames * height * width > kMaxBins) {
    fail(
        "{:.0f} time bins of {}x{} exceed the limit of {} bins; label a long recording with "
        "predict --timeline, train on excerpts, or increase event_seconds ({:g})",
        frames, width, height, kMaxBins, seconds);
  }
  remove_hot_pixels(stream);
  for (Event& event : stream.events) {
    event.t -= stream.start;
    if (pitch == 1) continue;
    event.x /= pitch;
    event.y /= pitch;
  }
  return {{static_cast<int>(frames), height, width, 2},
          std::max(1.0, duration / frames),
          std::move(stream.events)};
}

Volume<float> count_events(TransformInput& input, const Parameters& parameters) {
  const EventBins bins = bin_events(input, parameters);
  Volume<float> counts(bins.shape);
  for (const Event& event : bins.events)
    ++counts.at(bins.get_frame(event), event.y, event.x, event.p);
  return counts;
}

Volume<float> compute_event_gradient(TransformInput& input, const Parameters& parameters) {
  const Volume<float>& counts = input.apply_cached("event-counts", parameters);
  const auto [frames, height, width, channels] = counts.shape;
  Volume<float> gradient(counts.shape);
  // The signed root of the net change, with a border of zeros.
  Volume<float> change({1, height + 2, width + 2, 1});
  const int stride = width + 2;
  for (int t = 0; t < frames; ++t) {
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        const float net = counts.at(t, y, x, 1) - counts.at(t, y, x, 0);
        change.at(0, y + 1, x + 1) = std::copysign(std::sqrt(std::abs(net)), net);
      }
    }
    for (int y = 0; y < height; ++y) {
      const float* top = &change.at(0, y, 0);
      const float* middle = top + stride;
      const float* bottom = middle + stride;
      float* output = &gradient.at(t, y, 0);
      // Sobel's operator.
      for (int x = 0; x < width; ++x) {
        output[2 * x] =
            top[x + 2] - top[x] + 2 * (middle[x + 2] - middle[x]) + bottom[x + 2] - bottom[x];
        output[2 * x + 1] =
            bottom[x] - top[x] + 2 * (bottom[x + 1] - top[x + 1]) + bottom[x + 2] - top[x + 2];
      }
    }
  }
  return gradient;
}

// An edge comes from the side where its polarity fired last. Each event adds the first moment of
// that polarity's time surface, which decays linearly over two time bins.
Volume<float> compute_event_flow(TransformInput& input, const Parameters& parameters) {
  constexpr int kRadius = 2;
  const EventBins bins = bin_events(input, parameters);
  Volume<float> flow(bins.shape);
  // (polarity, y, x): when each surface reaches 0, in units of its decay time.
  Volume<float> expiry({2, bins.shape.height + 2 * kRadius, bins.shape.width + 2 * kRadius, 1});
  for (const Event& event : bins.events) {
    const auto time = static_cast<float>(static_cast<double>(event.t) / (2 * bins.period));
    float x = 0;
    float y = 0;
    for (int dy = -kRadius; dy <= kRadius; ++dy) {
      const float* row = &expiry.at(event.p, event.y + kRadius + dy, event.x + kRadius);
      for (int dx = -kRadius; dx <= kRadius; ++dx) {
        const float surface = std::max(row[dx], time) - time;
        x -= static_cast<float>(dx) * surface;
        y -= static_cast<float>(dy) * surface;
      }
    }
    expiry.at(event.p, event.y + kRadius, event.x + kRadius) = time + 1;
    float* output = &flow.at(bins.get_frame(event), event.y, event.x);
    output[0] += x;
    output[1] += y;
  }
  return flow;
}

TensorSpec get_event_vector_spec(const InputSpec&, const Parameters&) {
  return {.channels = 2, .is_signed = true, .negated_channel = 0};
}

}  // namespace

Transform make_event_counts_transform() {
  return {"event-counts",
          InputType::kEvents,
          {kEventSize, kEventSeconds},
          [](const InputSpec&, const Parameters&) { return TensorSpec{.channels = 2}; },
          count_events};
}

Transform make_event_gradient_transform() {
  return {"event-gradient",
          InputType::kEvents,
          {kEventSize, kEventSeconds},
          get_event_vector_spec,
          compute_event_gradient};
}

Transform make_event_flow_transform() {
  return {"event-flow",
          InputType::kEvents,
          {kEventSize, kEventSeconds},
          get_event_vector_spec,
          compute_event_flow};
}

}  // namespace spikemotion
