#pragma once

#include <string_view>

#include "spikemotion/core/monitor.h"

namespace spikemotion::cli {

/// Prints warnings and, on a terminal, a progress bar, both to standard error.
Monitor make_terminal_monitor(bool quiet);

/// Writes a result to standard output at once. Throws InputError if that fails.
void print_result(std::string_view text);

/// Writes each line of a message to standard error, after "spikemotion: " and `kind`.
void print_message(std::string_view message, std::string_view kind = "error");

}  // namespace spikemotion::cli
