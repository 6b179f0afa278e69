#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <memory>
#include <ranges>

#include "arrays.h"
#include "spikemotion/experiment/evaluation.h"
#include "spikemotion/model/timeline.h"
#include "task.h"

namespace spikemotion::python {

namespace fs = std::filesystem;

/// A large immutable value that Python and tasks share.
template <class T>
struct Shared {
  std::shared_ptr<const T> value;

  explicit Shared(T from) : value(std::make_shared<const T>(std::move(from))) {}
  const T& operator*() const { return *value; }
  const T* operator->() const { return value.get(); }
};

template <class Item, class Function>
auto map_vector(const Item& items, const Function& function) {
  return std::ranges::to<std::vector>(std::views::transform(items, function));
}

// Structs cross to Python as tuples of their members, which joblib can send to any worker.
using RegionTuple = std::optional<std::array<int, 4>>;
using EvaluationOptionsTuple =
    std::tuple<std::optional<std::string>, int, int, uint64_t, int, bool>;

std::optional<Region> unpack_region(const RegionTuple& region);
EvaluationOptions unpack_options(const EvaluationOptionsTuple& options);

void bind_recipe(nb::module_& module);
void bind_recording(nb::module_& module);
void bind_dataset(nb::module_& module);
void bind_vision(nb::module_& module);
void bind_layer(nb::module_& module);
void bind_network(nb::module_& module);
void bind_model(nb::module_& module);
void bind_timeline(nb::module_& module, nb::class_<Shared<Model>>& model_class);
void bind_experiments(nb::module_& module);

}  // namespace spikemotion::python
