#include "ops/elementwise/elementwise.hpp"

#include <nanobind/stl/complex.h>

#include "ops/elementwise/backends.hpp"
#include "plain_array.hpp"

namespace samebits::python {
namespace {

detail::Integer read_long(nb::handle number) {
  const nb::object magnitude = number.attr("__abs__")();
  const auto shift =
      std::max<std::int64_t>(nb::cast<std::int64_t>(magnitude.attr("bit_length")()) - 64, 0);
  const nb::object top = magnitude >> nb::int_(shift);
  const bool cut = (top << nb::int_(shift)).not_equal(magnitude);
  return {number < nb::int_(0), nb::cast<std::uint64_t>(top) | (cut ? 1 : 0), shift};
}

/// A Tensor, or a Python number.
Operand read_operand(nb::handle x) {
  if (nb::isinstance<Tensor>(x)) return nb::cast<const Tensor&>(x);
  if (nb::isinstance<nb::bool_>(x)) return nb::cast<bool>(x);
  if (nb::isinstance<nb::float_>(x)) return nb::cast<double>(x);
  if (!nb::isinstance<nb::int_>(x)) return nb::cast<std::complex<double>>(x);
  std::int64_t number = 0;
  return nb::try_cast(x, number) ? Operand(number) : Operand(read_long(x));
}

Tensor run(std::string_view name, const std::vector<Operand>& operands, const Tensor* out,
           nb::handle device) {
  const auto* signature = std::find_if(kSignatures.begin(), kSignatures.end(),
                                       [&](const Signature& one) { return one.name == name; });
  const auto read = [&] {
    return ElementwiseOptions{out != nullptr ? std::optional<MutableView>(*out) : std::nullopt,
                              read_device(device)};
  };
  return call(name, read, [&](const ElementwiseOptions& options) {
    return elementwise(static_cast<int>(signature - kSignatures.begin()), operands, options,
                       ResultOrder::first_array);
  });
}

Tensor call_elementwise(std::string_view name, const nb::typed<nb::list, nb::object>& given,
                        const Tensor* out, nb::handle device) {
  return run(name, read_operands(given), out, device);
}

/// None unless each operand is a plain NumPy array or a Python float.
nb::object call_on_plain_arrays(std::string_view name,
                                const nb::typed<nb::tuple, nb::object, nb::ellipsis>& given,
                                nb::handle device) {
  std::array<PlainArray, kMostInputs> arrays;
  std::vector<Operand> operands;
  operands.reserve(given.size());
  for (const nb::handle x : given) {
    if (const std::optional<View> view = arrays.at(operands.size()).borrow(x)) {
      operands.emplace_back(*view);
    } else if (PyFloat_CheckExact(x.ptr())) {
      operands.push_back(read_operand(x));
    } else {
      return nb::none();
    }
  }
  return to_numpy(run(name, operands, nullptr, device));
}

Tensor call_astype(const Tensor& x, nb::handle dtype, nb::handle device) {
  return call(
      "astype",
      [&] { return std::pair(parse_dtype(read_word("dtype", dtype)), read_device(device)); },
      [&](const auto& arguments) {
        return convert(x, arguments.first, {.device = arguments.second}, ResultOrder::first_array);
      });
}

}  // namespace

std::vector<Operand> read_operands(const nb::list& given) {
  std::vector<Operand> operands;
  operands.reserve(given.size());
  for (const nb::handle x : given) operands.push_back(read_operand(x));
  return operands;
}

void bind_elementwise(nb::module_& module) {
  module.def("elementwise", call_elementwise, "name"_a, "operands"_a, "out"_a.none(),
             "device"_a.none());
  module.def("elementwise_on_plain_arrays", call_on_plain_arrays, "name"_a, "operands"_a,
             "device"_a.none());
  module.def("astype", call_astype, "x"_a, "dtype"_a.none(), "device"_a.none());
}

}  // namespace samebits::python
