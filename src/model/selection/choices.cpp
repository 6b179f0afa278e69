#include "selection/choices.h"

#include <algorithm>
#include <functional>

namespace spikemotion {
namespace {

// A difference of mean losses below this is a tie.
constexpr double kLossTolerance = 0.005;

using BlockFilter = std::function<bool(const Block&)>;

// Coordinate search over the settings of the head.
class HeadSearch {
 public:
  HeadSearch(const HeadTrainer& trainer, const HeadSettings& start)
      : trainer_(trainer), best_(start), result_(validate_candidate(trainer, start)) {}

  const HeadSettings& get_best() const { return best_; }

  // Mirroring ruins classes that differ only in direction and may help the others. Neither is the
  // safer guess, so the plain loss decides, and a tie keeps the mirror images.
  void choose_mirroring(const HeadSettings& unmirrored) {
    if (result_.count_classes() < trainer_.count_classes()) {
      // A class that cannot be validated may be the mirror image of any other.
      best_ = unmirrored;
      result_ = validate_candidate(trainer_, best_);
      return;
    }
    const ValidationResult without = validate_candidate(trainer_, unmirrored);
    HeadSettings mixed = best_;
    for (int c = 0; c < trainer_.count_classes(); ++c) {
      mixed.mirrored[c] = !without.is_better_than(result_, c);
    }
    const bool is_mixed = mixed.mirrored != best_.mirrored && mixed.mirrored != unmirrored.mirrored;
    accept_if_lower(unmirrored, without);
    if (trainer_.has_mirror_rows()) {
      if (is_mixed) try_candidate(mixed);
      return;
    }
    // Half the weight on the odd features lets them separate a pair of classes, and little else.
    HeadSettings partial = unmirrored;
    trainer_.scale_odd_blocks(partial.weights, 0.5F);
    accept_if_lower(partial, validate_candidate(trainer_, partial));
  }

  bool try_candidate(const HeadSettings& candidate) {
    ValidationResult result = validate_candidate(trainer_, candidate);
    if (!result.is_better_than(result_)) return false;
    best_ = candidate;
    result_ = std::move(result);
    return true;
  }

  // Tries the selected blocks with twice the weight and, failing that, with none.
  void reweigh_blocks(const BlockFilter& is_selected) {
    if (!try_factor(is_selected, 2)) try_factor(is_selected, 0);
  }

  bool try_factor(const BlockFilter& is_selected, float factor) {
    HeadSettings candidate = best_;
    bool has_selected = false;
    bool has_other = false;
    for (auto [block, weight] : std::views::zip(trainer_.get_blocks(), candidate.weights)) {
      if (weight == 0) continue;
      (is_selected(block) ? has_selected : has_other) = true;
      if (is_selected(block)) weight *= factor;
    }
    return has_selected && has_other && try_candidate(candidate);
  }

 private:
  void accept_if_lower(const HeadSettings& candidate, const ValidationResult& result) {
    if (result.compute_loss() >= result_.compute_loss() - kLossTolerance) return;
    best_ = candidate;
    result_ = result;
  }

  const HeadTrainer& trainer_;
  HeadSettings best_;
  ValidationResult result_;
};

bool ignores_heading(const StreamSettings& stream) {
  const auto& [name, parameters] = stream.encoder.front_end;
  return find_transform(name).get_output_spec(parameters.input, parameters).ignores_heading;
}

void choose_weights(HeadSearch& search, const std::vector<StreamSettings>& streams) {
  // Where some streams need an actor, the others are all that a clip without one has, so they stay.
  const bool needs_actor = std::ranges::any_of(
      streams, [](const StreamSettings& stream) { return stream.encoder.require_actor; });
  for (const bool track : {false, true}) {
    if (needs_actor && !track) continue;
    search.try_factor(
        [&](const Block& block) { return streams[block.stream].encoder.track == track; }, 0);
  }
  // Subjects that are filmed from above may face any way.
  search.try_factor([&](const Block& block) { return !ignores_heading(streams[block.stream]); }, 0);
  size_t grid_count = 0;
  for (const StreamSettings& stream : streams)
    grid_count = std::max(grid_count, stream.pool.size());
  for (size_t grid = 0; grid < grid_count; ++grid) {
    search.reweigh_blocks([&](const Block& block) { return block.grid == grid; });
  }
  for (size_t stream = 0; stream < streams.size() && !needs_actor; ++stream) {
    search.reweigh_blocks([&](const Block& block) { return block.stream == stream; });
  }
}

}  // namespace

HeadSettings choose_head_settings(const HeadTrainer& trainer) {
  const Recipe& recipe = trainer.get_recipe();
  const ReadoutSettings& readout = recipe.readout;
  const HeadSettings unmirrored{
      trainer.compute_initial_weights(make_indices(recipe.streams.size())),
      std::vector(trainer.count_classes(), false), readout.c};
  const bool can_mirror = trainer.has_mirror_rows() || splits_parity(recipe);
  HeadSettings start = unmirrored;
  start.mirrored.assign(trainer.count_classes(), can_mirror);
  // A linear classifier that learns from all mirror images gives the odd features no weight.
  trainer.scale_odd_blocks(start.weights, 0);
  const bool chooses_mirroring = can_mirror && readout.mirror == Mirror::kChoose;
  if (!chooses_mirroring && !readout.choose) return start;

  HeadSearch search(trainer, start);
  if (chooses_mirroring) search.choose_mirroring(unmirrored);
  if (!readout.choose) return search.get_best();
  choose_weights(search, recipe.streams);
  if (uses_c(readout.classifier)) {
    for (const double factor : {0.2, 5.0}) {
      search.try_candidate(
          {search.get_best().weights, search.get_best().mirrored, start.c * factor});
    }
  }
  return search.get_best();
}

}  // namespace spikemotion
