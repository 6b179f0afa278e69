#include <algorithm>
#include <cmath>

#include "network/normalization.h"
#include "recipes/layout.h"
#include "spikemotion/encoding/fields.h"
#include "spikemotion/linalg/linear_algebra.h"
#include "training/layer_training.h"

namespace spikemotion {
namespace {

// The synapse that each synapse becomes in a field's mirror image; itself if nothing is mirrored.
std::vector<size_t> get_mirror_synapses(const RampLayer& layer, std::span<const int> channels) {
  std::vector<size_t> synapses = make_indices(layer.synapses());
  if (channels.empty()) return synapses;
  for (size_t& synapse : synapses) {
    const size_t cell = synapse / layer.channels;
    synapse = (cell + layer.kernel.width - 1 - 2 * (cell % layer.kernel.width)) * layer.channels +
              channels[synapse % layer.channels];
  }
  return synapses;
}

struct PrincipalAxis {
  float variance;
  float mirror_sign;
  std::vector<float> direction;
};

// The principal axes of the fields together with their mirror images, by falling variance. Those
// that mirroring keeps and those that it negates are found apart, so that no axis mixes the two.
std::vector<PrincipalAxis> find_principal_axes(const Matrix& covariance,
                                               std::span<const size_t> mirror) {
  std::vector<PrincipalAxis> axes;
  for (const float sign : {1.0F, -1.0F}) {
    Matrix basis(0, mirror.size());
    for (size_t i = 0; i < mirror.size(); ++i) {
      if (mirror[i] < i || (mirror[i] == i && sign < 0)) continue;
      basis.values.resize(++basis.rows * basis.columns);
      const float value = mirror[i] == i ? 1 : std::sqrt(0.5F);
      basis.at(basis.rows - 1, mirror[i]) = sign * value;
      basis.at(basis.rows - 1, i) = value;
    }
    if (basis.rows == 0) continue;
    const Eigenpairs pairs =
        decompose_symmetric(compute_dot_products(multiply_matrices(basis, covariance), basis));
    const Matrix directions = multiply_matrices(pairs.vectors, basis);
    for (const auto [i, variance] : std::views::enumerate(pairs.values)) {
      axes.push_back({variance, sign, {std::from_range, directions.row(i)}});
    }
  }
  std::ranges::stable_sort(axes, std::greater(), &PrincipalAxis::variance);
  return axes;
}

class RampLayerTrainer final : public LayerTrainer {
 public:
  RampLayerTrainer(const Recipe& recipe, Stream& stream)
      : stream_(stream),
        settings_(stream.settings.layers.front()),
        shape_(get_ramp_shape(recipe, stream.settings)),
        layer_{settings_.kernel, settings_.stride, shape_.synapses / settings_.kernel.count()} {
    if (settings_.initial_layer) {
      fail("stream {}: an initial layer needs encoder = spiking, got ramp", stream.settings.name);
    }
  }

  void draw_patches(const Encoded& encoded, std::span<const size_t> rows, Random random,
                    Matrix& patches) const override {
    const FieldSet set(std::get<CellGrid>(encoded.data), stream_.settings.encoder.cells,
                       layer_.kernel, layer_.stride);
    const std::span<const Field> fields = set.get_fields();
    if (fields.empty()) return;
    for (const size_t row : rows) {
      set.read_fields(fields.subspan(random.uniform_index(fields.size()), 1),
                      patches.row(row).data());
    }
  }

  void train(Matrix patches, Random& random) override {
    drop_silent_rows(patches);
    center_patches(patches);
    fit_whitening(patches);
    stream_.histories.push_back(
        train_ramp_layer(layer_, compute_dot_products(patches, layer_.whitening), shape_.filters,
                         settings_.epochs, settings_.stdp, random));
    stream_.ramp_layer = std::move(layer_);
  }

 private:
  // A recording without fields leaves its rows at zero. One row always remains.
  static void drop_silent_rows(Matrix& patches) {
    size_t count = 0;
    for (size_t row = 0; row < patches.rows; ++row) {
      if (is_silent(patches.row(row))) continue;
      if (row > count) std::ranges::copy(patches.row(row), patches.row(count).begin());
      ++count;
    }
    patches.rows = std::max<size_t>(count, 1);
    patches.values.resize(patches.rows * patches.columns);
  }

  void center_patches(Matrix& patches) {
    std::vector<double> sums(patches.columns);
    for (size_t row = 0; row < patches.rows; ++row) {
      for (size_t i = 0; i < sums.size(); ++i) sums[i] += patches.at(row, i);
    }
    for (const auto [sum, twin] :
         std::views::zip(sums, get_mirror_synapses(layer_, stream_.mirror_channels))) {
      layer_.input_mean.push_back(static_cast<float>((sum + sums[twin]) / (2.0 * patches.rows)));
    }
    for (size_t row = 0; row < patches.rows; ++row) {
      for (size_t i = 0; i < sums.size(); ++i) patches.at(row, i) -= layer_.input_mean[i];
    }
  }

  void fit_whitening(const Matrix& patches) {
    // A component of almost no variance must not be amplified to the size of the others.
    constexpr float kMinRelativeVariance = 1e-4F;
    Matrix covariance = compute_gram(transpose_matrix(patches));
    for (float& value : covariance.values) value /= static_cast<float>(patches.rows);
    const std::vector<PrincipalAxis> axes =
        find_principal_axes(covariance, get_mirror_synapses(layer_, stream_.mirror_channels));
    const float min_variance = std::max(kMinRelativeVariance * axes.front().variance, 1e-12F);
    const double power = settings_.whitening > 0 ? settings_.whitening_power : 0;
    layer_.whitening = Matrix(shape_.components, shape_.synapses);
    for (int i = 0; i < shape_.components; ++i) {
      const auto scale =
          static_cast<float>(std::pow(std::max(axes[i].variance, min_variance), -power));
      std::ranges::transform(axes[i].direction, layer_.whitening.row(i).begin(),
                             [scale](float value) { return value * scale; });
      if (!stream_.mirror_channels.empty()) layer_.mirror_signs.push_back(axes[i].mirror_sign);
    }
  }

  Stream& stream_;
  const LayerSettings& settings_;
  RampShape shape_;
  RampLayer layer_;
};

}  // namespace

std::unique_ptr<LayerTrainer> make_ramp_trainer(const Recipe& recipe, Stream& stream) {
  return std::make_unique<RampLayerTrainer>(recipe, stream);
}

}  // namespace spikemotion
