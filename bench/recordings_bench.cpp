#include <benchmark/benchmark.h>

#include <cstdlib>

#include "spikemotion/model/model.h"

namespace spikemotion {
namespace {

// Reads and labels one test recording of a dataset in $SPIKEMOTION_DATA an iteration.
void label_recording(benchmark::State& state, const char* name) {
  const char* directory = std::getenv("SPIKEMOTION_DATA");
  const auto path = std::filesystem::path(directory ? directory : "") / name / "manifest.csv";
  if (!exists(path)) return state.SkipWithError("needs this dataset in SPIKEMOTION_DATA");
  const Dataset dataset = read_dataset(path);
  std::vector<size_t> training_samples;
  std::vector<size_t> test_samples;
  for (size_t i = 0; i < dataset.samples.size(); ++i) {
    (dataset.samples[i].split == Split::kTest ? test_samples : training_samples).push_back(i);
  }
  ExecutionContext context;
  context.thread_count = 1;
  Workspace workspace(dataset, context);
  const Model model = train(workspace, load_recipe_for_input("default", get_input_type(dataset)),
                            training_samples, 1);
  context.run([&] {
    for (size_t i = 0; [[maybe_unused]] const auto iteration : state) {
      predict(model, dataset.samples[test_samples[i++ % test_samples.size()]]);
    }
  });
}
BENCHMARK_CAPTURE(label_recording, ncars, "ncars-2000")->Iterations(2000);
BENCHMARK_CAPTURE(label_recording, msr, "msr-skeleton")->Iterations(1000);

}  // namespace
}  // namespace spikemotion
