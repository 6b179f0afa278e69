#include <algorithm>
#include <optional>

#include "network/streams.h"
#include "recipes/layout.h"
#include "spikemotion/core/error.h"

namespace spikemotion {
namespace {

// Runs a stream's layers in turn. It copies the input spikes only once a stage changes them.
class LayerChain {
 public:
  LayerChain(const Stream& stream, const Spikes& input, const ForwardOptions& options)
      : stream_(stream), options_(options), spikes_(&input) {
    const Extent window = stream.settings.layers.front().spike_pool;
    if (window.count() > 1) replace_spikes(pool_spikes(input, window));
    fit_to_kernel(0);
  }

  const Spikes& get_spikes() const { return *spikes_; }

  // Leaves in get_spikes() the input of layer `end`.
  void run_layers(size_t end, std::vector<LayerStatistics>& statistics) {
    for (size_t i = 0; i < end; ++i) {
      LayerStatistics& layer = begin_layer(i, statistics);
      replace_spikes(fire(stream_.layers[i], *spikes_, stream_.settings.layers[i + 1].spike_pool,
                          layer.activity, options_.device));
      fit_to_kernel(i + 1);
      // uint8_t avoids the read-modify-write dependency of vector<bool>.
      std::vector<uint8_t> responded(stream_.layers[i].filters());
      for (const Spike& spike : spikes_->events) responded[spike.channel] = 1;
      layer.responded.assign_range(responded);
    }
  }

  LayerStatistics& begin_layer(size_t index, std::vector<LayerStatistics>& statistics) const {
    // The fused kernels never store a layer's whole output, so an observer needs a pass of its own.
    if (Activity activity; options_.layer_outputs) {
      options_.layer_outputs->push_back(
          fire(stream_.layers[index], *spikes_, activity, options_.device));
    }
    return statistics.emplace_back(Activity(), spikes_->events.size());
  }

 private:
  void replace_spikes(Spikes spikes) { spikes_ = &owned_.emplace(std::move(spikes)); }

  void fit_to_kernel(size_t index) {
    const Extent kernel = stream_.settings.layers[index].kernel;
    const Shape shape = spikes_->shape;
    if (shape.height < kernel.height || shape.width < kernel.width) {
      fail(
          "stream {}, layer {}: its input of {}x{} is smaller than its kernel of {}x{}; increase "
          "video.scale or reduce kernel",
          stream_.settings.name, index + 1, shape.width, shape.height, kernel.width, kernel.height);
    }
    if (shape.frames >= kernel.frames) return;
    // A clip shorter than the kernel ends in silence.
    Spikes padded = *spikes_;
    padded.shape.frames = kernel.frames;
    padded.row_starts.resize(padded.shape.frames * shape.height + 1, padded.events.size());
    replace_spikes(std::move(padded));
  }

  const Stream& stream_;
  const ForwardOptions& options_;
  const Spikes* spikes_;
  std::optional<Spikes> owned_;
};

// Calls add(cell, frame, y, spike) for each spike, with the first of its pooling cell's sums.
template <class Add>
Volume<float> pool_each_spike(const Spikes& spikes, Extent grid, int channels, const Add& add) {
  const Shape& shape = spikes.shape;
  Volume<float> sums({grid.frames, grid.height, grid.width, channels});
  for (int t = 0; t < shape.frames; ++t) {
    for (int y = 0; y < shape.height; ++y) {
      for (const Spike& spike : spikes.row(t, y)) {
        add(&sums.at(t * grid.frames / shape.frames, y * grid.height / shape.height,
                     spike.x * grid.width / shape.width),
            t, y, spike);
      }
    }
  }
  return sums;
}

// Each output spike adds (1 - input time) - weight to each synapse of its filter.
Volume<float> pool_step_traces(const Layer& layer, const Spikes& input, const Spikes& output,
                               Extent grid) {
  Volume<float> strengths = to_spike_times(input);
  for (float& value : strengths.values) value = std::max(0.0F, 1 - value);
  const int run = layer.kernel.width * layer.channels;
  return pool_each_spike(
      output, grid, layer.filters() * layer.synapses(),
      [&](float* cell, int t, int y, const Spike& spike) {
        float* sums = cell + spike.channel * layer.synapses();
        const float* weights = layer.weights.row(spike.channel).data();
        for (int row = 0; row < layer.kernel.frames * layer.kernel.height; ++row) {
          const float* values = &strengths.at(t * layer.stride.frames + row / layer.kernel.height,
                                              y * layer.stride.height + row % layer.kernel.height,
                                              spike.x * layer.stride.width);
          for (int i = 0; i < run; ++i) sums[row * run + i] += values[i] - weights[row * run + i];
        }
      });
}

}  // namespace

Volume<float> run_step_layers(const Stream& stream, const Spikes& input,
                              const ForwardOptions& options,
                              std::vector<LayerStatistics>& statistics) {
  const Extent grid = find_common_grid(stream.settings.pool);
  if (stream.layers.empty()) {
    return pool_each_spike(
        input, grid, input.shape.channels,
        [](float* cell, int, int, const Spike& spike) { cell[spike.channel] += 1 - spike.time; });
  }
  LayerChain chain(stream, input, options);
  chain.run_layers(stream.layers.size() - 1, statistics);
  LayerStatistics& last = chain.begin_layer(stream.layers.size() - 1, statistics);
  const Layer& layer = stream.layers.back();
  const Spikes& spikes = chain.get_spikes();
  const auto target_time = static_cast<float>(stream.settings.layers.back().stdp.target_time);
  Volume<float> sums =
      stream.settings.pooling == Pooling::kSpikes
          ? fire_and_pool(layer, spikes, target_time, grid, last.activity, options.device)
          : pool_step_traces(layer, spikes, fire(layer, spikes, last.activity, options.device),
                             grid);
  const size_t filter_size = sums.shape.channels / layer.filters();
  for (int filter = 0; filter < layer.filters(); ++filter) {
    size_t i = filter * filter_size;
    while (i < sums.values.size() && sums.values[i] == 0) i += sums.shape.channels;
    last.responded.push_back(i < sums.values.size());
  }
  return sums;
}

void use_layer_input(const Stream& stream, size_t layer_index, const Spikes& input, Device device,
                     const std::function<void(const Spikes&)>& callback) {
  const ForwardOptions options{device};
  LayerChain chain(stream, input, options);
  std::vector<LayerStatistics> statistics;
  chain.run_layers(layer_index, statistics);
  callback(chain.get_spikes());
}

}  // namespace spikemotion
