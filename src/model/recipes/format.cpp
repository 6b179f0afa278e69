#include <format>
#include <ranges>

#include "recipes/keys.h"
#include "spikemotion/core/overloaded.h"
#include "spikemotion/core/text.h"

namespace spikemotion {
namespace {

std::string format_extent(const Extent& extent) {
  return std::format("[{}, {}, {}]", extent.frames, extent.height, extent.width);
}

std::string quote_toml(std::string_view text) {
  std::string result = "\"";
  for (const char character : text) {
    const auto code = static_cast<unsigned char>(character);
    const bool special = code < ' ' || code == 0x7f || character == '"' || character == '\\';
    result += special ? std::format("\\u{:04x}", code) : std::string(1, character);
  }
  return result + '"';
}

template <class Settings>
std::string format_reference_table(std::string_view heading, Settings settings) {
  std::string table = std::format(
      "\n## {}\n\n| key | default | values | meaning |\n| --- | --- | --- | --- |\n", heading);
  for (const Key& key : get_parameter_specs(settings)) {
    table += std::format("| `{}` | `{}` | {} | {} |\n", key.name, format_value(key),
                         format_range(key), key.help);
  }
  return table;
}

}  // namespace

std::string format_value(const Key& key) {
  return std::visit(
      Overloaded{[](const auto* value) { return std::format("{}", *value); },
                 [](const Extent* extent) { return format_extent(*extent); },
                 [](const std::vector<Extent>* grids) {
                   std::vector<std::string> parts;
                   for (const Extent& grid : *grids) parts.push_back(format_extent(grid));
                   return "[" + join(parts, ", ") + "]";
                 },
                 [](const std::vector<int>* sizes) { return std::format("{}", *sizes); },
                 [](const std::vector<std::string>* names) {
                   const std::vector<std::string> parts(std::from_range,
                                                        std::views::transform(*names, quote_toml));
                   return "[" + join(parts, ", ") + "]";
                 },
                 [](const Choice& choice) { return quote_toml(choice.get()); }},
      key.field);
}

std::string format_range(const Key& key) {
  const std::string range = std::format("from {:.10g} to {:.10g}", key.min, key.max);
  return std::visit(
      Overloaded{
          [](const bool*) { return std::string("true or false"); },
          [&](const int*) { return "an integer " + range; },
          [&](const double*) { return (key.is_integer ? "an integer " : "a number ") + range; },
          [&](const Extent*) { return "[frames, height, width] or one side, each " + range; },
          [&](const std::vector<Extent>*) {
            return std::format("1 to {} of [frames, height, width], each {}", kMaxPoolGrids, range);
          },
          [&](const std::vector<int>*) {
            return std::format("1 to {} integers, each {}", key.max_count, range);
          },
          [&](const std::vector<std::string>*) {
            return std::format("0 to {} names in quotes", key.max_count);
          },
          [](const Choice& choice) { return "one of " + join(choice.names, ", "); }},
      key.field);
}

std::string format_input(const InputSpec& input) {
  return input.is_measured ? "\n[input]\n" + format_keys(input) : "";
}

std::string format_stream(const StreamSettings& stream) {
  std::string text = std::format("name = {}\n{}", quote_toml(stream.name), format_keys(stream));
  if (stream.layers.empty()) text += "layers = []\n";
  for (const LayerSettings& layer : stream.layers) {
    text += "\n[[streams.layers]]\n" + format_keys(layer);
  }
  return text;
}

std::string format_layers(const StreamSettings& stream) {
  return format_stream({stream.name, stream.encoder, stream.layers});
}

std::string format_recipe(const Recipe& recipe) {
  std::string text = std::format("name = {}\ndescription = {}\n\n[video]\n{}\n[readout]\n{}",
                                 quote_toml(recipe.name), quote_toml(recipe.description),
                                 format_keys(recipe.video), format_keys(recipe.readout));
  text += format_input(recipe.get_input_spec());
  for (const StreamSettings& stream : recipe.streams) {
    text += "\n[[streams]]\n" + format_stream(stream);
  }
  return text;
}

std::string format_recipe_key_reference() {
  return "# Recipe keys\n\nPrinted by `spikemotion recipe --keys`. A key that a recipe leaves out "
         "has the default shown here.\n" +
         format_reference_table("`[video]`", Recipe().video) +
         format_reference_table("`[stream]` and each `[[streams]]`", StreamSettings()) +
         format_reference_table("`[layer]` and each `[[streams.layers]]`", LayerSettings()) +
         format_reference_table("`[readout]`", ReadoutSettings()) +
         format_reference_table("`[input]`, which training measures unless it is given",
                                InputSpec());
}

}  // namespace spikemotion
