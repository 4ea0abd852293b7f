#include "bindings.hpp"

namespace samebits::python {
namespace {

Tensor call_matmul(const Tensor& x, const Tensor& y, const nb::typed<nb::list, nb::object>& bias,
                   const std::optional<Tensor>& out, nb::handle device) {
  return call(
      "matmul",
      [&] {
        MatmulOptions options{.out = out, .device = read_device(device)};
        if (!bias.empty()) options.bias = read_operands(bias).at(0);
        return options;
      },
      [&](const MatmulOptions& options) { return matmul(x, y, options); });
}

}  // namespace

void bind_matmul(nb::module_& module) {
  module.def("matmul", call_matmul, "x"_a, "y"_a, "bias"_a, "out"_a.none(), "device"_a.none());
}

}  // namespace samebits::python
