#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "commands.h"
#include "spikemotion/dataset/dataset.h"

namespace spikemotion::cli {

/// A result in every form.
struct Rendered {
  std::string text;
  std::string json;
  std::string csv;
  std::string page;
};

/// Where a result goes: --json, --report and, if it is a table, --csv.
struct OutputOptions {
  bool json = false;
  std::string report;
  std::string csv;

  void add_to(CLI::App& app, bool with_csv);
  /// As check_output(), before the work. `inputs` need not exist yet.
  void check_paths(std::vector<std::filesystem::path> inputs, const Dataset& dataset = {}) const;
  /// Prints the result even if a file cannot be written.
  void write_result(const Rendered& result) const;
};

/// Refuses an output that cannot be written or would replace one of `inputs` or a sample.
void check_output(const std::string& output, std::vector<std::filesystem::path> inputs,
                  const Dataset& dataset = {});

/// Stores the program's arguments for get_command_line().
void store_arguments(const std::vector<std::string>& arguments);
/// The command that is running, quoted for a shell.
const std::string& get_command_line();

}  // namespace spikemotion::cli
