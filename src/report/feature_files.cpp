#include <format>

#include "spikemotion/core/csv.h"
#include "spikemotion/report/results.h"

namespace spikemotion {

std::string format_features_csv(const Recipe& recipe, const Dataset& dataset,
                                const Matrix& features) {
  std::string text = "path,label,subject";
  std::vector<size_t> numbered(recipe.streams.size());
  for (const Block& block : get_feature_blocks(recipe)) {
    for (size_t i = 0; i < block.size; ++i) {
      text += ',' + quote_csv_field(std::format("{}.{}", recipe.streams[block.stream].name,
                                                numbered[block.stream]++));
    }
  }
  for (size_t i = 0; i < features.rows; ++i) {
    const Sample& sample = dataset.samples[i];
    text += std::format("\n{},{},{}", quote_csv_field(sample.path.string()),
                        quote_csv_field(sample.label), quote_csv_field(sample.subject));
    for (const float value : features.row(i)) text += std::format(",{}", value);
  }
  return text + '\n';
}

std::string format_features_npy(const Matrix& features) {
  // Format 1.0, with a header of 118 bytes so that the values begin at byte 128.
  std::string bytes("\x93NUMPY\x01\x00\x76\x00", 10);
  bytes += std::format("{:117}\n",
                       std::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {})}}",
                                   features.rows, features.columns));
  bytes.append(reinterpret_cast<const char*>(features.values.data()),
               features.values.size() * sizeof(float));
  return bytes;
}

}  // namespace spikemotion
