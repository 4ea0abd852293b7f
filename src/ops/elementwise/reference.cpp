// The definition of the elementwise operations.

#include "ops/elementwise/arithmetic.h"
#include "ops/elementwise/backends.hpp"
#include "ops/elementwise/piecewise.h"
#include "ops/maths/evaluate.h"

namespace samebits {

SbValue load_value(const void* array, std::int64_t index, DType type) {
  const int size = size_of(part_dtype(type));
  if (!is_complex(type)) return {load_bits(array, index, size), 0};
  return {load_bits(array, 2 * index, size), load_bits(array, 2 * index + 1, size)};
}

void store_value(void* array, std::int64_t index, DType type, SbValue value) {
  const int size = size_of(part_dtype(type));
  if (!is_complex(type)) return store_bits(array, index, size, value.re);
  store_bits(array, 2 * index, size, value.re);
  store_bits(array, 2 * index + 1, size, value.im);
}

SbValue operate(int operation, DType type, SbValue x, SbValue y, SbValue z) {
  switch (primitive(operation).group) {
    case Group::maths:
      return {sb_evaluate(operation, format_of(type), x.re, y.re), 0};
    case Group::piecewise:
      return {sb_piecewise(operation, real_type(type), x.re, y.re, z.re), 0};
    case Group::arithmetic:
    case Group::conversion:
      break;
  }
  return sb_arithmetic(operation, type_code(type), x, y, z);
}

void run_reference(const ElementwiseTask& task) {
  for (std::int64_t element = 0; element < task.out.size(); ++element) {
    const PerOperand offsets = offsets_at(task.loops, task.loops.size(), element);
    std::array<SbValue, kMostInputs> values = {};
    for (std::size_t i = 0; i < task.inputs.size(); ++i) {
      const View& input = task.inputs[i];
      values[i] = sb_cast(load_value(input.bytes(), offsets[i], input.dtype()),
                          type_code(input.dtype()), type_code(task.working));
    }
    const SbValue result = operate(task.operation, task.working, values[0], values[1], values[2]);
    store_value(task.out.mutable_bytes(), offsets[kOut], task.out.dtype(),
                sb_convert(result, type_code(task.computed()), type_code(task.out.dtype())));
  }
}

}  // namespace samebits
