#pragma once

#include <string>
#include <vector>

#include "spikemotion/model/model.h"

namespace spikemotion {

/// What validation chose for a model, as (what, choice) in words; empty if its recipe fixes all.
std::vector<std::pair<std::string, std::string>> describe_choices(const Model& model);

}  // namespace spikemotion
