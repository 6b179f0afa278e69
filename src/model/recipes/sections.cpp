#include "spikemotion/model/sections.h"

#include <algorithm>

#include "recipes/parse.h"

namespace spikemotion {
namespace {

template <class Settings>
Settings apply_key_values(Settings settings, const KeyValues& values,
                          const std::string& error_context) {
  const std::vector<Key> known = get_parameter_specs(settings);
  for (const auto& [name, value] : values) {
    const auto key = std::ranges::find(known, name, &Key::name);
    if (key == known.end()) {
      std::vector<std::string> names(known.size());
      std::ranges::transform(known, names.begin(), &Key::name);
      fail_on_unknown_key(error_context, name, names);
    }
    assign_text(*key, value, error_context);
  }
  return settings;
}

}  // namespace

Sampling parse_video_settings(const KeyValues& values, const std::string& error_context) {
  return apply_key_values(Recipe().video, values, error_context);
}

EncoderSettings parse_encoder_settings(const KeyValues& values, const std::string& error_context) {
  return apply_key_values(EncoderSettings(), values, error_context);
}

LayerSettings parse_layer_settings(const KeyValues& values, const std::string& error_context) {
  return apply_key_values(LayerSettings(), values, error_context);
}

}  // namespace spikemotion
