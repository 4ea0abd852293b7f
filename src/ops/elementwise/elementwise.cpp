// The entry point of every elementwise operation. Arguments are checked here, once.

#include "ops/elementwise/elementwise.hpp"

#include "core/entry_point.hpp"
#include "core/text.hpp"
#include "device/output.hpp"
#include "ops/elementwise/backends.hpp"

namespace samebits {
namespace {

/// Such as "float64 + float64" or "exp(int32)".
std::string expression(const Primitive& row, Operands operands) {
  std::vector<std::string> labels;
  for (const Operand* operand : operands) labels.push_back(type_label(*operand));
  return row.symbol.empty() ? concat(row.name, '(', join(labels, ", "), ')')
                            : join(labels, row.symbol);
}

DType checked_type(const Primitive& row, Operands operands) {
  const DType type = promoted_type(operands);
  if (row.takes(type)) return type;
  throw TypeError(concat(expression(row, operands), " is not defined; ",
                         is_complex(type)              ? "expected real operands"
                         : (row.kinds & kInteger) != 0 ? "convert to a number type with astype"
                                                       : "convert to a floating type with astype"));
}

Shape joint_shape(Operands operands) {
  Shape shape;
  for (const Operand* operand : operands) {
    const View* array = array_of(operand);
    if (array == nullptr || array->shape() == shape) continue;
    const std::optional<Shape> joint = broadcast_shape(shape, array->shape());
    if (!joint)
      throw ValueError(concat("shapes ", shape, " and ", array->shape(), " do not broadcast"));
    shape = *joint;
  }
  return shape;
}

Tensor compute(int operation, Operands operands, DType working, DType result,
               const ElementwiseOptions& options, ResultOrder order) {
  const Shape shape = joint_shape(operands);
  std::array<SbValue, kMostInputs> numbers = {};
  const auto view_of = [&](std::size_t i) -> View {
    if (const View* array = array_of(operands[i])) return *array;
    store_value(&numbers.at(i), 0, working, typed_number(*operands[i], working));
    return {{.base = &numbers.at(i)}, working, {}, {}};
  };
  const auto first_array = std::find_if(operands.begin(), operands.end(), array_of);
  const Placement placement(first_array == operands.end() ? view_of(0) : *array_of(*first_array),
                            options.device);

  if (order == ResultOrder::first_array && !options.out && first_array != operands.end()) {
    const View& model = *array_of(*first_array);
    const bool follows =
        model.device().is_host() && placement.device().is_host() && model.shape() == shape;
    if (const std::optional<Strides> strides = follows ? strides_like(model) : std::nullopt) {
      const Tensor memory = placement.allocate(result, shape);
      Tensor out(View(memory.location(), result, shape, *strides), memory.owner());
      compute(operation, operands, working, result, {out, options.device}, order);
      return out;
    }
  }

  std::vector<Tensor> inputs;
  inputs.reserve(operands.size());
  std::array<const View*, kMostInputs> to_protect = {};
  std::size_t protected_count = 0;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const View x = view_of(i);
    // A kernel takes a single host element as a parameter, which spares an upload.
    inputs.push_back(x.size() == 1 && x.device().is_host() ? Tensor(x, nullptr)
                                                           : placement.stage(x));
    if (options.out && !coincides(inputs[i], *options.out))
      to_protect.at(protected_count++) = &inputs[i];
  }
  const Output output(placement, options.out, result, shape, {to_protect.data(), protected_count});
  if (output.target().size() > 0) {
    placement.run(ElementwiseTask{operation, working, inputs, output.target(),
                                  joint_loops(inputs, output.target())});
  }
  return output.finish();
}

}  // namespace

bool coincides(const View& x, const View& out) {
  return x.location().base == out.location().base && x.location().offset == out.location().offset &&
         x.dtype() == out.dtype() && x.shape() == out.shape() && x.strides() == out.strides();
}

Tensor elementwise(int operation, Operands operands, const ElementwiseOptions& options,
                   ResultOrder order) {
  const Primitive& row = primitive(operation);
  return entry_point(row.name, [&] {
    if (operands.size() != row.inputs)
      throw TypeError(concat("expected ", row.inputs, " operands, got ", operands.size()));
    const DType type = checked_type(row, operands);
    const DType result = operation == SB_ABS ? part_dtype(type) : type;
    if (options.out && options.out->dtype() != result) {
      throw TypeError(concat("out is ", options.out->dtype(), " but ", expression(row, operands),
                             " is ", result, "; convert with astype"));
    }
    // Any other result would be rounded twice on this way, or not be one of its operands.
    const bool widens = (type == DType::float16 || type == DType::bfloat16) &&
                        row.group == Group::arithmetic &&
                        !std::all_of(operands.begin(), operands.end(), array_of);
    return compute(operation, operands, widens ? DType::float32 : type, result, options, order);
  });
}

Tensor elementwise(int operation, const std::vector<Operand>& operands,
                   const ElementwiseOptions& options, ResultOrder order) {
  std::array<const Operand*, kMostInputs> addresses = {};
  for (std::size_t i = 0; i < operands.size(); ++i) addresses.at(i) = &operands[i];
  return elementwise(operation, Operands(addresses.data(), operands.size()), options, order);
}

Tensor convert(const View& x, DType dtype, const ElementwiseOptions& options, ResultOrder order) {
  return entry_point("astype", [&] {
    if (is_complex(x.dtype()) && !is_complex(dtype))
      throw TypeError(concat(x.dtype(), " to ", dtype, " would drop the imaginary part"));
    const Operand operand(x);
    return compute(SB_COPY, std::array{&operand}, dtype, dtype, options, order);
  });
}

Tensor astype(const View& x, DType dtype, const AstypeOptions& options) {
  return convert(x, dtype, {.device = options.device});
}

}  // namespace samebits
