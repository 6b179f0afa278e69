#include "outputs.h"
#include "shared_options.h"
#include "spikemotion/report/experiments.h"
#include "spikemotion/report/pages.h"

namespace spikemotion::cli {
namespace {

struct SweepCommand {
  DataOptions data;
  RecipeOptions recipe;
  ProtocolOptions protocol;
  OutputOptions output;
  std::vector<std::string> variations;
  int validation_folds = SweepOptions().validation_folds;
  std::string results = "spikemotion-sweep.csv";

  int run(const Monitor& monitor) const {
    SweepOptions options{{}, protocol.get_evaluation_options(recipe.seed), validation_folds};
    for (const std::string& text : variations) {
      if (text.find('=') == std::string::npos) {
        throw UsageError{"--vary takes KEY=A,B,C, not '" + text + "'"};
      }
      options.variations.push_back(parse_variation(text));
    }
    const KnownCopy copy = data.read_copy(monitor);
    const Recipe settings = recipe.load_for(get_input_type(copy.dataset), data.get_known_dataset());
    output.check_paths({data.path, recipe.name, results}, copy.dataset);
    Workspace workspace(copy.dataset, monitor);
    const Sweep found = sweep(workspace, settings, options, results);
    output.write_result({format_sweep_text(found), format_sweep_json(found),
                         format_sweep_csv(found),
                         format_sweep_page(found, {get_command_line(), copy.coverage})});
    return 0;
  }

  void add_options(CLI::App& app) {
    app.description("Choose recipe keys on validation clips, then test the choice");
    app.footer(
        "After an interruption, the same command resumes.\n\n"
        "Example:\n  spikemotion sweep clips --vary target_time=0.55,0.65,0.75 "
        "--vary 'kernel=[1,5,5],[2,5,5]'");
    data.add_to(app);
    add_repeated_option(app, "--vary", variations,
                        "A recipe key and its values; if repeated, every combination is tried")
        ->type_name("KEY=A,B,C")
        ->required();
    recipe.add_to(app);
    protocol.add_to(app);
    add_integer_option(app, "--validation-folds", validation_folds,
                       "Folds in the training clips, if there is no validation split", 2, 1000)
        ->type_name("K");
    add_path_option(app, "--results", results, "Gains a row after each training; read to resume");
    output.add_to(app, /*with_csv=*/true);
  }
};

}  // namespace

CommandRunner define_sweep(CLI::App& app) { return define_command<SweepCommand>(app); }

}  // namespace spikemotion::cli
