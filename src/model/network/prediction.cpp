#include "network/normalization.h"
#include "spikemotion/model/model.h"

namespace spikemotion {
namespace {

std::vector<bool> find_used_streams(const Model& model) {
  std::vector<bool> used;
  const float* weight = model.head.weights.data();
  for (const Stream& stream : model.network.streams) {
    used.push_back(*std::max_element(weight, weight + stream.blocks.size()) > 0);
    weight += stream.blocks.size();
  }
  return used;
}

// Whether every stream that the head reads abstains, so that the scores are only its biases.
bool lacks_evidence(const Model& model, std::span<const float> features) {
  return !model.accepts_silence &&
         std::ranges::all_of(std::views::zip(model.network.streams, find_used_streams(model)),
                             [&](const auto& entry) {
                               const auto& [stream, is_used] = entry;
                               return !is_used ||
                                      (stream.abstains_on_silence &&
                                       is_silent(features.subspan(stream.blocks[0].begin,
                                                                  stream.count_features())));
                             });
}

// The fraction of the head's variance in streams that found their actor or need none.
double find_observed_fraction(const Model& model, std::span<const float> features) {
  double fraction = 1;
  const float* block_fraction = model.head.variance_fractions.data();
  for (const Stream& stream : model.network.streams) {
    for (const Block& block : stream.blocks) {
      const bool is_missing = stream.settings.encoder.require_actor &&
                              is_silent(features.subspan(block.begin, block.size));
      fraction -= is_missing ? *block_fraction : 0;
      ++block_fraction;
    }
  }
  return std::clamp(fraction, 0.25, 1.0);
}

}  // namespace

// One row at a time: a matrix product rounds a row differently depending on its neighbours.
std::vector<float> Head::compute_scores(const Network& network,
                                        std::span<const float> features) const {
  Matrix row;
  row.values.reserve(features.size());
  const float* weight = weights.data();
  for (const Stream& stream : network.streams) {
    for (const Block& block : stream.blocks) {
      const float factor = *weight++;
      if (factor <= 0) continue;
      row.values.append_range(features.subspan(block.begin, block.size));
      for (float& value : std::span(row.values).last(block.size)) value *= factor;
    }
  }
  row.rows = 1;
  row.columns = row.values.size();
  Matrix scores = classifier->compute_scores(row);
  correction.apply(scores);
  return scores.values;
}

Prediction predict(const Model& model, std::span<const float> features, double seconds) {
  const std::vector<float> scores = model.head.compute_scores(model.network, features);
  const bool is_silent_clip = lacks_evidence(model, features);
  Prediction prediction{find_best_class(scores),
                        compute_probabilities(scores, is_silent_clip ? 0 : model.sharpness),
                        compute_novelty(scores)};
  // Missing streams shorten the features, which lowers every score of a linear head.
  if (is_linear(model.network.recipe.readout.classifier)) {
    prediction.novelty /= std::sqrt(find_observed_fraction(model, features));
  }
  if (std::isfinite(model.novelty_threshold) && (is_silent_clip || seconds < model.min_seconds)) {
    prediction.novelty =
        std::max(prediction.novelty, std::nextafter(model.novelty_threshold, INFINITY));
  }
  prediction.unknown = prediction.novelty > model.novelty_threshold;
  return prediction;
}

std::vector<Prediction> predict(const Model& model, Workspace& workspace,
                                std::span<const size_t> samples) {
  std::vector<Prediction> predictions(samples.size());
  const auto predict_all = [&] {
    extract_rows(workspace, model.network, samples, {find_used_streams(model)},
                 [&](size_t row, std::span<const float> features, double seconds) {
                   predictions[row] = predict(model, features, seconds);
                 });
  };
  // A single sample has no other error to list, and may be a pipe that cannot be read again.
  if (samples.size() == 1) {
    predict_all();
  } else {
    run_with_read_errors(workspace, model.network.recipe, samples, predict_all);
  }
  return predictions;
}

Prediction predict(const Model& model, const Sample& sample, const Monitor& monitor) {
  Workspace workspace({sample.path.string(), {sample}}, Monitor{.on_warning = monitor.on_warning},
                      0);
  return predict(model, workspace, make_indices(1)).front();
}

}  // namespace spikemotion
