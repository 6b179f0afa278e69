// Volume and Matrix are NumPy arrays to Python: copied on the way in, and moved on the way out.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <algorithm>
#include <array>
#include <climits>

#include "spikemotion/core/matrix.h"
#include "spikemotion/core/volume.h"

namespace spikemotion::python {

using Lengths = std::array<int, 3>;

inline Extent to_extent(Lengths lengths) { return {lengths[0], lengths[1], lengths[2]}; }
inline Lengths to_lengths(Extent extent) { return {extent.frames, extent.height, extent.width}; }

template <class T, size_t Axes>
bool copy_from_numpy(nanobind::handle source, std::array<int, Axes>& shape,
                     std::vector<T>& values) {
  nanobind::ndarray<const T, nanobind::ndim<Axes>, nanobind::c_contig, nanobind::device::cpu> array;
  if (!nanobind::try_cast(source, array, /*convert=*/false)) return false;
  for (size_t axis = 0; axis < Axes; ++axis) {
    if (array.shape(axis) > INT_MAX) return false;
    shape[axis] = static_cast<int>(array.shape(axis));
  }
  reserve_large(values, array.size());
  values.assign(array.data(), array.data() + array.size());
  return true;
}

template <class T>
nanobind::handle move_to_numpy(std::vector<T> values, std::initializer_list<size_t> shape) {
  auto* owned = new std::vector<T>(std::move(values));
  const nanobind::capsule owner(
      owned, [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
  return nanobind::ndarray<nanobind::numpy, T>(owned->data(), shape, owner).cast().release();
}

}  // namespace spikemotion::python

namespace nanobind::detail {

template <class T>
struct type_caster<spikemotion::Volume<T>> {
  NB_TYPE_CASTER(spikemotion::Volume<T>, (make_caster<ndarray<numpy, T>>::Name))

  bool from_python(handle source, uint32_t, cleanup_list*) {
    std::array<int, 4> shape{};
    if (!spikemotion::python::copy_from_numpy(source, shape, value.values)) return false;
    value.shape = {shape[0], shape[1], shape[2], shape[3]};
    return true;
  }

  static handle from_cpp(Value volume, rv_policy, cleanup_list*) {
    const auto [frames, height, width, channels] = volume.shape;
    return spikemotion::python::move_to_numpy(
        std::move(volume.values),
        {size_t(frames), size_t(height), size_t(width), size_t(channels)});
  }
};

template <>
struct type_caster<spikemotion::Matrix> {
  NB_TYPE_CASTER(spikemotion::Matrix, (make_caster<ndarray<numpy, float>>::Name))

  bool from_python(handle source, uint32_t, cleanup_list*) {
    std::array<int, 2> shape{};
    if (!spikemotion::python::copy_from_numpy(source, shape, value.values)) return false;
    value.rows = shape[0];
    value.columns = shape[1];
    return true;
  }

  static handle from_cpp(Value matrix, rv_policy, cleanup_list*) {
    return spikemotion::python::move_to_numpy(std::move(matrix.values),
                                              {matrix.rows, matrix.columns});
  }
};

}  // namespace nanobind::detail
