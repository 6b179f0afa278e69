#include "outputs.h"
#include "shared_options.h"
#include "spikemotion/report/curves.h"
#include "spikemotion/report/experiments.h"
#include "spikemotion/report/pages.h"

namespace spikemotion::cli {
namespace {

struct ReproduceCommand {
  std::string paper;
  std::vector<std::string> paths;
  std::string layout;
  RecipeOptions recipe;
  ProtocolOptions protocol{.options = {.runs = 3}};
  OutputOptions output;

  Rendered run_two_stream(const Monitor& monitor) const {
    if (paths.size() != 1) throw UsageError{"reproduce two-stream takes one DATA"};
    const DataOptions data{paths.front(), layout};
    const Recipe settings = recipe.apply_changes(make_two_stream_recipe(data.get_known_dataset()));
    const KnownCopy copy = data.read_copy(monitor);
    output.check_paths({data.path}, copy.dataset);
    Workspace workspace(copy.dataset, monitor);
    const TwoStreamTables tables = reproduce_two_stream(
        workspace, settings, data.get_known_dataset(), protocol.get_evaluation_options(recipe.seed),
        [&](Recipe& variant) { variant = recipe.apply_changes(variant); });
    return {format_two_stream_text(tables, copy.coverage),
            format_two_stream_json(tables, copy.coverage), format_two_stream_csv(tables),
            format_two_stream_page(tables, {get_command_line(), copy.coverage})};
  }

  Rendered run_rank_order(const Monitor& monitor) const {
    if (paths.size() > 2)
      throw UsageError{"reproduce rank-order takes one DATA, or two directories of images"};
    if (!protocol.protocol.empty() && protocol.protocol != "learning-curve") {
      throw UsageError{"reproduce rank-order has one protocol, learning-curve"};
    }
    const Recipe settings = recipe.apply_changes(load_recipe("rank-order"));
    const CurveOptions options = {.orders = protocol.orders, .seed = recipe.seed};
    Dataset dataset;
    if (paths.size() == 1) dataset = DataOptions{paths[0], layout}.read_copy(monitor).dataset;
    if (paths.size() == 2) dataset = read_image_directories(paths[0], paths[1], monitor);
    output.check_paths({paths.begin(), paths.end()}, dataset);
    const RankOrderFigures figures =
        paths.empty() ? reproduce_rank_order(settings, options, monitor)
                      : reproduce_rank_order(dataset, settings, options, monitor);
    return {format_rank_order_text(figures), format_rank_order_json(figures),
            format_rank_order_csv(figures),
            output.report.empty() ? "" : format_rank_order_page(figures, {get_command_line()})};
  }

  int run(const Monitor& monitor) const {
    output.write_result(paper == "rank-order" ? run_rank_order(monitor) : run_two_stream(monitor));
    return 0;
  }

  void add_options(CLI::App& app) {
    app.description("Give a paper's tables, beside its own figures");
    app.footer(
        "Example:\n  spikemotion reproduce two-stream weizmann --dataset weizmann "
        "--report tables.html");
    add_path_option(app, "PAPER", paper, "The paper to reproduce")
        ->check(CLI::IsMember({"two-stream", "rank-order"}))
        ->required();
    app.add_option("DATA", paths,
                   "The dataset, as for `spikemotion evaluate`; for rank-order also two "
                   "directories of images, or none for generated data")
        ->type_name("");
    add_dataset_option(app, layout);
    add_set_option(app, recipe.changes);
    add_seed_option(app, recipe.seed);
    protocol.add_to(app);
    add_orders_option(app, protocol.orders);
    output.add_to(app, /*with_csv=*/true);
  }
};

}  // namespace

CommandRunner define_reproduce(CLI::App& app) { return define_command<ReproduceCommand>(app); }

}  // namespace spikemotion::cli
