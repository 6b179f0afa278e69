#pragma once

#include <map>
#include <string>

#include "spikemotion/model/recipe.h"

namespace spikemotion {

/// Recipe keys without a section's name, and their values as for set_key().
using KeyValues = std::map<std::string, std::string>;

// One section of a recipe on its own: the defaults, changed by `values`. An error message begins
// with `error_context`.

Sampling parse_video_settings(const KeyValues& values, const std::string& error_context);
EncoderSettings parse_encoder_settings(const KeyValues& values, const std::string& error_context);
LayerSettings parse_layer_settings(const KeyValues& values, const std::string& error_context);

}  // namespace spikemotion
