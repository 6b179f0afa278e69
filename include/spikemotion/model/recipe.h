#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spikemotion/dataset/known.h"
#include "spikemotion/encoding/encoder.h"
#include "spikemotion/readout/readout.h"
#include "spikemotion/snn/stdp.h"

namespace spikemotion {

// Each member is a recipe key, described in docs/reference/recipe-keys.md. The defaults are the
// two-stream paper's. A saved model lacks the keys that came after it, so a new key's default must
// change nothing.

struct LayerSettings {
  int filters = 64;
  Extent kernel = {1, 5, 5};
  Extent stride;
  Extent spike_pool;
  bool inhibition = false;
  int epochs = 100;
  int patches = 0;
  PatchChoice patch_choice = PatchChoice::kUniform;
  double threshold_mean = 5;
  double threshold_deviation = 1;
  bool calibrate = false;
  StdpSettings stdp;
  int whitening = 0;
  double whitening_power = 0.25;
  /// Not a key: training starts from these weights and thresholds, and with no epochs keeps them.
  std::shared_ptr<const Layer> initial_layer;
};

enum class Normalization { kMinMax, kSqrtL2, kCentered, kNone };

/// What is summed in the pooling cells. The value is the order of TraceAccumulator.
enum class Pooling { kSpikes, kTraces, kTracesAndSquares };

/// The axes along which pooling cells hold equal numbers of fields, rather than equal lengths.
enum class Quantiles { kNone, kTime, kAll };

struct StreamSettings {
  std::string name;
  EncoderSettings encoder;
  std::vector<LayerSettings> layers = {{}};
  std::vector<Extent> pool = {{2, 20, 20}};
  Normalization normalization = Normalization::kMinMax;
  Pooling pooling = Pooling::kSpikes;
  Quantiles pool_quantiles = Quantiles::kNone;
};

struct Recipe {
  std::string name;
  std::string description;
  Sampling video = {.step = 4, .frames = 10, .scale = 0.5};
  std::vector<StreamSettings> streams;
  ReadoutSettings readout;

  InputType get_input_type() const;
  InputSpec get_input_spec() const;
  /// Gives every stream the same [input] table.
  void set_input_spec(const InputSpec& input);
};

/// A range of columns among a recipe's features: one pooling grid of one stream, or all that a
/// fixed encoder gives.
struct Block {
  size_t stream = 0;
  size_t grid = 0;
  size_t begin = 0;
  size_t size = 0;
  /// Where splits_parity(), a grid has two blocks: what mirroring keeps, then what it negates.
  bool is_odd = false;
};

std::vector<Block> get_feature_blocks(const Recipe& recipe);

/// Whether mirroring only negates some features, so that mirror images need no rows of their own.
bool splits_parity(const Recipe& recipe);

/// Refuses a recipe whose keys contradict each other or together exceed a limit.
void validate(const Recipe& recipe);

std::vector<std::string> get_builtin_recipe_names();

/// The TOML text of a built-in recipe or, for any other name, of that file.
std::string recipe_text(const std::string& name_or_file);

/// `source_name` names the text in messages, and the recipe if the text does not.
Recipe parse_recipe(std::string_view toml, const std::string& source_name);

/// With a `dataset`, a built-in recipe of the two-stream paper gets the paper's target time for it.
Recipe load_recipe(const std::string& name_or_file, std::optional<KnownDataset> dataset = {});

/// As load_recipe(), but the name `default` selects the built-in recipe for `input_type`. For
/// responses, the front end `responses` replaces every stage of video before the latency code.
Recipe load_recipe_for_input(const std::string& name_or_file, InputType input_type,
                             std::optional<KnownDataset> dataset = {});

/// Changes one key. `value` is TOML, with quotes optional. The key is one of:
///
///     video.KEY, readout.KEY
///     stream.KEY, layer.KEY                in every stream or layer
///     streams.NAME.KEY                     in one stream, or in each of its layers
///     streams.NAME.layers.NUMBER.KEY       in one layer, counted from 1
///     KEY                                  wherever it is; no two sections share a key
///
/// A stream's `layers` takes a count, which drops layers or repeats the last.
void set_key(Recipe& recipe, std::string_view key, std::string_view value);

/// TOML with every key spelt out.
std::string format_recipe(const Recipe& recipe);

/// Markdown tables of every key with its default, range and meaning.
std::string format_recipe_key_reference();

}  // namespace spikemotion
