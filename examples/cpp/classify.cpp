// Trains on a dataset, and labels one video.
#include <spikemotion/core/error.h>
#include <spikemotion/dataset/protocol.h>
#include <spikemotion/model/model.h>

#include <iostream>

namespace sm = spikemotion;

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: classify DATA VIDEO\n";
    return 2;
  }
  try {
    sm::Workspace workspace(sm::read_dataset(argv[1]));
    sm::Recipe recipe = sm::load_recipe("default");
    sm::set_key(recipe, "layer.filters", "32");
    const sm::Model model =
        sm::train(workspace, recipe, sm::training_samples(workspace.dataset()), /*seed=*/1);

    const sm::Prediction prediction = sm::predict(model, sm::Sample{.path = argv[2]});
    std::cout << model.classes[prediction.label] << '\n';
  } catch (const sm::InputError& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
