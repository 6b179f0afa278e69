#include <algorithm>
#include <cmath>
#include <filesystem>
#include <optional>
#include <set>
#include <sstream>

#include "recipes/keys.h"
#include "recipes/parse.h"
#include "recipes/toml.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/overloaded.h"
#include "spikemotion/core/text.h"

namespace spikemotion {
namespace {

// Each dot can nest a table, and toml++ walks them by recursion.
toml::table parse_toml(std::string_view text, const std::string& error_context) {
  constexpr int kMaxDots = 4000;
  if (std::ranges::count(text, '.') > kMaxDots)
    fail("{}: more than the limit of {} dots", error_context, kMaxDots);
  return toml::parse(text);
}

template <class Number>
bool read_number(const toml::node& node, const Key& key, Number& field) {
  const std::optional<double> value = node.is_number() ? node.value<double>() : std::nullopt;
  if (!value || std::isnan(*value) || *value < key.min || *value > key.max) return false;
  field = static_cast<Number>(*value);
  return field == *value && (!key.is_integer || std::trunc(*value) == *value);
}

bool read_extent(const toml::node& node, const Key& key, Extent& extent) {
  const toml::array* parts = node.as_array();
  if (!parts) return read_number(node, key, extent.height) && read_number(node, key, extent.width);
  return parts->size() == 3 && read_number((*parts)[0], key, extent.frames) &&
         read_number((*parts)[1], key, extent.height) &&
         read_number((*parts)[2], key, extent.width);
}

bool read_grids(const toml::node& node, const Key& key, std::vector<Extent>& grids) {
  const toml::array* list = node.as_array();
  if (!list || list->empty() || !list->front().is_array()) {
    grids.resize(1);
    return read_extent(node, key, grids.front());
  }
  if (list->size() > kMaxPoolGrids) return false;
  grids.clear();
  return std::all_of(list->begin(), list->end(), [&](const toml::node& grid) {
    return read_extent(grid, key, grids.emplace_back());
  });
}

bool read_integers(const toml::node& node, const Key& key, std::vector<int>& values) {
  const toml::array* list = node.as_array();
  values.clear();
  if (!list) return read_number(node, key, values.emplace_back());
  return !list->empty() && list->size() <= key.max_count &&
         std::all_of(list->begin(), list->end(), [&](const toml::node& value) {
           return read_number(value, key, values.emplace_back());
         });
}

bool read_names(const toml::node& node, const Key& key, std::vector<std::string>& names) {
  const toml::array* list = node.as_array();
  names.clear();
  return list && list->size() <= key.max_count &&
         std::all_of(list->begin(), list->end(), [&](const toml::node& name) {
           names.push_back(name.value_or(std::string()));
           return name.is_string();
         });
}

bool read_choice(const toml::node& node, const Choice& choice) {
  const auto name = std::ranges::find(choice.names, node.value_or(std::string()));
  if (name != choice.names.end()) choice.set(name - choice.names.begin());
  return name != choice.names.end();
}

void assign_key(const Key& key, const toml::node& node, const std::string& error_context) {
  const bool accepted = std::visit(
      Overloaded{[&](bool* flag) {
                   *flag = node.value_or(false);
                   return node.is_boolean();
                 },
                 [&](auto* number) { return read_number(node, key, *number); },
                 [&](Extent* extent) { return read_extent(node, key, *extent); },
                 [&](std::vector<Extent>* grids) { return read_grids(node, key, *grids); },
                 [&](std::vector<int>* sizes) { return read_integers(node, key, *sizes); },
                 [&](std::vector<std::string>* names) { return read_names(node, key, *names); },
                 [&](const Choice& choice) { return read_choice(node, choice); }},
      key.field);
  if (accepted) return;
  std::ostringstream given;
  node.visit([&](const auto& value) { given << value; });
  std::string shown = given.str();
  std::ranges::replace(shown, '\n', ' ');
  fail("{}: {} must be {}, not {}", error_context, key.name, format_range(key), shown);
}

class RecipeParser {
 public:
  explicit RecipeParser(const std::string& source_name) : source_name_(source_name) {}

  Recipe parse(const toml::table& root) const {
    Recipe recipe;
    read_keys(root, {},
              {"name", "description", "video", "input", "readout", "stream", "layer", "streams"});
    recipe.name = read_text(
        root, "name", escape_unprintable(std::filesystem::path(source_name_).stem().string()));
    recipe.description = read_text(root, "description", "");
    read_keys(get_section(root, "video"), get_parameter_specs(recipe.video));
    read_keys(get_section(root, "readout"), get_parameter_specs(recipe.readout));
    StreamSettings shared;
    if (root.contains("input")) shared.encoder.front_end.parameters.input = parse_input(root);
    read_keys(get_section(root, "stream"), get_parameter_specs(shared));
    read_keys(get_section(root, "layer"), get_parameter_specs(shared.layers.front()));

    std::set<std::string> names;
    for (const toml::table* table : get_tables(root, "streams", kMaxStreams)) {
      const std::string& name = recipe.streams.emplace_back(parse_stream(*table, shared)).name;
      if (name.empty() || name.find('.') != std::string::npos || !names.insert(name).second) {
        fail("{}: each stream needs a name of its own, without dots", get_error_context(*table));
      }
    }
    if (recipe.streams.empty())
      fail("{}: a recipe needs at least one [[streams]] table", source_name_);
    return recipe;
  }

 private:
  std::string get_error_context(const toml::node& node) const {
    return std::format("{}: line {}", source_name_, node.source().begin.line);
  }

  InputSpec parse_input(const toml::table& root) const {
    InputSpec input{.is_measured = true};
    read_keys(get_section(root, "input"), get_parameter_specs(input));
    if (std::ranges::max(input.point_indices) >= input.point_count ||
        (!input.point_names.empty() && input.point_names.size() != input.point_indices.size())) {
      fail(
          "{}: expected point_indices below point_count ({}), and 0 or {} point_names; got {} and "
          "{}",
          source_name_, input.point_count, input.point_indices.size(), input.point_indices,
          input.point_names.size());
    }
    return input;
  }

  StreamSettings parse_stream(const toml::table& table, const StreamSettings& shared) const {
    StreamSettings result = shared;
    read_keys(table, get_parameter_specs(result), {"name", "layers"});
    result.name = read_text(table, "name", "");
    if (!table.contains("layers") && !result.encoder.is_fixed()) return result;
    result.layers.clear();
    for (const toml::table* layer : get_tables(table, "layers", kMaxLayers)) {
      read_keys(*layer, get_parameter_specs(result.layers.emplace_back(shared.layers.front())));
    }
    return result;
  }

  void read_keys(const toml::table& table, const std::vector<Key>& known,
                 const std::vector<std::string>& others = {}) const {
    for (const auto& [name, node] : table) {
      const auto key = std::ranges::find(known, name.str(), &Key::name);
      if (key != known.end()) {
        assign_key(*key, node, get_error_context(node));
      } else if (std::ranges::find(others, name.str()) == others.end()) {
        std::vector<std::string> valid = others;
        for (const Key& candidate : known) valid.emplace_back(candidate.name);
        fail_on_unknown_key(get_error_context(node), name.str(), valid);
      }
    }
  }

  std::string read_text(const toml::table& table, std::string_view key,
                        const std::string& unset) const {
    const toml::node* node = table.get(key);
    if (node && !node->is_string())
      fail("{}: {} must be text in quotes", get_error_context(*node), key);
    return node ? node->as_string()->get() : unset;
  }

  const toml::table& get_section(const toml::table& root, std::string_view key) const {
    static const toml::table empty;
    const toml::node* node = root.get(key);
    if (node && !node->is_table())
      fail("{}: {} must be a table, [{}]", get_error_context(*node), key, key);
    return node ? *node->as_table() : empty;
  }

  std::vector<const toml::table*> get_tables(const toml::table& parent, std::string_view key,
                                             size_t max_count) const {
    const toml::node* node = parent.get(key);
    if (!node) return {};
    const toml::array* list = node->as_array();
    if (!list || !(list->empty() || list->is_array_of_tables()) || list->size() > max_count) {
      fail("{}: {} must be at most {} tables, each in double brackets", get_error_context(*node),
           key, max_count);
    }
    std::vector<const toml::table*> result;
    for (const toml::node& item : *list) result.push_back(item.as_table());
    return result;
  }

  const std::string& source_name_;
};

}  // namespace

void assign_text(const Key& key, std::string_view value, const std::string& error_context) {
  toml::table parsed;
  try {
    parsed = parse_toml("value = " + std::string(value), error_context);
  } catch (const toml::parse_error&) {
    parsed.insert("value", value);  // A bare word.
  }
  assign_key(key, *parsed.get("value"), error_context);
}

Recipe parse_recipe(std::string_view toml, const std::string& source_name) {
  try {
    return RecipeParser(source_name).parse(parse_toml(toml, source_name));
  } catch (const toml::parse_error& error) {
    fail("{}: line {}: not valid TOML: {}", source_name, error.source().begin.line,
         error.description());
  }
}

}  // namespace spikemotion
