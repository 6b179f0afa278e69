#include "shared_options.h"
#include "terminal.h"

namespace spikemotion::cli {
namespace {

struct RecipeCommand {
  RecipeOptions recipe{.name = ""};
  bool full = false;
  bool keys = false;

  std::string format_output() const {
    if (keys) return format_recipe_key_reference();
    if (!recipe.name.empty()) {
      const Recipe checked = recipe.apply_changes(load_recipe(recipe.name));
      return full || !recipe.changes.empty() ? format_recipe(checked) : recipe_text(recipe.name);
    }
    std::string list;
    for (const std::string& name : get_builtin_recipe_names()) {
      list += std::format("{:30}{}\n", name, load_recipe(name).description);
    }
    return list;
  }

  int run(const Monitor&) const {
    print_result(format_output());
    return 0;
  }

  void add_options(CLI::App& app) {
    app.description("List the built-in recipes, or print one to edit");
    app.footer("Example:\n  spikemotion recipe spatial --full > mine.toml");
    add_path_option(app, "NAME", recipe.name, "A built-in recipe, or a TOML file to check");
    app.add_flag("--full", full, "Print every key");
    app.add_flag("--keys", keys, "Print the reference of all keys");
    add_set_option(app, recipe.changes);
  }
};

}  // namespace

CommandRunner define_recipe(CLI::App& app) { return define_command<RecipeCommand>(app); }

}  // namespace spikemotion::cli
