// spikemotion._core: the engine, private to the Python package, which validates types and shapes.
#include "bindings.h"
#include "spikemotion/core/error.h"
#include "spikemotion/core/files.h"

namespace spikemotion::python {
namespace {

void translate_input_error(const std::exception_ptr& thrown, void* type) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    PyErr_SetObject(static_cast<PyObject*>(type), decode_text(error.what()).ptr());
  }
}

void bind_input_error(nb::module_& module) {
  PyObject* type =
      PyErr_NewExceptionWithDoc("spikemotion._core.InputError", "An invalid file, recipe or array.",
                                PyExc_ValueError, nullptr);
  module.attr("InputError") = nb::handle(type);
  nb::register_exception_translator(translate_input_error, type);
}

}  // namespace

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares the parameter.
NB_MODULE(_core, module) {
  // Notebooks and Dask keep objects alive until the process ends, which is no leak.
  nb::set_leak_warnings(false);
  module.attr("version") = SPIKEMOTION_VERSION;
  module.def("write_file",
             [](const fs::path& path, const std::string& text) { write_file(path, text); });
  bind_input_error(module);
  Task::bind(module);
  bind_layer(module);
  bind_recording(module);
  bind_dataset(module);
  bind_recipe(module);
  bind_vision(module);
  bind_network(module);
  bind_model(module);
  bind_experiments(module);
}

}  // namespace spikemotion::python
