#include "outputs.h"
#include "shared_options.h"
#include "spikemotion/report/curves.h"
#include "spikemotion/report/pages.h"
#include "spikemotion/report/results.h"
#include "spikemotion/report/timelines.h"

namespace spikemotion::cli {
namespace {

struct EvaluateCommand {
  DataOptions data;
  RecipeOptions recipe;
  ProtocolOptions protocol;
  OutputOptions output;
  bool controls = false;
  bool informative = false;
  bool timeline = false;
  bool is_partly_annotated = false;
  std::string model_path;

  Rendered render_timelines(const TimelineEvaluation& evaluation) const {
    return {.text = format_timeline_evaluation_text(evaluation),
            .json = format_timeline_evaluation_json(evaluation),
            .page = output.report.empty()
                        ? ""
                        : format_timeline_evaluation_page(evaluation, {get_command_line()})};
  }

  Rendered compute_curves(Workspace& workspace, const Recipe& settings,
                          const std::string& coverage) const {
    CurveOptions options = {.orders = protocol.orders, .seed = recipe.seed};
    options.informative = informative;
    const LearningCurves result = compute_learning_curves(workspace, settings, options);
    return {.text = format_learning_curves_text(result),
            .json = format_learning_curves_json(result),
            .page = format_learning_curves_page(result, {get_command_line(), coverage})};
  }

  int run(const Monitor& monitor) const {
    const bool is_curve =
        protocol.get_evaluation_options(recipe.seed).protocol == Protocol::kLearningCurve;
    if (!is_curve && (informative || protocol.orders > 0)) {
      throw UsageError{"--informative and --orders need --protocol learning-curve"};
    }
    if (is_curve && (controls || protocol.options.runs > 1 || protocol.options.only_fold > 0)) {
      throw UsageError{"a learning curve takes --orders, not --runs, --fold or --controls"};
    }
    KnownCopy copy = data.read_copy(monitor);
    copy.dataset.is_partly_annotated |= is_partly_annotated;
    output.check_paths({data.path, recipe.name, model_path}, copy.dataset);
    Workspace workspace(copy.dataset, monitor);
    if (!model_path.empty()) {
      output.write_result(render_timelines(evaluate_timeline(workspace, load_model(model_path))));
      return 0;
    }
    const Recipe settings = recipe.load_for(get_input_type(copy.dataset), data.get_known_dataset());
    EvaluationOptions options = protocol.get_evaluation_options(recipe.seed);
    if (timeline) {
      output.write_result(render_timelines(evaluate_timeline(workspace, settings, options)));
      return 0;
    }
    if (is_curve) {
      output.write_result(compute_curves(workspace, settings, copy.coverage));
      return 0;
    }
    options.controls = controls;
    const Evaluation evaluation = evaluate(workspace, settings, options);
    Rendered result{
        (copy.coverage.empty() ? "" : copy.coverage + '\n') + format_evaluation_text(evaluation),
        format_evaluation_json(evaluation)};
    if (!output.report.empty()) {
      result.page =
          format_evaluation_page(evaluation, copy.dataset, {get_command_line(), copy.coverage});
    }
    output.write_result(result);
    return 0;
  }

  void add_options(CLI::App& app) {
    app.description("Measure a recipe's accuracy on data that it was not trained on");
    app.footer(
        "Examples:\n  spikemotion evaluate clips --recipe two-stream-3d --runs 3\n"
        "  spikemotion evaluate annotations.csv --timeline --report ethograms.html");
    data.add_to(app);
    recipe.add_to(app);
    protocol.add_to(app);
    app.add_flag("--controls", controls,
                 "Also evaluate the recipe with untrained filters, and with no spiking layer");
    add_orders_option(app, protocol.orders);
    app.add_flag("--informative", informative,
                 "Learning curves: also take the most informative samples first");
    app.add_flag("--timeline", timeline, "Score whole recordings against their annotations")
        ->excludes("--controls");
    add_path_option(app, "--model", model_path,
                    "Score this model on the test split, or else on all recordings")
        ->needs("--timeline")
        ->excludes("--recipe", "--set", "--seed", "--protocol", "--runs", "--folds", "--fold");
    add_partly_annotated_flag(app, is_partly_annotated)->needs("--timeline");
    output.add_to(app, /*with_csv=*/false);
  }
};

}  // namespace

CommandRunner define_evaluate(CLI::App& app) { return define_command<EvaluateCommand>(app); }

}  // namespace spikemotion::cli
