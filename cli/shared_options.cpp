#include "shared_options.h"

#include "spikemotion/core/text.h"

namespace spikemotion::cli {
namespace {

Region parse_region(const std::string& text) {
  std::vector<int> values;
  for (const auto part : std::views::split(text, ',')) {
    int& value = values.emplace_back();
    if (!CLI::detail::lexical_cast(std::string(trim(std::string_view(part))), value)) value = -1;
  }
  if (values.size() != 4 || std::ranges::min(values) < 0 || values[2] == 0 || values[3] == 0) {
    throw UsageError(std::format("--crop: expected X,Y,WIDTH,HEIGHT in pixels, got '{}'", text));
  }
  return {values[0], values[1], values[2], values[3]};
}

}  // namespace

void InputOptions::add_to(CLI::App& app) {
  app.add_option_function<std::string>(
         "--crop", [this](const std::string& text) { crop = parse_region(text); },
         "Read only this region of video or events, in pixels from the top left")
      ->type_name("X,Y,WIDTH,HEIGHT");
  app.add_option("--input-rate", input_rate,
                 "Frames a second of inputs that state none: pose files, directories of frames")
      ->type_name("N")
      ->check(CLI::Range(1e-3, 1e6).description(""));
}

Sample InputOptions::apply_to(Sample sample) const {
  if (crop) sample.crop = crop;
  if (input_rate != 0) sample.input_rate = input_rate;
  return sample;
}

void DataOptions::add_to(CLI::App& app) {
  app.add_option("DATA", path,
                 "A directory of class directories, an annotation table, or a manifest CSV with "
                 "the columns path,label[,subject,split,start_time,end_time]")
      ->type_name("")
      ->required();
  add_dataset_option(app, layout);
  input.add_to(app);
}

std::optional<KnownDataset> DataOptions::get_known_dataset() const {
  if (layout.empty()) return std::nullopt;
  return parse_known_dataset(layout);
}

KnownCopy DataOptions::read_copy(const Monitor& monitor) const {
  const std::optional<KnownDataset> known = get_known_dataset();
  KnownCopy copy =
      known ? read_known_dataset(*known, path, monitor) : KnownCopy{read_dataset(path, monitor)};
  // The excerpts of a known dataset are clips.
  for (Sample& sample : copy.dataset.samples) sample = input.apply_to(std::move(sample));
  return copy;
}

void RecipeOptions::add_to(CLI::App& app) {
  app.add_option("--recipe", name, "A built-in recipe (see `spikemotion recipe`) or a TOML file")
      ->type_name("NAME")
      ->capture_default_str();
  add_set_option(app, changes);
  add_seed_option(app, seed);
}

Recipe RecipeOptions::load_for(InputType type, std::optional<KnownDataset> known_dataset) const {
  return apply_changes(load_recipe_for_input(name, type, known_dataset));
}

Recipe RecipeOptions::apply_changes(Recipe recipe) const {
  for (const std::string_view change : changes) {
    const size_t equals = change.find('=');
    if (equals == std::string::npos) {
      throw UsageError(std::format("--set takes KEY=VALUE, not '{}'", change));
    }
    set_key(recipe, trim(change.substr(0, equals)), trim(change.substr(equals + 1)));
  }
  validate(recipe);
  return recipe;
}

void ProtocolOptions::add_to(CLI::App& app) {
  app.add_option("--protocol", protocol,
                 "By default the dataset's own, else its split, else by subject, else k-fold")
      ->type_name("")
      ->check(CLI::IsMember({"split", "leave-one-subject-out", "k-fold", "learning-curve"}));
  add_integer_option(app, "--runs", options.runs, "Runs, with seeds counting up", 1, 1000);
  add_integer_option(app, "--folds", options.folds, "The k of k-fold", 2, 1000)->type_name("K");
  add_integer_option(app, "--fold", options.only_fold, "Run only this fold, counted from 1", 1);
}

EvaluationOptions ProtocolOptions::get_evaluation_options(uint64_t seed) const {
  EvaluationOptions complete = options;
  complete.seed = seed;
  if (!protocol.empty()) complete.protocol = parse_protocol(protocol);
  return complete;
}

CLI::Option* add_integer_option(CLI::App& app, const std::string& name, int& value,
                                const std::string& help, int min, int max) {
  CLI::Option* option = app.add_option(name, value, help);
  if (value != 0) option->capture_default_str();
  return option->type_name("N")->check(CLI::Range(min, max).description(""));
}

CLI::Option* add_repeated_option(CLI::App& app, const std::string& name,
                                 std::vector<std::string>& values, const std::string& help) {
  return app.add_option(name, values, help)->allow_extra_args(false)->expected(1)->take_all();
}

CLI::Option* add_path_option(CLI::App& app, const std::string& name, std::string& path,
                             const std::string& help) {
  return app.add_option(name, path, help)
      ->type_name(name.starts_with('-') ? "FILE" : "")
      ->capture_default_str();
}

void add_model_argument(CLI::App& app, std::string& path) {
  add_path_option(app, "MODEL", path, "A file from `spikemotion train`")->required();
}

void add_set_option(CLI::App& app, std::vector<std::string>& changes) {
  add_repeated_option(app, "--set", changes,
                      "Change a recipe key, such as layer.filters=32; may be repeated")
      ->type_name("KEY=VALUE");
}

void add_dataset_option(CLI::App& app, std::string& layout) {
  app.add_option("--dataset", layout,
                 "DATA is this dataset as its makers distribute it; use the paper's protocol")
      ->type_name("")
      ->check(CLI::IsMember(get_known_dataset_names()));
}

void add_orders_option(CLI::App& app, int& orders) {
  add_integer_option(
      app, "--orders", orders,
      "Learning curves: random orders of the samples; by default 50, or 3 with spiking layers", 1,
      10000);
}

void add_seed_option(CLI::App& app, uint64_t& seed) {
  app.add_option("--seed", seed, "Seed of all random choices")
      ->type_name("N")
      ->check(CLI::Range(0.0, 1e18).description(""))
      ->capture_default_str();
}

void add_json_flag(CLI::App& app, bool& json) { app.add_flag("--json", json, "Print JSON"); }

CLI::Option* add_partly_annotated_flag(CLI::App& app, bool& is_partly_annotated) {
  return app.add_flag("--partly-annotated", is_partly_annotated,
                      "Neither learn nor score unannotated time as `no action`");
}

}  // namespace spikemotion::cli
