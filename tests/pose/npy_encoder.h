#pragma once

#include <format>
#include <span>
#include <string>
#include <string_view>

#include "spikemotion/core/npy.h"

namespace spikemotion {

/// A .npy file of version 1.0. `dtype` and `shape` are Python literals.
std::string encode_npy(std::string_view dtype, std::string_view shape, const auto& values,
                       bool is_fortran_order = false) {
  const std::string header = std::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}\n",
                                         dtype, is_fortran_order ? "True" : "False", shape);
  std::string bytes =
      std::string(kNpyMagic) + std::string{1, 0, static_cast<char>(header.size()), 0} + header;
  return bytes.append(reinterpret_cast<const char*>(values.data()), std::span(values).size_bytes());
}

}  // namespace spikemotion
