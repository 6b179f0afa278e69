#pragma once

#include <limits>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "support/support.h"

namespace spikemotion {

struct ReferenceArray {
  std::vector<int> shape;
  /// Row-major, with infinity for no spike.
  std::vector<float> values;
};

/// One array from a file of the CSNN simulator's inputs and outputs.
inline ReferenceArray reference_array(const std::string& file, const std::string& name) {
  const auto array =
      nlohmann::json::parse(read_file(get_real_data_path("reference") / file, 1 << 20))[name];
  ReferenceArray result{array.at("shape").get<std::vector<int>>(), {}};
  for (const auto& value : array.at("data")) {
    result.values.push_back(value.is_null() ? std::numeric_limits<float>::infinity()
                                            : value.get<float>());
  }
  return result;
}

}  // namespace spikemotion
