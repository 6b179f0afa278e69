#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <memory>
#include <stdexcept>

#include "spikemotion/core/monitor.h"

namespace spikemotion::cli {

/// Arguments that contradict each other, which end the program with status 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Runs a command once its arguments are parsed, and returns the exit status.
using CommandRunner = std::function<int(const Monitor&)>;

/// `Command` has the option values, add_options(CLI::App&) and run(const Monitor&).
template <class Command>
CommandRunner define_command(CLI::App& app) {
  const auto command = std::make_shared<Command>();
  command->add_options(app);
  return [command](const Monitor& monitor) { return command->run(monitor); };
}

CommandRunner define_demo(CLI::App& app);
CommandRunner define_train(CLI::App& app);
CommandRunner define_predict(CLI::App& app);
CommandRunner define_evaluate(CLI::App& app);
CommandRunner define_sweep(CLI::App& app);
CommandRunner define_reproduce(CLI::App& app);
CommandRunner define_inspect(CLI::App& app);
CommandRunner define_features(CLI::App& app);
CommandRunner define_recipe(CLI::App& app);

}  // namespace spikemotion::cli
