#include <algorithm>

#include "recipes/parse.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/text.h"

namespace spikemotion {
namespace {

// A key of a recipe, and every name by which set_key reaches it.
struct KeyPaths {
  Key key;
  std::vector<std::string> paths;
};

std::vector<KeyPaths> list_key_paths(Recipe& recipe, std::vector<int>& layer_counts) {
  std::vector<KeyPaths> all;
  const auto add = [&](const std::vector<Key>& section, const std::vector<std::string>& prefixes) {
    for (const Key& key : section) {
      all.push_back({key, {std::string(key.name)}});
      for (const std::string& prefix : prefixes) {
        all.back().paths.push_back(std::format("{}.{}", prefix, key.name));
      }
    }
  };
  add(get_parameter_specs(recipe.video), {"video"});
  add(get_parameter_specs(recipe.readout), {"readout"});
  for (size_t s = 0; s < recipe.streams.size(); ++s) {
    StreamSettings& stream = recipe.streams[s];
    const std::string own = "streams." + stream.name;
    add(get_parameter_specs(stream), {"stream", own});
    add({{"layers", &layer_counts[s], "", 0, kMaxLayers}}, {"stream", own});
    for (size_t i = 0; i < stream.layers.size(); ++i) {
      add(get_parameter_specs(stream.layers[i]),
          {"layer", own, std::format("{}.layers.{}", own, i + 1)});
    }
  }
  return all;
}

template <class Settings>
bool has_key(Settings settings, std::string_view name) {
  return std::ranges::count(get_parameter_specs(settings), name, &Key::name) > 0;
}

}  // namespace

void fail_on_unknown_key(const std::string& error_context, std::string_view name,
                         const std::vector<std::string>& valid) {
  const std::string_view section_name = has_key(Sampling(), name)          ? "video"
                                        : has_key(StreamSettings(), name)  ? "stream"
                                        : has_key(LayerSettings(), name)   ? "layer"
                                        : has_key(ReadoutSettings(), name) ? "readout"
                                                                           : "";
  if (!section_name.empty())
    fail("{}: the key '{}' belongs in a [{}] table", error_context, name, section_name);
  fail("{}: unknown key '{}'; the nearest is '{}'", error_context, name,
       find_nearest_word(name, valid));
}

void set_key(Recipe& recipe, std::string_view key, std::string_view value) {
  Recipe changed = recipe;
  std::vector<int> layer_counts;
  layer_counts.reserve(changed.streams.size());
  for (const StreamSettings& stream : changed.streams) {
    layer_counts.push_back(static_cast<int>(stream.layers.size()));
  }
  const std::string error_context = "recipe " + recipe.name;
  std::vector<std::string> valid;
  bool found = false;
  for (const KeyPaths& candidate : list_key_paths(changed, layer_counts)) {
    valid.insert(valid.end(), candidate.paths.begin(), candidate.paths.end());
    if (std::ranges::find(candidate.paths, key) == candidate.paths.end()) continue;
    assign_text(candidate.key, value, error_context);
    found = true;
  }
  if (!found) fail_on_unknown_key(error_context, key, valid);
  for (size_t s = 0; s < changed.streams.size(); ++s) {
    std::vector<LayerSettings>& layers = changed.streams[s].layers;
    const bool was_fixed = recipe.streams[s].encoder.is_fixed();
    if (changed.streams[s].encoder.is_fixed() != was_fixed) layer_counts[s] = was_fixed ? 1 : 0;
    layers.resize(layer_counts[s], layers.empty() ? LayerSettings() : LayerSettings(layers.back()));
  }
  recipe = changed;
}

}  // namespace spikemotion
