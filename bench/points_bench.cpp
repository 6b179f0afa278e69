// Do segmentation, tracking and spike points keep up with video on one core, and what does
// inhibition by tabulated overlaps save?
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>

#include "spikemotion/core/parallel.h"
#include "spikemotion/dataset/figures.h"
#include "spikemotion/points/hats.h"
#include "spikemotion/points/points.h"
#include "spikemotion/vision/resample.h"
#include "spikemotion/vision/segmentation.h"
#include "spikemotion/vision/tracking.h"

namespace spikemotion {
namespace {

constexpr int kSpikes = 30;
constexpr int kCropSide = 64;

Clip render_walk(int width, int height) {
  return render_figure("walk", 1, 1, {.width = width, .height = height}, 1).clip;
}

template <class Work>
void time_frames(benchmark::State& state, int frames, const Work& work) {
  with_threads(1, [&] {
    while (state.KeepRunning()) benchmark::DoNotOptimize(work());
  });
  state.counters["frames"] = {1.0 * frames, benchmark::Counter::kIsIterationInvariantRate};
}

void track_and_spike(benchmark::State& state) {
  const Clip clip = render_walk(180, 144);
  const PointSettings settings{.frames = 0,
                               .spikes = kSpikes,
                               .hat_frames = static_cast<int>(state.range(0)),
                               .remove_background = true};
  time_frames(state, clip.pixels.shape.frames, [&] {
    const Track track = track_actor(clip);
    return find_spikes(crop(clip, track, kCropSide).pixels, crop_masks(track, kCropSide), settings);
  });
}
BENCHMARK(track_and_spike)->ArgName("hat_frames")->Arg(1)->Arg(3);

void track(benchmark::State& state) {
  const Clip clip = render_walk(static_cast<int>(state.range(0)), static_cast<int>(state.range(1)));
  time_frames(state, clip.pixels.shape.frames, [&] { return track_actor(clip); });
}
BENCHMARK(track)->Args({180, 144})->Args({320, 240})->Args({1920, 1080});

void segment_in_full(benchmark::State& state) {
  const Volume<uint8_t> frames = render_walk(180, 144).pixels;
  time_frames(state, frames.shape.frames,
              [&] { return segment(frames, estimate_segmentation_weights(frames)); });
}
BENCHMARK(segment_in_full);

// The baseline has the library's own fast filters, and keeps no residual outside the image.
size_t run_refiltering_pursuit(const Volume<uint8_t>& frame) {
  const Retina retina(frame.shape.height, frame.shape.width, kMaxScales);
  std::vector<float> residual(frame.values.begin(), frame.values.end());
  size_t best = 0;
  for (int spike = 0; spike < kSpikes; ++spike) {
    const std::vector<float> responses = retina.respond(residual);
    const auto magnitude = [](float response) { return std::abs(response); };
    best = std::ranges::max_element(responses, {}, magnitude) - responses.begin();
    const Retina::Level& level =
        *std::prev(std::ranges::upper_bound(retina.levels(), best, {}, &Retina::Level::begin));
    const Hat& hat = level.hat;
    const int row = hat.pixel(static_cast<int>(best - level.begin) / level.columns);
    const int column = hat.pixel(static_cast<int>(best - level.begin) % level.columns);
    for (int y = std::max(row - hat.radius, 0); y < std::min(row + hat.radius + 1, retina.height());
         ++y) {
      for (int x = std::max(column - hat.radius, 0);
           x < std::min(column + hat.radius + 1, retina.width()); ++x) {
        residual[y * retina.width() + x] -= responses[best] * hat.at(y - row, x - column);
      }
    }
  }
  return best;
}

void pursuit(benchmark::State& state) {
  const Clip clip = render_walk(180, 144);
  const Clip view = state.range(0) != 0 ? crop(clip, track_actor(clip), kCropSide) : clip;
  const Volume<uint8_t> frame = slice_frames(view.pixels, 20, 1);
  time_frames(state, 1, [&] {
    return state.range(1) != 0 ? run_refiltering_pursuit(frame)
                               : run_matching_pursuit(frame, {kSpikes}).size();
  });
}
BENCHMARK(pursuit)->ArgNames({"cropped", "refiltering"})->ArgsProduct({{0, 1}, {0, 1}});

}  // namespace
}  // namespace spikemotion
