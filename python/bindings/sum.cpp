#include "bindings.hpp"
#include "ops/expansion/expansion.hpp"
#include "samebits/product.hpp"

namespace samebits::python {
namespace {

void bind_reduction(nb::module_& module, const char* name,
                    Tensor (*operation)(const View&, const SumOptions&)) {
  module.def(
      name,
      [=](const Tensor& x, nb::handle axis, nb::handle keepdims, nb::handle dtype,
          nb::handle device) {
        const auto read = [&] {
          return SumOptions{read_axes(axis), read_flag("keepdims", keepdims), read_dtype(dtype),
                            read_device(device)};
        };
        return call(name, read, [&](const SumOptions& options) { return operation(x, options); });
      },
      "x"_a, "axis"_a.none(), "keepdims"_a.none(), "dtype"_a.none(), "device"_a.none());
}

void bind_spread(nb::module_& module, const char* name,
                 Tensor (*operation)(const View&, const VarOptions&)) {
  module.def(
      name,
      [=](const Tensor& x, nb::handle axis, nb::handle keepdims, nb::handle correction,
          nb::handle dtype, nb::handle device) {
        const auto read = [&] {
          return VarOptions{read_axes(axis), read_flag("keepdims", keepdims),
                            read_real("correction", correction), read_dtype(dtype),
                            read_device(device)};
        };
        return call(name, read, [&](const VarOptions& options) { return operation(x, options); });
      },
      "x"_a, "axis"_a.none(), "keepdims"_a.none(), "correction"_a.none(), "dtype"_a.none(),
      "device"_a.none());
}

Tensor call_vecdot(const Tensor& x, const Tensor& y, nb::handle axis, nb::handle device) {
  return call(
      "vecdot",
      [&] {
        return VecdotOptions{read_one_axis(axis), read_device(device)};
      },
      [&](const VecdotOptions& options) { return vecdot(x, y, options); });
}

Tensor call_cumsum(const Tensor& x, nb::handle axis, nb::handle dtype,
                   const std::optional<Tensor>& out, nb::handle device) {
  return call(
      "cumsum",
      [&] {
        return CumsumOptions{read_one_axis(axis), read_dtype(dtype), out, read_device(device)};
      },
      [&](const CumsumOptions& options) { return cumsum(x, options); });
}

Tensor call_cumprod(const Tensor& x, nb::handle axis, nb::handle dtype, nb::handle device) {
  return call(
      "cumprod",
      [&] {
        return CumprodOptions{read_one_axis(axis), read_dtype(dtype), read_device(device)};
      },
      [&](const CumprodOptions& options) { return cumprod(x, options); });
}

Tensor call_index_add(const Tensor& x, const Tensor& index, const Tensor& source, nb::handle axis,
                      nb::handle device) {
  return call(
      "index_add",
      [&] {
        return IndexAddOptions{read_one_axis(axis), read_device(device)};
      },
      [&](const IndexAddOptions& options) { return index_add(x, index, source, options); });
}

Tensor call_grow_expansions(const Tensor& pairs, const Tensor& terms, nb::handle device) {
  return call(
      "grow_expansions", [&] { return read_device(device); },
      [&](std::optional<Device> where) { return grow_expansions(pairs, terms, where); });
}

void call_divide_sums(const Tensor& rows, std::int64_t divisor, const Tensor& out,
                      nb::handle device) {
  call(
      "divide_sums", [&] { return read_device(device); },
      [&](std::optional<Device> where) { divide_sums(rows, divisor, out, where); });
}

Accumulator make_accumulator(nb::handle dtype, const nb::tuple& sizes, nb::handle squares) {
  const auto read = [&] {
    Shape shape;
    for (const nb::handle size : sizes) shape.push_back(read_integer("a size", size));
    return std::tuple(parse_dtype(read_word("dtype", dtype)), shape,
                      AccumulatorOptions{read_flag("squares", squares)});
  };
  return call("Accumulator", read,
              [](const auto& arguments) { return std::make_from_tuple<Accumulator>(arguments); });
}

void bind_accumulator(nb::module_& module) {
  const nb::call_guard<WithoutGil> released;
  nb::class_<Accumulator> type(module, "Accumulator");
  type.def_static(
          "make", make_accumulator, "dtype"_a.none(), "shape"_a, "squares"_a.none(),
          nb::sig(
              "def make(dtype: str | None, shape: tuple[int, ...], squares: bool) -> Accumulator"))
      .def_static(
          "from_bytes",
          [](const nb::bytes& bytes) {
            return Accumulator::from_bytes({bytes.c_str(), bytes.size()});
          },
          "data"_a)
      .def("to_bytes",
           [](const Accumulator& self) {
             const std::string bytes = self.to_bytes();
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("copy", [](const Accumulator& self) { return self; })
      .def(
          "add", [](Accumulator& self, const Tensor& x) { self.add(x); }, "x"_a, released)
      .def("merge", &Accumulator::merge, "other"_a, released)
      .def_prop_ro("dtype", [](const Accumulator& self) { return name_of(self.dtype()); })
      .def_prop_ro(
          "shape", [](const Accumulator& self) { return to_tuple(self.shape()); },
          nb::sig("def shape(self) -> tuple[int, ...]"))
      .def_prop_ro("squares", &Accumulator::has_squares)
      .def_prop_ro("storage_bytes", &Accumulator::storage_bytes)
      .def_prop_ro("count", &Accumulator::count);
  for (const auto& [name, method] :
       {std::pair("result", &Accumulator::result), std::pair("mean", &Accumulator::mean),
        std::pair("norm", &Accumulator::norm)}) {
    type.def(
        name,
        [label = "Accumulator." + std::string(name), method = method](const Accumulator& self,
                                                                      nb::handle dtype) {
          return call(
              label, [&] { return read_dtype(dtype); },
              [&](std::optional<DType> wanted) { return (self.*method)(wanted); });
        },
        "dtype"_a.none());
  }
  for (const auto& [name, method] :
       {std::pair("var", &Accumulator::var), std::pair("std", &Accumulator::std)}) {
    type.def(
        name,
        [label = "Accumulator." + std::string(name), method = method](
            const Accumulator& self, nb::handle correction, nb::handle dtype) {
          return call(
              label,
              [&] { return std::pair(read_real("correction", correction), read_dtype(dtype)); },
              [&](const auto& given) { return (self.*method)(given.first, given.second); });
        },
        "correction"_a.none(), "dtype"_a.none());
  }
}

}  // namespace

void bind_sum(nb::module_& module) {
  bind_reduction(module, "sum", sum);
  bind_reduction(module, "prod", prod);
  module.def("cumprod", call_cumprod, "x"_a, "axis"_a.none(), "dtype"_a.none(), "device"_a.none());
  bind_reduction(module, "mean", mean);
  bind_reduction(module, "norm", norm);
  bind_spread(module, "var", var);
  bind_spread(module, "std", std);
  module.def("vecdot", call_vecdot, "x"_a, "y"_a, "axis"_a.none(), "device"_a.none());
  module.def("cumsum", call_cumsum, "x"_a, "axis"_a.none(), "dtype"_a.none(), "out"_a.none(),
             "device"_a.none());
  module.def("index_add", call_index_add, "x"_a, "index"_a, "source"_a, "axis"_a.none(),
             "device"_a.none());
  module.def("grow_expansions", call_grow_expansions, "pairs"_a, "terms"_a, "device"_a.none());
  module.def("divide_sums", call_divide_sums, "rows"_a, "divisor"_a, "out"_a, "device"_a.none());
  bind_accumulator(module);
}

}  // namespace samebits::python
