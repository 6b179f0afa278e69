#pragma once

#include "snn/cpu/targets.h"

// After the choice of targets.
#include <hwy/targets.h>

#include <cmath>
#include <functional>
#include <vector>

#include "spikemotion/snn/device.h"
#include "spikemotion/snn/stdp.h"
#include "support/support.h"

namespace spikemotion {

/// Empty if a GPU is usable.
inline const std::string& get_gpu_error() {
  static const std::string error_message = [] {
    const std::string message = capture_error_message([] { use_device("cuda"); });
    use_device("cpu");
    return message == "(accepted)" ? "" : message;
  }();
  return error_message;
}

inline void run_on_gpu(const std::function<void()>& check) {
  struct Restore {
    ~Restore() { use_device("cpu"); }
  } const restore;
  SCOPED_TRACE("CUDA");
  use_device("cuda");
  check();
}

inline std::string get_target_name() {
  if (get_default_device() == Device::kCuda) return "CUDA";
  return hwy::TargetName(hwy::SupportedAndGeneratedTargets().front());
}

/// Runs `check` once with each vector target that this CPU has, and on the GPU if there is
/// one.
inline void run_on_every_target(const std::function<void()>& check) {
  struct Restore {
    ~Restore() { hwy::SetSupportedTargetsForTest(0); }
  } const restore;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  if (get_gpu_error().empty()) run_on_gpu(check);
}

/// Times in [0, 1). With `steps`, they are multiples of 1 / steps: few steps give many ties, and a
/// power of two fits the narrow keys.
inline Volume<float> make_random_times(Shape shape, double density, int steps, Random& random) {
  Volume<float> times(shape, kNoSpike);
  for (float& time : times.values) {
    if (random.uniform() >= density) continue;
    time = steps > 0 ? std::floor(random.uniform(0, steps)) / steps : random.uniform(0, 0.999);
  }
  return times;
}

inline Layer make_random_layer(Extent kernel, int channels, int filters, double threshold,
                               Random& random) {
  Layer layer{.kernel = kernel, .channels = channels};
  randomize(layer, filters, threshold, threshold / 5, random);
  return layer;
}

inline Volume<float> make_volume(Shape shape, std::vector<float> values) {
  Volume<float> volume;
  volume.shape = shape;
  volume.values = std::move(values);
  return volume;
}

}  // namespace spikemotion
