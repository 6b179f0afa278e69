#include <benchmark/benchmark.h>

#include "spikemotion/core/parallel.h"
#include "spikemotion/dataset/figures.h"
#include "spikemotion/model/timeline.h"

namespace spikemotion {
namespace {

Model train_live_model() {
  Dataset dataset{"figures"};
  for (int subject = 1; subject <= 4; ++subject) {
    for (const char* action : {"jump", "wave"}) {
      dataset.samples.push_back(
          {.label = action,
           .clip = std::make_shared<const Clip>(render_figure(action, subject, 1, {}, 1).clip)});
    }
  }
  Workspace workspace(dataset);
  return train(workspace, load_recipe("default"), make_indices(dataset.samples.size()), 1);
}

// The mean time of LiveStream::push for 640x480 frames of continuous waving, on one thread.
void push_frame(benchmark::State& state) {
  const Scene scene{.width = 640, .height = 480, .rate = 30, .seconds = 4};
  const Volume<uint8_t> frames = render_figure("wave", 1, 1, scene, 1).clip.pixels;
  LiveStream stream(train_live_model(), scene.rate);
  with_threads(1, [&] {
    int index = 0;
    for ([[maybe_unused]] const auto iteration : state) {
      benchmark::DoNotOptimize(stream.push(frames.frame(index++ % frames.shape.frames),
                                           {1, scene.height, scene.width, 1}));
    }
  });
}
BENCHMARK(push_frame)->Iterations(900)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace spikemotion
