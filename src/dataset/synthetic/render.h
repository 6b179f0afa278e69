#pragma once

#include <string_view>

#include "spikemotion/dataset/figures.h"
#include "synthetic/actions.h"

namespace spikemotion::figures {

/// Throws InputError, with the nearest name, if there is no such action.
const Action& find_action(std::string_view name);

/// Throws InputError for a value out of range.
void validate_scene(const Scene& scene);

}  // namespace spikemotion::figures
