#include "outputs.h"
#include "shared_options.h"
#include "spikemotion/model/timeline.h"
#include "spikemotion/report/results.h"
#include "terminal.h"

namespace spikemotion::cli {
namespace {

struct TrainCommand {
  DataOptions data;
  RecipeOptions recipe;
  std::string output;
  bool is_partly_annotated = false;
  bool json = false;

  int run(const Monitor& monitor) const {
    KnownCopy copy = data.read_copy(monitor);
    const Recipe settings = recipe.load_for(get_input_type(copy.dataset), data.get_known_dataset());
    copy.dataset.is_partly_annotated |= is_partly_annotated;
    Workspace workspace(std::move(copy.dataset), monitor);
    check_output(output, {data.path, recipe.name}, workspace.dataset());
    const Indices samples = training_samples(workspace.dataset(), monitor);
    const Model model = train(workspace, settings, samples, recipe.seed);
    save_model(model, output);
    print_result(
        (json ? format_training_json : format_training_text)(model, samples.size(), output));
    return 0;
  }

  void add_options(CLI::App& app) {
    app.description("Train a model on labelled clips or annotated recordings");
    app.footer(
        "If DATA has a split, only its training part is used.\n\n"
        "Example:\n  spikemotion train clips -o actions.safetensors");
    data.add_to(app);
    add_path_option(app, "-o,--output", output, "The model file to write")
        ->type_name("MODEL")
        ->required();
    recipe.add_to(app);
    add_partly_annotated_flag(app, is_partly_annotated);
    add_json_flag(app, json);
  }
};

}  // namespace

CommandRunner define_train(CLI::App& app) { return define_command<TrainCommand>(app); }

}  // namespace spikemotion::cli
