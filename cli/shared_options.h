#pragma once

#include <string>
#include <vector>

#include "commands.h"
#include "spikemotion/dataset/known.h"
#include "spikemotion/experiment/evaluation.h"
#include "spikemotion/experiment/learning_curve.h"

namespace spikemotion::cli {

/// --crop and --input-rate.
struct InputOptions {
  std::optional<Region> crop;
  double input_rate = 0;

  void add_to(CLI::App& app);
  Sample apply_to(Sample sample) const;
};

struct DataOptions {
  std::string path;
  /// The value of --dataset.
  std::string layout;
  InputOptions input;

  void add_to(CLI::App& app);
  std::optional<KnownDataset> get_known_dataset() const;
  /// The coverage is empty without --dataset.
  KnownCopy read_copy(const Monitor& monitor) const;
};

struct RecipeOptions {
  std::string name = "default";
  std::vector<std::string> changes;
  uint64_t seed = 1;

  void add_to(CLI::App& app);
  /// `known_dataset` gives the paper's recipes their target time.
  Recipe load_for(InputType type, std::optional<KnownDataset> known_dataset = {}) const;
  /// Applies --set.
  Recipe apply_changes(Recipe recipe) const;
};

struct ProtocolOptions {
  std::string protocol;
  EvaluationOptions options;
  /// The value of --orders; 0 if it is not given.
  int orders = 0;

  void add_to(CLI::App& app);
  EvaluationOptions get_evaluation_options(uint64_t seed) const;
};

CLI::Option* add_integer_option(CLI::App& app, const std::string& name, int& value,
                                const std::string& help, int min, int max = 1'000'000);
/// Takes one value each time, so that it never consumes a positional argument.
CLI::Option* add_repeated_option(CLI::App& app, const std::string& name,
                                 std::vector<std::string>& values, const std::string& help);
CLI::Option* add_path_option(CLI::App& app, const std::string& name, std::string& path,
                             const std::string& help);

void add_model_argument(CLI::App& app, std::string& path);
void add_set_option(CLI::App& app, std::vector<std::string>& changes);
void add_dataset_option(CLI::App& app, std::string& layout);
void add_orders_option(CLI::App& app, int& orders);
void add_seed_option(CLI::App& app, uint64_t& seed);
void add_json_flag(CLI::App& app, bool& json);
CLI::Option* add_partly_annotated_flag(CLI::App& app, bool& is_partly_annotated);

}  // namespace spikemotion::cli
