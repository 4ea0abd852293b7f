#include "ops/elementwise/elementwise.hpp"

#include <nanobind/stl/complex.h>
#include <nanobind/stl/vector.h>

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

Tensor run(std::string_view name, const std::vector<Operand>& operands, const Tensor* out,
           nb::handle device) {
  const int operation = primitive_named(name);
  const auto read = [&] {
    return ElementwiseOptions{out != nullptr ? std::optional<MutableView>(*out) : std::nullopt,
                              read_device(device)};
  };
  return call(name, read, [&](const ElementwiseOptions& options) {
    return elementwise(operation, operands, options, ResultOrder::first_array);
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

void bind_table(nb::module_& module) {
  static constexpr std::array kGroups = {"arithmetic", "conversion", "piecewise", "maths"};
  nb::class_<Primitive>(module, "Primitive", "A row of the table of elementwise operations.")
      .def_ro("name", &Primitive::name)
      .def_ro("inputs", &Primitive::inputs)
      .def_ro("is_public", &Primitive::is_public)
      .def_prop_ro("domain",
                   [](const Primitive& row) {
                     return std::array{"all", "positive", "unit", "above_one"}.at(
                         static_cast<int>(row.domain));
                   })
      .def_prop_ro("group",
                   [](const Primitive& row) { return kGroups.at(static_cast<int>(row.group)); })
      .def(
          "takes",
          [](const Primitive& row, std::string_view dtype) {
            const DType type = parse_dtype(dtype);
            return !is_storage(type) && row.takes(type);
          },
          "dtype"_a);
  module.def("primitives", [] { return std::vector(kPrimitives.begin(), kPrimitives.end()); });
}

}  // namespace

Operand read_operand(nb::handle x) {
  if (nb::isinstance<Tensor>(x)) return nb::cast<const Tensor&>(x);
  if (nb::isinstance<nb::bool_>(x)) return nb::cast<bool>(x);
  if (nb::isinstance<nb::float_>(x)) return nb::cast<double>(x);
  if (!nb::isinstance<nb::int_>(x)) return nb::cast<std::complex<double>>(x);
  std::int64_t number = 0;
  return nb::try_cast(x, number) ? Operand(number) : Operand(read_long(x));
}

std::vector<Operand> read_operands(const nb::list& given) {
  std::vector<Operand> operands;
  operands.reserve(given.size());
  for (const nb::handle x : given) operands.push_back(read_operand(x));
  return operands;
}

void bind_elementwise(nb::module_& module) {
  bind_table(module);
  module.def("elementwise", call_elementwise, "name"_a, "operands"_a, "out"_a.none(),
             "device"_a.none());
  module.def("elementwise_on_plain_arrays", call_on_plain_arrays, "name"_a, "operands"_a,
             "device"_a.none());
  module.def("astype", call_astype, "x"_a, "dtype"_a.none(), "device"_a.none());
}

}  // namespace samebits::python
