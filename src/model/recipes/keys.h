#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "spikemotion/model/recipe.h"

namespace spikemotion {

inline constexpr size_t kMaxStreams = 32;
inline constexpr size_t kMaxLayers = 8;
inline constexpr size_t kMaxPoolGrids = 16;

/// A value that is one of a list of names.
struct Choice {
  std::vector<std::string> names;
  std::function<std::string()> get;
  std::function<void(size_t index)> set;
};

/// A recipe key, bound to the member that holds its value.
struct Key {
  std::string_view name;
  std::variant<bool*, int*, double*, Extent*, std::vector<Extent>*, std::vector<int>*,
               std::vector<std::string>*, Choice>
      field;
  std::string_view help;
  /// The range of a number, or of each part of an extent.
  double min = 0;
  double max = 0;
  /// For a double that must be an integer.
  bool is_integer = false;
  /// For a list of integers or names.
  size_t max_count = kMaxPoolGrids;
};

std::vector<Key> get_parameter_specs(Sampling& video);
std::vector<Key> get_parameter_specs(InputSpec& input);
std::vector<Key> get_parameter_specs(EncoderSettings& encoder);
/// Includes the keys of the stream's encoder, but not those of its layers.
std::vector<Key> get_parameter_specs(StreamSettings& stream);
std::vector<Key> get_parameter_specs(LayerSettings& layer);
std::vector<Key> get_parameter_specs(ReadoutSettings& readout);

/// A key's value in TOML, and the values that it may take in words.
std::string format_value(const Key& key);
std::string format_range(const Key& key);

/// One `key = value` line each. Equal text means equal settings.
template <class Settings>
std::string format_keys(Settings settings) {
  std::string text;
  for (const Key& key : get_parameter_specs(settings)) {
    text.append(key.name).append(" = ").append(format_value(key)).append("\n");
  }
  return text;
}

/// The [input] table; empty if `input` is not measured.
std::string format_input(const InputSpec& input);

/// A stream's keys and its layers' tables.
std::string format_stream(const StreamSettings& stream);

/// All that a stream's layers depend on: not its pooling or normalization.
std::string format_layers(const StreamSettings& stream);

}  // namespace spikemotion
