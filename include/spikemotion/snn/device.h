#pragma once

#include <string_view>

namespace spikemotion {

/// Sets the process's default device: "cpu", the initial value, or "cuda". Results are
/// bit-identical. Throws InputError if the device cannot be used.
void use_device(std::string_view name);

}  // namespace spikemotion
