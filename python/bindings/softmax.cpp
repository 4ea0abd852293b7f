#include "bindings.hpp"

namespace samebits::python {
namespace {

void bind_along_one_axis(nb::module_& module, const char* name,
                         Tensor (*operation)(const View&, const SoftmaxOptions&)) {
  module.def(
      name,
      [=](const Tensor& x, nb::handle axis, const std::optional<Tensor>& out, nb::handle device) {
        return call(
            name,
            [&] {
              return SoftmaxOptions{read_one_axis(axis), out, read_device(device)};
            },
            [&](const SoftmaxOptions& options) { return operation(x, options); });
      },
      "x"_a, "axis"_a.none(), "out"_a.none(), "device"_a.none());
}

}  // namespace

void bind_softmax(nb::module_& module) {
  bind_along_one_axis(module, "softmax", softmax);
  bind_along_one_axis(module, "log_softmax", log_softmax);
}

}  // namespace samebits::python
