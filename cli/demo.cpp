#include "outputs.h"
#include "shared_options.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/files.h"
#include "spikemotion/dataset/figures.h"
#include "spikemotion/report/pages.h"
#include "spikemotion/report/results.h"
#include "terminal.h"

namespace spikemotion::cli {
namespace {

struct DemoCommand {
  std::string out = "spikemotion-demo";
  InputType input_type = InputType::kVideo;
  RecipeOptions recipe;
  bool json = false;

  int run(const Monitor& monitor) const {
    const Recipe settings = recipe.load_for(input_type);
    const std::filesystem::path directory = out;
    std::error_code missing;
    for (const char* name : {"clips", "model.safetensors", "report.html"}) {
      if (exists(directory / name, missing) && !exists(directory / "clips/manifest.csv", missing)) {
        fail("{}: not from a demo, so it is not replaced; choose another --out",
             (directory / name).string());
      }
    }
    const FigureSet figures{.seed = recipe.seed, .input_type = input_type};
    Dataset clips = write_figures(directory / "clips", figures, monitor);
    clips.name = "generated figures";
    Workspace workspace(clips, monitor);
    const Evaluation evaluation = evaluate(workspace, settings, {.seed = recipe.seed});
    const std::filesystem::path model = directory / "model.safetensors";
    save_model(evaluation.model, model);
    const std::filesystem::path report = directory / "report.html";
    write_file(report,
               format_evaluation_page(evaluation, workspace.dataset(), {get_command_line()}));
    if (json) {
      print_result(format_evaluation_json(evaluation));
      return 0;
    }
    print_result(std::format(
        "Generated {} clips of figures in {}, trained on some figures and tested on the others.\n\n"
        "{}\nSaved {} for `spikemotion predict`.\nOpen {} to see what it learnt.\n",
        clips.samples.size(), (directory / "clips").string(), format_evaluation_text(evaluation),
        model.string(), report.string()));
    return 0;
  }

  void add_options(CLI::App& app) {
    app.description("Generate clips of moving figures, train on them, and test on unseen figures");
    app.footer("Needs no download.");
    add_path_option(app, "--out", out, "The directory for the clips, the model and the report")
        ->type_name("DIR");
    const auto set_input_type = [this](const std::string& name) {
      for (const InputType type : {InputType::kPose, InputType::kEvents}) {
        if (name == get_input_type_name(type)) input_type = type;
      }
    };
    app.add_option_function<std::string>("--input", set_input_type, "The type of the clips")
        ->type_name("")
        ->check(CLI::IsMember({"video", "pose", "events"}))
        ->default_str("video");
    recipe.add_to(app);
    add_json_flag(app, json);
  }
};

}  // namespace

CommandRunner define_demo(CLI::App& app) { return define_command<DemoCommand>(app); }

}  // namespace spikemotion::cli
