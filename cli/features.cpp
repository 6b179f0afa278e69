#include "outputs.h"
#include "shared_options.h"
#include "spikemotion/core/files.h"
#include "spikemotion/report/results.h"

namespace spikemotion::cli {
namespace {

struct FeaturesCommand {
  std::string model_path;
  DataOptions data;
  std::string output;

  int run(const Monitor& monitor) const {
    const Network network = load_model(model_path).network;
    Workspace workspace(data.read_copy(monitor).dataset, monitor);
    const Dataset& dataset = workspace.dataset();
    check_output(output, {model_path, data.path}, dataset);
    const Indices samples = make_indices(dataset.samples.size());
    const Matrix features = extract(workspace, network, samples).values;
    write_file(output, output.ends_with(".npy")
                           ? format_features_npy(features)
                           : format_features_csv(network.recipe, dataset, features));
    return 0;
  }

  void add_options(CLI::App& app) {
    app.description("Write the feature vector of each clip");
    app.footer("Example:\n  spikemotion features actions.safetensors clips -o features.csv");
    add_model_argument(app, model_path);
    data.add_to(app);
    add_path_option(app, "-o,--output", output,
                    "CSV with each clip's path, label and subject; or, if it ends in .npy, a NumPy "
                    "array in the same order")
        ->required();
  }
};

}  // namespace

CommandRunner define_features(CLI::App& app) { return define_command<FeaturesCommand>(app); }

}  // namespace spikemotion::cli
