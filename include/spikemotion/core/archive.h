#pragma once

#include <algorithm>
#include <map>
#include <ranges>
#include <string>

#include "spikemotion/core/matrix.h"

namespace spikemotion {

/// Named text and tensors: the contents of a model file. The getters throw InputError.
struct Archive {
  static constexpr size_t kAnySize = -1;

  std::map<std::string, std::string> metadata;
  std::map<std::string, Matrix> tensors;

  /// A tensor with no columns is not stored.
  void put_tensor(const std::string& name, Matrix tensor);

  /// Stores numbers as a tensor of one row.
  template <std::ranges::sized_range Values>
  void put_row(const std::string& name, const Values& values) {
    Matrix row(1, std::ranges::size(values));
    std::copy(values.begin(), values.end(), row.values.begin());
    put_tensor(name, std::move(row));
  }

  /// Moves a tensor out, after checking its shape and that its values are finite.
  Matrix take_tensor(const std::string& name, size_t rows, size_t columns);
  std::vector<float> take_row(const std::string& name, size_t size);

  const std::string& get_text(const std::string& key) const;
  double get_number(const std::string& key, double min = 0, double max = 1e30) const;
};

}  // namespace spikemotion
