#include <numeric>

#include "recipes/layout.h"
#include "training/layer_training.h"

namespace spikemotion {
namespace {

void calibrate_thresholds(Layer& layer, const Matrix& patches, const StdpSettings& stdp) {
  std::vector<double> early_counts(patches.columns);
  for (size_t row = 0; row < patches.rows; ++row) {
    for (size_t i = 0; i < early_counts.size(); ++i) {
      early_counts[i] += patches.at(row, i) <= stdp.target_time ? 1 : 0;
    }
  }
  for (int filter = 0; filter < layer.filters(); ++filter) {
    const double total = std::inner_product(early_counts.begin(), early_counts.end(),
                                            layer.weights.row(filter).begin(), 0.0);
    layer.thresholds[filter] =
        static_cast<float>(std::max(total / static_cast<double>(patches.rows), stdp.min_threshold));
  }
}

class StepTrainer final : public LayerTrainer {
 public:
  StepTrainer(const Recipe& recipe, Stream& stream, Device device, Random& random)
      : stream_(stream),
        settings_(stream.settings.layers[stream.layers.size()]),
        device_(device),
        layer_(make_empty_layer(recipe, stream.settings, stream.layers.size())) {
    randomize(layer_, settings_.filters, settings_.threshold_mean, settings_.threshold_deviation,
              random);
    const Layer* initial = settings_.initial_layer.get();
    if (!initial) return;
    if (initial->kernel != layer_.kernel || initial->channels != layer_.channels ||
        initial->filters() != layer_.filters()) {
      fail(
          "stream {}, layer {}: expected an initial layer of {} filters and {} synapses, got {} "
          "and {}",
          stream.settings.name, stream.layers.size() + 1, layer_.filters(), layer_.synapses(),
          initial->filters(), initial->synapses());
    }
    validate(*initial);
    layer_.weights = initial->weights;
    layer_.thresholds = initial->thresholds;
  }

  void draw_patches(const Encoded& encoded, std::span<const size_t> rows, Random random,
                    Matrix& patches) const override {
    use_layer_input(stream_, stream_.layers.size(), std::get<Spikes>(encoded.data), device_,
                    [&](const Spikes& input) {
                      for (const size_t row : rows) {
                        draw_patch(input, layer_.kernel, settings_.patch_choice, random,
                                   patches.row(row));
                      }
                    });
  }

  void train(Matrix patches, Random& /*random*/) override {
    const bool is_supplied = settings_.initial_layer != nullptr;
    if (settings_.epochs == 0) {
      stream_.histories.push_back({Matrix(0, settings_.filters), Matrix(0, settings_.filters)});
    } else {
      if (settings_.calibrate && !is_supplied)
        calibrate_thresholds(layer_, patches, settings_.stdp);
      stream_.histories.push_back(train_stdp(layer_, patches, settings_.epochs, settings_.stdp));
    }
    if (settings_.epochs > 0 || !is_supplied) round_weights(layer_);
    stream_.layers.push_back(std::move(layer_));
  }

 private:
  Stream& stream_;
  const LayerSettings& settings_;
  Device device_;
  Layer layer_;
};

}  // namespace

std::unique_ptr<LayerTrainer> make_step_trainer(const Recipe& recipe, Stream& stream, Device device,
                                                Random& random) {
  return std::make_unique<StepTrainer>(recipe, stream, device, random);
}

}  // namespace spikemotion
