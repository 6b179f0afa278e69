// Recipes, including the learning rules and initial layers that TOML cannot hold.
#include "bindings.h"

namespace spikemotion::python {
namespace {

// The TOML text, and each layer's STDP table and initial state.
using RecipeState =
    std::pair<std::string, std::vector<std::pair<std::optional<Matrix>, std::optional<Layer>>>>;

std::vector<LayerSettings*> list_layer_settings(Recipe& recipe) {
  std::vector<LayerSettings*> layers;
  for (StreamSettings& stream : recipe.streams) {
    for (LayerSettings& layer : stream.layers) layers.push_back(&layer);
  }
  return layers;
}

template <class T>
std::shared_ptr<const T> share_optional(const std::optional<T>& value) {
  return value ? std::make_shared<const T>(*value) : nullptr;
}

template <class T>
std::optional<T> copy_optional(const std::shared_ptr<const T>& value) {
  return value ? std::optional(*value) : std::nullopt;
}

RecipeState get_recipe_state(Recipe& recipe) {
  return {format_recipe(recipe),
          map_vector(list_layer_settings(recipe), [](const LayerSettings* layer) {
            return std::pair(copy_optional(layer->stdp.table), copy_optional(layer->initial_layer));
          })};
}

void restore_recipe(Recipe* self, const RecipeState& state) {
  Recipe recipe = parse_recipe(state.first, "pickle");
  for (const auto& [layer, values] : std::views::zip(list_layer_settings(recipe), state.second)) {
    layer->stdp.table = share_optional(values.first);
    layer->initial_layer = share_optional(values.second);
  }
  new (self) Recipe(std::move(recipe));
}

Recipe load_recipe_for_dataset(const fs::path& name, const Dataset& dataset,
                               const std::optional<std::string>& layout) {
  return load_recipe_for_input(name.string(), get_input_type(dataset),
                               layout.transform(parse_known_dataset));
}

}  // namespace

void bind_recipe(nb::module_& module) {
  using nb::arg;
  nb::class_<Recipe>(module, "Recipe")
      .def("__repr__", [](const Recipe& self) { return "<recipe " + self.name + ">"; })
      .def("__getstate__", get_recipe_state)
      .def("__setstate__", restore_recipe)
      .def_rw("description", &Recipe::description)
      .def("format_toml", &format_recipe)
      .def("validate", [](const Recipe& self) { validate(self); })
      .def("set_key", [](Recipe& self, const std::string& key,
                         const std::string& value) { set_key(self, key, value); })
      .def(
          "set_stdp_table",
          [](Recipe& self, size_t stream, size_t layer, const std::optional<Matrix>& table) {
            self.streams.at(stream).layers.at(layer).stdp.table = share_optional(table);
          },
          arg("stream"), arg("layer"), arg("table").none())
      .def("set_initial_layer", [](Recipe& self, size_t stream, size_t layer,
                                   const Layer& initial) {
        self.streams.at(stream).layers.at(layer).initial_layer = std::make_shared<Layer>(initial);
      });
  module.def("load_recipe", load_recipe_for_dataset, arg("name"), arg("dataset"),
             arg("layout").none());
  module.def("get_builtin_recipe_names", get_builtin_recipe_names);
}

}  // namespace spikemotion::python
