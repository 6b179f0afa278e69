#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "spikemotion/snn/spikes.h"

namespace spikemotion {

/// Spike::x and Spike::channel have 16 bits.
void check_spike_shape(Shape shape);

void check_spike_times(std::span<const float> times);

/// Spikes::row_starts has 32 bits.
void check_spike_count(size_t count);

/// Each length must be positive.
void check_extent(std::string_view name, Extent extent);

}  // namespace spikemotion
