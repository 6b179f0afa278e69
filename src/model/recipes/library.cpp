#include <filesystem>

#include "spikemotion/core/error.h"
#include "spikemotion/core/files.h"
#include "spikemotion/core/text.h"
#include "spikemotion/model/recipe.h"

namespace spikemotion {
namespace {

constexpr size_t kMaxRecipeBytes = 1 << 20;

struct Builtin {
  std::string_view name;
  std::string_view toml;
};

constexpr Builtin kBuiltins[] = {
#include "builtin_recipes.inc"
};

}  // namespace

std::vector<std::string> get_builtin_recipe_names() {
  std::vector<std::string> names;
  for (const Builtin& builtin : kBuiltins) names.emplace_back(builtin.name);
  return names;
}

std::string recipe_text(const std::string& name_or_file) {
  for (const Builtin& builtin : kBuiltins) {
    if (builtin.name == name_or_file) return std::string(builtin.toml);
  }
  std::error_code unreadable;
  if (name_or_file.find_first_of("./") == std::string::npos &&
      !std::filesystem::exists(name_or_file, unreadable)) {
    fail("{}: no such recipe or file; the nearest built-in recipe is '{}'", name_or_file,
         find_nearest_word(name_or_file, get_builtin_recipe_names()));
  }
  return read_file(name_or_file, kMaxRecipeBytes);
}

Recipe load_recipe(const std::string& name_or_file, std::optional<KnownDataset> dataset) {
  Recipe recipe = parse_recipe(recipe_text(name_or_file), name_or_file);
  if (dataset && std::ranges::contains(get_builtin_recipe_names(), name_or_file) &&
      recipe.description.starts_with("Two-stream paper")) {
    set_key(recipe, "layer.target_time", dataset == KnownDataset::kWeizmann ? "0.75" : "0.65");
  }
  return recipe;
}

Recipe load_recipe_for_input(const std::string& name_or_file, InputType input_type,
                             std::optional<KnownDataset> dataset) {
  const bool selects_by_type = name_or_file == "default" && input_type != InputType::kVideo;
  Recipe recipe = load_recipe(
      selects_by_type ? std::string(get_input_type_name(input_type)) : name_or_file, dataset);
  if (input_type != InputType::kResponses) return recipe;
  for (StreamSettings& stream : recipe.streams) {
    EncoderSettings& encoder = stream.encoder;
    if (encoder.is_fixed() || encoder.get_input_type() != InputType::kVideo) continue;
    encoder = {
        .front_end = {"responses"}, .on_off = {.enabled = false}, .encoder = encoder.encoder};
    recipe.readout.mirror = Mirror::kNever;
  }
  return recipe;
}

}  // namespace spikemotion
