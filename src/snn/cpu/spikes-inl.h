// Compiled once for each vector target, so the guard toggles.
#if defined(SPIKEMOTION_SNN_CPU_SPIKES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIKEMOTION_SNN_CPU_SPIKES_INL_H
#undef SPIKEMOTION_SNN_CPU_SPIKES_INL_H
#else
#define SPIKEMOTION_SNN_CPU_SPIKES_INL_H
#endif

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "checks.h"
#include "cpu/simd-inl.h"

// Converts dense arrays to Spikes.
HWY_BEFORE_NAMESPACE();
namespace spikemotion::HWY_NAMESPACE {

/// The vector at `index`, with zeros past the end.
HWY_INLINE hn::Vec<Floats> load_padded(std::span<const float> values, size_t index) {
  if (HWY_LIKELY(index + kLanes <= values.size())) return hn::LoadU(Floats(), &values[index]);
  float padded[kLanes] = {};
  std::ranges::copy(values.subspan(index), padded);
  return hn::LoadU(Floats(), padded);
}

/// Builds Spikes from consecutive dense rows of (x, channel) values.
class SpikeWriter {
 public:
  HWY_NOINLINE SpikeWriter(Shape shape, size_t max_spike_count)
      : spikes_{.shape = shape},
        row_size_(static_cast<size_t>(shape.width) * shape.channels),
        addresses_(row_size_ + kLanes) {
    check_spike_count(max_spike_count);
    reserve_large(spikes_.events, max_spike_count + kLanes);
    spikes_.events.resize(max_spike_count + kLanes);
    for (int x = 0, i = 0; x < shape.width; ++x) {
      for (int channel = 0; channel < shape.channels; ++channel) {
        addresses_[i++] = pack_address(x, channel);
      }
    }
  }

  /// Adds the row at the start of `values`: a spike at get_time(value) where is_spike(value).
  template <class IsSpike, class GetTime>
  HWY_INLINE void add_row(std::span<const float> values, IsSpike is_spike, GetTime get_time) {
    const size_t size = row_size_;
    const uint32_t* const addresses = addresses_.data();
    Spike* end = spikes_.events.data() + spikes_.row_starts.back();
    for (size_t i = 0; i < size; i += kLanes) {
      const auto value = load_padded(values, i);
      auto fired = is_spike(value);
      if (i + kLanes > size) fired = hn::And(fired, hn::FirstN(Floats(), size - i));
      if (hn::AllFalse(Floats(), fired)) continue;
      end = write_spikes(fired, hn::LoadU(Words(), addresses + i), get_time(value), end);
    }
    spikes_.row_starts.push_back(end - spikes_.events.data());
  }

  HWY_NOINLINE void add_time_row(std::span<const float> times) {
    add_row(
        times, [](auto time) HWY_ATTR { return hn::Lt(time, hn::Set(Floats(), kNoSpike)); },
        [](auto time) HWY_ATTR { return time; });
  }

  HWY_NOINLINE Spikes release() {
    spikes_.events.resize(spikes_.row_starts.back());
    return std::move(spikes_);
  }

 private:
  Spikes spikes_;
  size_t row_size_;
  std::vector<uint32_t> addresses_;
};

inline std::optional<Spikes> encode_latencies(const Volume<float>& responses) {
  // A smaller fraction of the maximum is rounding noise, and its time would round to 1.
  constexpr float kMinRelativeResponse = 1e-6F;
  const Floats d;
  const std::span<const float> values = responses.values;
  auto maxima = hn::Zero(d);
  size_t positive_count = 0;
  for (size_t i = 0; i < values.size(); i += kLanes) {
    const auto value = load_padded(values, i);
    const auto is_positive = hn::Gt(value, hn::Zero(d));
    positive_count += hn::CountTrue(d, is_positive);
    maxima = hn::Max(maxima, hn::IfThenElseZero(is_positive, value));
  }
  const auto maximum = hn::MaxOfLanes(d, maxima);
  if (std::isinf(hn::GetLane(maximum))) return std::nullopt;
  const auto cutoff = hn::Mul(maximum, hn::Set(d, kMinRelativeResponse));

  SpikeWriter writer(responses.shape, positive_count);
  for (int frame = 0; frame < responses.shape.frames; ++frame) {
    for (int y = 0; y < responses.shape.height; ++y) {
      writer.add_row(
          values.subspan(responses.index(frame, y, 0)),
          [=](auto value) HWY_ATTR { return hn::Gt(value, cutoff); },
          [=](auto value) HWY_ATTR { return hn::Sub(hn::Set(d, 1), hn::Div(value, maximum)); });
    }
  }
  return writer.release();
}

inline Spikes list_spikes(const Volume<float>& times) {
  SpikeWriter writer(times.shape, times.values.size() - std::ranges::count(times.values, kNoSpike));
  for (int frame = 0; frame < times.shape.frames; ++frame) {
    for (int y = 0; y < times.shape.height; ++y) {
      writer.add_time_row(std::span(times.values).subspan(times.index(frame, y, 0)));
    }
  }
  return writer.release();
}

inline Spikes pool_earliest(const Spikes& spikes, Extent window) {
  const Shape shape = spikes.shape;
  const Shape pooled = pooled_shape(shape, window);
  SpikeWriter writer(pooled, std::min(pooled.size(), spikes.events.size()));
  std::vector<size_t> columns(shape.width);
  for (int x = 0; x < shape.width; ++x) {
    columns[x] = static_cast<size_t>(x / window.width) * shape.channels;
  }
  std::vector<float> earliest(static_cast<size_t>(pooled.width) * shape.channels);
  for (int frame = 0; frame < shape.frames; frame += window.frames) {
    for (int y = 0; y < shape.height; y += window.height) {
      std::ranges::fill(earliest, kNoSpike);
      for (int df = 0; df < std::min(window.frames, shape.frames - frame); ++df) {
        for (int dy = 0; dy < std::min(window.height, shape.height - y); ++dy) {
          for (const Spike spike : spikes.row(frame + df, y + dy)) {
            float& time = earliest[columns[spike.x] + spike.channel];
            time = std::min(time, spike.time);
          }
        }
      }
      writer.add_time_row(earliest);
    }
  }
  return writer.release();
}

}  // namespace spikemotion::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
