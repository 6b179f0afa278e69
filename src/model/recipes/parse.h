#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "recipes/keys.h"

namespace spikemotion {

/// Sets a key from a TOML value or a bare word. `error_context` begins an error message.
void assign_text(const Key& key, std::string_view value, const std::string& error_context);

/// Refuses an unknown key, naming the section that has it or else the nearest of `valid`.
[[noreturn]] void fail_on_unknown_key(const std::string& error_context, std::string_view name,
                                      const std::vector<std::string>& valid);

}  // namespace spikemotion
