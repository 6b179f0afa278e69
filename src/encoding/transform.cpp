#include "spikemotion/encoding/transform.h"

#include <algorithm>

#include "spikemotion/core/error.h"
#include "spikemotion/vision/resample.h"

namespace spikemotion {

#define TRANSFORM(name) Transform make_##name##_transform();
#include "registry.inc"
#undef TRANSFORM

std::span<const Transform> get_transforms() {
  static const std::vector<Transform> transforms = {
#define TRANSFORM(name) make_##name##_transform(),
#include "registry.inc"
#undef TRANSFORM
  };
  return transforms;
}

const Transform& find_transform(std::string_view name) {
  const auto transform = std::ranges::find(get_transforms(), name, &Transform::name);
  if (transform == get_transforms().end()) fail("unknown front end '{}'", name);
  return *transform;
}

double Parameters::get(const ParameterSpec& spec) const {
  const auto entry = values.find(spec.name);
  return entry == values.end() ? spec.default_value : entry->second;
}

const Volume<uint8_t>& TransformInput::get_grey_pixels() {
  if (get_pixels().shape.channels == 1) return get_pixels();
  const std::lock_guard lock(mutex_);
  if (grey_.values.empty()) grey_ = to_grey(get_pixels());
  return grey_;
}

const Volume<float>& TransformInput::apply_cached(std::string_view name,
                                                  const Parameters& parameters) {
  return compute_cached(std::format("{} {}", name, parameters.values),
                        [&] { return apply_front_end(*this, {std::string(name), parameters}); });
}

const Volume<float>& TransformInput::compute_cached(const std::string& key,
                                                    const std::function<Volume<float>()>& compute) {
  std::unique_lock map_lock(mutex_);
  CacheEntry& entry = outputs_[key];
  map_lock.unlock();
  const std::lock_guard entry_lock(entry.mutex);
  if (!entry.output) entry.output = compute();
  return *entry.output;
}

Volume<float> apply_front_end(TransformInput& input, const FrontEndSettings& settings) {
  const Transform& transform = find_transform(settings.name);
  if (const InputType type = get_input_type(input.get_recording()); type != transform.input_type) {
    fail("front end '{}': expected {} input, got {}", transform.name,
         get_input_type_name(transform.input_type), get_input_type_name(type));
  }
  if (transform.input_type == InputType::kVideo || settings.parameters.input.is_measured) {
    return transform.apply(input, settings.parameters);
  }
  return transform.apply(input, {settings.parameters.values,
                                 measure_input(1, [&](size_t) { return input.get_recording(); })});
}

}  // namespace spikemotion
