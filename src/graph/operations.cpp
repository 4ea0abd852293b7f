#include "graph/operations.hpp"

#include <map>
#include <mutex>
#include <numeric>

#include "core/text.hpp"
#include "device/accelerator.hpp"
#include "device/placement.hpp"
#include "device/resident.hpp"
#include "ops/elementwise/backends.hpp"
#include "ops/elementwise/elementwise.hpp"
#include "ops/sum/reduction.hpp"
#include "ops/table.hpp"

namespace samebits::graph {
namespace {

Value unary(Operation operation, const Value& x, ArrayType type) {
  return x.graph().add(std::move(operation), {&x, 1}, std::move(type));
}

ArrayType scalar_type(DType dtype) {
  // GCC 13 takes the unused items of a temporary shape for a use of uninitialised memory.
  static const Shape no_axes;
  return {dtype, no_axes};
}

Value scalar(const Graph& graph, SbValue value, DType dtype) {
  return graph.add(Scalar{value}, {}, scalar_type(dtype));
}

/// Null unless it is a number that no run changes.
const Scalar* fixed_number(const Value& x) {
  const auto* number = x.node().as<Scalar>();
  return number != nullptr && number->parameter < 0 ? number : nullptr;
}

const Value& first_value(std::string_view name, std::span<const Term> terms) {
  const auto found = std::ranges::find_if(terms, &Term::value);
  if (found == terms.end()) throw TypeError(concat(name, " needs an array among its operands"));
  return *found->value();
}

Shape broadcast_together(const Shape& a, const Shape& b) {
  if (const std::optional<Shape> joint = broadcast_shape(a, b)) return *joint;
  throw ValueError(concat("shapes ", a, " and ", b, " do not broadcast"));
}

/// The view that changes nothing.
Restride whole(const Value& x) {
  Restride how;
  for (int axis = 0; axis < x.rank(); ++axis) {
    how.start.push_back(0);
    how.strides.push_back({axis, 1});
  }
  return how;
}

DType reduced_type(Statistic statistic, DType input, std::optional<DType> requested) {
  switch (statistic) {
    case Statistic::sum:
      return result_dtype(SB_SUM, input, requested);
    case Statistic::mean:
      return result_dtype(SB_MEAN, input, requested);
    case Statistic::var:
      return result_dtype(SB_VAR, input, requested);
    case Statistic::max:
      require_arithmetic_type(input);
      if (is_complex(input) || requested.value_or(input) != input)
        throw TypeError(concat("max needs a real type, which it keeps; got ", input));
  }
  return input;
}

DType product_type(const Values& operands) {
  DType type = operands[0].dtype();
  for (const Value& operand : operands) {
    if (!is_real_floating(operand.dtype())) {
      throw TypeError(
          concat("expected a real floating type, got ", operand.dtype(), "; convert with astype"));
    }
    if (operand.dtype() != type) type = std::max({type, operand.dtype(), DType::float32});
  }
  return type;
}

}  // namespace

Value Term::as(DType dtype, const Graph& graph) const {
  if (const Value* array = value()) return cast(*array, dtype);
  const Operand& number = *std::get<1>(term_);
  const bool is_real = std::holds_alternative<double>(number.value());
  const bool is_imaginary = std::holds_alternative<std::complex<double>>(number.value());
  require_arithmetic_type(dtype);
  if ((is_imaginary && !is_complex(dtype)) || (is_real && kind_of(dtype) < kFloating))
    throw TypeError(concat(type_label(number), " does not suit ", dtype));
  return scalar(graph, typed_number(number, dtype), dtype);
}

Value cast(const Value& x, DType dtype) {
  if (x.dtype() == dtype) return x;
  if (is_complex(x.dtype()) && !is_complex(dtype))
    throw TypeError(concat(x.dtype(), " to ", dtype, " would drop the imaginary part"));
  if (const auto* number = fixed_number(x))
    return scalar(x.graph(), sb_cast(number->value, type_code(x.dtype()), type_code(dtype)), dtype);
  return unary(Cast(), x, {dtype, x.shape()});
}

Value map(int operation, const std::vector<Term>& terms) {
  const auto& row = primitive(operation);
  if (terms.size() != static_cast<std::size_t>(row.inputs))
    throw TypeError(concat(row.name, " takes ", row.inputs, " operands, got ", terms.size()));
  const Value& first = first_value(row.name, terms);
  const DType type = first.dtype();
  require_arithmetic_type(type);
  if ((row.kinds & kind_of(type)) == 0)
    throw TypeError(concat(row.name, " is not defined for ", type));
  Values operands;
  Shape shape;
  for (const Term& term : terms) {
    if (term.value() != nullptr && term.value()->dtype() != type)
      throw TypeError(concat(row.name, " got both ", type, " and ", term.value()->dtype()));
    shape = broadcast_together(shape, operands.emplace_back(term.as(type, first.graph())).shape());
  }
  const DType result = operation == SB_ABS ? part_dtype(type) : type;
  std::array<SbValue, kMostInputs> numbers = {};
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const auto* number = fixed_number(operands[i]);
    if (number == nullptr) return first.graph().add(Map{operation}, operands, {result, shape});
    numbers.at(i) = number->value;
  }
  return scalar(first.graph(), operate(operation, type, numbers[0], numbers[1], numbers[2]),
                result);
}

Value where(const Value& flag, const Term& yes, const Term& no) {
  const Value* model = yes.value() != nullptr ? yes.value() : no.value();
  return map(SB_WHERE, {cast(flag, (model != nullptr ? *model : flag).dtype()), yes, no});
}

Value reduce(Statistic statistic, const Value& x, const Axes& axes, std::optional<DType> dtype) {
  const AxisSet set = resolve_axes(axes, x.rank());
  return unary(Reduce{statistic, set}, x,
               {reduced_type(statistic, x.dtype(), dtype), reduced_shape(x.shape(), set, true)});
}

Value matmul(const Value& x, const Value& y, const std::optional<Value>& bias) {
  Values operands = {x, y};
  if (bias) operands.push_back(*bias);
  const DType type = product_type(operands);
  const auto batch_of = [](const Shape& of) {
    return Shape(of.begin(), of.end() - std::min(of.size(), 2));
  };
  std::optional<Shape> shape = broadcast_shape(batch_of(x.shape()), batch_of(y.shape()));
  if (!shape || x.rank() == 0 || y.rank() == 0 ||
      x.length(-1) != y.length(y.rank() == 1 ? 0 : -2)) {
    throw ValueError(concat("shapes ", x.shape(), " and ", y.shape(),
                            " must agree along the shared axis and broadcast before the last two"));
  }
  if (x.rank() > 1) shape->push_back(x.length(-2));
  if (y.rank() > 1) shape->push_back(y.length(-1));
  if (bias && broadcast_shape(bias->shape(), *shape) != shape) {
    throw ValueError(
        concat("a bias of shape ", bias->shape(), " does not broadcast to the result's ", *shape));
  }
  return x.graph().add(Contract(), operands, {type, *shape});
}

Value restride(const Value& x, const Shape& shape, const Restride& how) {
  if (how.start.size() != x.rank() || how.strides.size() != shape.size())
    throw ValueError("a view needs a start for each old axis and a stride for each new one");
  Shape least = how.start;
  Shape most = how.start;
  for (int axis = 0; axis < shape.size(); ++axis) {
    const auto [along, step] = how.strides[axis];
    if (step == 0) continue;
    if (along < 0 || along >= x.rank()) throw IndexError("a view steps along a missing axis");
    (step < 0 ? least : most)[along] += step * (shape[axis] - 1);
  }
  for (int axis = 0; axis < x.rank() && element_count(shape) > 0; ++axis) {
    if (least[axis] < 0 || most[axis] >= x.length(axis))
      throw IndexError(concat("a view of shape ", shape, " reaches outside ", x.shape()));
  }
  return unary(how, x, {x.dtype(), shape});
}

Value reshape(const Value& x, const Shape& shape) {
  Shape resolved = shape;
  if (auto* open = std::ranges::find(resolved, -1); open != resolved.end()) {
    *open = 1;
    *open = x.size() / std::max<std::int64_t>(element_count(resolved), 1);
  }
  if (element_count(resolved) != x.size())
    throw ValueError(concat("cannot reshape ", x.shape(), " to ", shape));
  return resolved == x.shape() ? x : unary(Reshape(), x, {x.dtype(), resolved});
}

Value permute(const Value& x, const Shape& order) {
  if (order.size() != x.rank())
    throw ValueError(concat(order, " is no order of the axes of ", x.shape()));
  resolve_axes(Axes(order), x.rank());
  Restride how = whole(x);
  Shape shape;
  for (const std::int64_t axis : order) {
    how.strides[shape.size()].axis = resolve_axis(axis, x.rank());
    shape.push_back(x.length(axis));
  }
  return std::ranges::is_sorted(how.strides, {}, &Stride::axis) ? x : restride(x, shape, how);
}

Value transposed(const Value& x) {
  if (x.rank() < 2) throw ValueError(concat("expected at least two axes, got ", x.shape()));
  Shape order = x.shape();
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[x.rank() - 2], order.back());
  return permute(x, order);
}

Value slice(const Value& x, std::int64_t axis, std::int64_t first, std::int64_t count) {
  if (first == 0 && count == x.length(axis)) return x;
  if (x.rank() == 0) return slice(reshape(x, {1}), axis, first, count);
  Restride how = whole(x);
  Shape shape = x.shape();
  how.start[resolve_axis(axis, x.rank())] = first;
  shape[resolve_axis(axis, x.rank())] = count;
  return restride(x, shape, how);
}

Value broadcast(const Value& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  if (broadcast_shape(x.shape(), shape) != shape)
    throw ValueError(concat("shape ", x.shape(), " does not broadcast to ", shape));
  Restride how{whole(x).start, {}};
  for (int own = x.rank() - shape.size(); own < x.rank(); ++own)
    how.strides.push_back(own < 0 || x.length(own) == 1 ? Stride() : Stride{own, 1});
  return restride(x, shape, how);
}

Values opaque(const Graph& graph, std::string name, const Values& operands,
              const std::vector<ArrayType>& results, Procedure procedure) {
  Values made = {graph.add(Opaque{std::move(name), std::move(procedure)}, operands, results.at(0))};
  for (int result = 1; result < std::ssize(results); ++result)
    made.push_back(unary(Pick{result}, made[0], results[result]));
  return made;
}

Value written(const Graph& graph, std::string name, const Values& operands, const ArrayType& result,
              Writer writer) {
  return graph.add(Opaque{std::move(name), nullptr, std::move(writer)}, operands, result);
}

Value parameter(const Graph& graph, int number, bool is_negated, DType dtype) {
  if (!is_real_floating(dtype) && !is_complex(dtype))
    throw TypeError(concat("a parameter cannot have the type ", dtype));
  return graph.add(Scalar{{}, number, is_negated}, {}, scalar_type(dtype));
}

Value constant(const Graph& graph, const Tensor& table) {
  struct Copies {
    std::mutex mutex;
    std::map<std::string, Tensor> by_device;
  };
  // The result borrows what is kept, so that no caller is handed it to write to.
  const auto reach = [table, copies = std::make_shared<Copies>()](const Tensors& /*operands*/,
                                                                  Device device) {
    if (device.is_host() || CompileOnly::is_active() ||
        table.size() * size_of(table.dtype()) <= Accelerator::kSmallUpload)
      return Tensors{reachable_from(device, table)};
    const std::lock_guard lock(copies->mutex);
    auto copy = copies->by_device.find(device.name());
    if (copy == copies->by_device.end())
      copy = copies->by_device.emplace(device.name(), make_resident(device, [&] { return table; }))
                 .first;
    return Tensors{Tensor(use_resident(copy->second), nullptr)};
  };
  return opaque(graph, "constant", {}, {{table.dtype(), table.shape()}}, reach)[0];
}

}  // namespace samebits::graph
