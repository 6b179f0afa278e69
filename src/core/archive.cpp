#include "spikemotion/core/archive.h"

#include <charconv>
#include <cmath>

#include "spikemotion/core/error.h"

namespace spikemotion {

void Archive::put_tensor(const std::string& name, Matrix tensor) {
  if (tensor.columns > 0) tensors[name] = std::move(tensor);
}

Matrix Archive::take_tensor(const std::string& name, size_t rows, size_t columns) {
  auto entry = tensors.extract(name);
  if (!entry) fail("tensor '{}' is missing", name);
  Matrix& tensor = entry.mapped();
  if (rows == kAnySize) rows = std::max<size_t>(tensor.rows, 1);
  if (tensor.rows != rows || tensor.columns != columns) {
    fail("tensor '{}': expected shape ({}, {}), got ({}, {})", name, rows, columns, tensor.rows,
         tensor.columns);
  }
  // No trained value comes near the bound, and below it no sum of products overflows.
  int is_out_of_range = 0;
  for (const float value : tensor.values) is_out_of_range |= std::abs(value) < 1e12F ? 0 : 1;
  if (is_out_of_range != 0) fail("tensor '{}': expected finite values below 1e12", name);
  return std::move(tensor);
}

std::vector<float> Archive::take_row(const std::string& name, size_t size) {
  return take_tensor(name, 1, size).values;
}

const std::string& Archive::get_text(const std::string& key) const {
  const auto entry = metadata.find(key);
  if (entry == metadata.end()) fail("metadata key '{}' is missing", key);
  return entry->second;
}

double Archive::get_number(const std::string& key, double min, double max) const {
  const std::string& text = get_text(key);
  double value = NAN;
  std::from_chars(text.data(), text.data() + text.size(), value);
  if (value >= min && value <= max) return value;
  fail("metadata key '{}': expected a number from {} to {}, got '{:.40}'", key, min, max, text);
}

}  // namespace spikemotion
