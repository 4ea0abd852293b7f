// Graphs and the table of layers. Nothing here is public.

#include <nanobind/stl/map.h>

#include "bindings.hpp"
#include "graph/indexing.hpp"
#include "graph/program.hpp"
#include "nn/layer.hpp"
#include "nn/power.hpp"
#include "ops/table.hpp"

namespace samebits::python {
namespace {

using graph::Graph;
using graph::Program;
using graph::Term;
using graph::Value;
using Objects = nb::typed<nb::sequence, nb::object>;

Term read_term(nb::handle x) {
  return nb::isinstance<Value>(x) ? Term(nb::cast<const Value&>(x)) : Term(read_operand(x));
}

layers::Argument read_argument(std::string_view name, nb::handle x) {
  if (x.is_none()) return {};
  if (nb::isinstance<Value>(x)) return nb::cast<const Value&>(x);
  if (nb::isinstance<nb::bool_>(x)) return nb::cast<bool>(x);
  if (nb::isinstance<nb::str>(x)) return nb::cast<std::string>(x);
  if (PySequence_Check(x.ptr()) != 0) {
    const Shape list = read_size(x, name);
    return std::vector(list.begin(), list.end());
  }
  // An integer past 64 bits can still serve as a real number.
  std::int64_t whole = 0;
  if (PyIndex_Check(x.ptr()) != 0 && nb::try_cast(x, whole)) return whole;
  return read_real(name, x);
}

graph::Values build_layer(std::string_view name, const Objects& positional,
                          const nb::typed<nb::dict, nb::str, nb::object>& named) {
  return entry_point(name, [&] {
    const layers::Layer& layer = layers::named(name);
    std::vector<layers::Argument> in_order;
    for (const nb::handle x : positional) {
      const bool is_known = in_order.size() < layer.parameters.size();
      in_order.push_back(read_argument(is_known ? layer.parameters[in_order.size()] : "it", x));
    }
    std::map<std::string, layers::Argument> by_name;
    for (const auto& [keyword, x] : named) {
      const auto word = nb::cast<std::string>(keyword);
      by_name[word] = read_argument(word, x);
    }
    return layer(std::move(in_order), by_name);
  });
}

Value build_map(std::string_view name, const Objects& given) {
  return entry_point(name, [&] {
    std::vector<Term> terms;
    for (const nb::handle x : given) terms.push_back(read_term(x));
    const int operation = primitive_named(name);
    if (operation == SB_WHERE && terms.size() == 3 && terms[0].value() != nullptr)
      return where(*terms[0].value(), terms[1], terms[2]);
    return map(operation, terms);
  });
}

Value build_reduction(const Value& x, std::string_view name, nb::handle axes, nb::handle dtype) {
  constexpr std::array<std::string_view, 4> kNames = {"sum", "mean", "var", "max"};
  return entry_point(name, [&] {
    const auto* found = std::ranges::find(kNames, name);
    if (found == kNames.end()) throw ValueError("a graph has no such reduction");
    return reduce(static_cast<graph::Statistic>(found - kNames.begin()), x, read_axes(axes),
                  read_dtype(dtype));
  });
}

std::vector<Tensor> run_program(const Program& program, const std::vector<Tensor>& inputs,
                                const std::vector<std::optional<Tensor>>& targets,
                                nb::handle device, nb::handle home, std::string_view name,
                                const nb::typed<nb::list, double>& numbers) {
  std::vector<Operand> parameters;
  const auto read = [&] {
    parameters = read_operands(numbers);
    const Device first = inputs.empty() ? Device() : inputs[0].device();
    return std::pair(read_device(device).value_or(first), read_device(home).value_or(first));
  };
  return call(name, read, [&](const std::pair<Device, Device>& places) {
    return entry_point(name, [&] {
      return program.run(std::vector<View>(inputs.begin(), inputs.end()),
                         std::vector<std::optional<MutableView>>(targets.begin(), targets.end()),
                         places.first, places.second, {.numbers = parameters});
    });
  });
}

/// Of a vector, with an offset and strides in elements.
Value strided_view(const Value& x, nb::handle shape, std::int64_t offset, nb::handle strides) {
  graph::Restride how{{offset}, {}};
  for (const std::int64_t step : read_size(strides)) how.strides.push_back({0, step});
  return restride(x, read_size(shape), how);
}

/// `function` takes a list of packed tensors on the host, and returns another.
graph::Values build_callback(const Graph& graph, const std::string& name,
                             const graph::Values& operands, const std::vector<Tensor>& examples,
                             const nb::object& function) {
  // Programs are copied and destroyed without the GIL.
  const std::shared_ptr<nb::object> held = shared_with_gil(function);
  const auto procedure = [held](graph::Tensors arrays, Device /*device*/) {
    for (Tensor& x : arrays) x = to_device(x, Device());
    const nb::gil_scoped_acquire locked;
    try {
      auto results = nb::cast<graph::Tensors>((*held)(arrays));
      for (Tensor& x : results) x = to_device(x, Device());
      return results;
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_IndexError)) throw;
      throw IndexError(nb::str(error.value()).c_str());
    }
  };
  std::vector<graph::ArrayType> types;
  types.reserve(examples.size());
  for (const Tensor& example : examples) types.emplace_back(example.dtype(), example.shape());
  return opaque(graph, name, operands, types, procedure);
}

void bind_value(nb::class_<Value>& value) {
  value.def_prop_ro("dtype", [](const Value& x) { return name_of(x.dtype()); })
      .def_prop_ro(
          "shape", [](const Value& x) { return to_tuple(x.shape()); },
          nb::for_getter(nb::sig("def shape(self) -> tuple[int, ...]")))
      .def_prop_ro("ndim", &Value::rank)
      .def_prop_ro("graph", [](const Value& x) { return x.graph(); })
      .def(
          "cast",
          [](const Value& x, std::string_view dtype) {
            return entry_point("astype", [&] { return cast(x, parse_dtype(dtype)); });
          },
          "dtype"_a)
      .def(
          "reshape", [](const Value& x, nb::handle shape) { return reshape(x, read_size(shape)); },
          "shape"_a)
      .def(
          "permute", [](const Value& x, nb::handle order) { return permute(x, read_size(order)); },
          "order"_a)
      .def(
          "broadcast",
          [](const Value& x, nb::handle shape) { return broadcast(x, read_size(shape)); },
          "shape"_a)
      .def("as_strided", strided_view, "shape"_a, "offset"_a, "strides"_a)
      .def("slice", graph::slice, "axis"_a, "first"_a, "count"_a)
      .def("reduce", build_reduction, "name"_a, "axes"_a.none(), "dtype"_a = nb::none())
      .def("matmul", graph::matmul, "y"_a, "bias"_a = nb::none());
}

}  // namespace

void bind_graph(nb::module_& module) {
  nb::class_<Value> value(module, "Value", "The result of one node of a graph.");
  nb::class_<Graph>(module, "Graph", "A function of several operations, as data.")
      .def(nb::init<>())
      .def_static("of_definitions", &Graph::of_definitions)
      .def_prop_ro("node_count", [](const Graph& graph) { return graph.nodes().size(); })
      .def("callback", build_callback, "name"_a, "operands"_a, "examples"_a, "function"_a)
      .def(
          "input",
          [](const Graph& graph, std::string_view dtype, nb::handle shape) {
            return graph.input(parse_dtype(dtype), read_size(shape));
          },
          "dtype"_a, "shape"_a)
      .def(
          "scalar",
          [](const Graph& graph, nb::handle number, std::string_view dtype) {
            return entry_point("scalar",
                               [&] { return read_term(number).as(parse_dtype(dtype), graph); });
          },
          "number"_a, "dtype"_a)
      .def(
          "parameter",
          [](const Graph& graph, int number, bool is_negated, std::string_view dtype) {
            return parameter(graph, number, is_negated, parse_dtype(dtype));
          },
          "number"_a, "is_negated"_a, "dtype"_a);
  bind_value(value);
  nb::class_<Program>(module, "Program", "What some values need, ready to run.")
      .def(nb::init<const graph::Values&>(), "results"_a)
      .def("run", run_program, "inputs"_a, "targets"_a, "device"_a.none(), "home"_a = nb::none(),
           "name"_a = "graph", "numbers"_a = nb::list())
      .def_prop_ro("constant_bytes", &Program::constant_bytes)
      .def("writes_directly", &Program::writes_directly, "result"_a);
  module.attr("LARGEST_WHOLE_POWER") = layers::kLargestWholePower;
  module.def("map", build_map, "name"_a, "terms"_a);
  module.def("concatenate", graph::concatenate, "parts"_a, "axis"_a);
  module.def("layer", build_layer, "name"_a, "positional"_a, "named"_a);
  module.def("layers", [] {
    std::map<std::string_view, std::vector<std::string_view>> parameters;
    for (const layers::Layer& layer : layers::all()) parameters[layer.name] = layer.parameters;
    return parameters;
  });
}

}  // namespace samebits::python
