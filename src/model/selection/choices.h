#pragma once

#include "selection/validator.h"

namespace spikemotion {

/// Starts from the recipe's settings, and keeps each change that validation shows to be better.
HeadSettings choose_head_settings(const HeadTrainer& trainer);

}  // namespace spikemotion
