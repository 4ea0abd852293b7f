#include "cases/cases.hpp"

#include <nanobind/stl/map.h>
#include <nanobind/stl/variant.h>

#include "bindings.hpp"

namespace samebits::python {

void bind_cases(nb::module_& module) {
  using cases::Case;
  const nb::call_guard<WithoutGil> released;
  nb::class_<Case>(module, "Case",
                   "An entry of the list that drives the tests, the self-test and the benchmark.")
      .def_prop_ro("name", &Case::name)
      .def_ro("operation", &Case::operation)
      .def_ro("arguments", &Case::arguments)
      .def_prop_ro("small", [](const Case& of) { return of.size == cases::Size::small; })
      .def_prop_ro("large", [](const Case& of) { return of.size == cases::Size::large; })
      .def_prop_ro("golden", cases::golden_digest)
      .def("inputs", cases::make_inputs, "seed"_a = 0, released)
      .def(
          "compile",
          [](const Case& of, std::string_view device) { cases::compile(of, Device(device)); },
          "device"_a, released)
      .def(
          "run",
          [](const Case& of, const std::vector<Tensor>& inputs, std::string_view device) {
            return cases::run(of, inputs, Device(device));
          },
          "inputs"_a, "device"_a, released);
  module.def("cases", cases::all);
  module.def("digest_of", cases::digest_of, "outputs"_a, released);
}

}  // namespace samebits::python
