// Written by scripts/generate_names.py from src/ops/table.h.

#include "ops/elementwise/elementwise.hpp"
#include "samebits/maths.hpp"

namespace samebits {

Tensor add(const Operand& x, const Operand& y, const ElementwiseOptions& options) {
  return elementwise(SB_ADD, std::array{&x, &y}, options);
}

Tensor subtract(const Operand& x, const Operand& y, const ElementwiseOptions& options) {
  return elementwise(SB_SUBTRACT, std::array{&x, &y}, options);
}

Tensor multiply(const Operand& x, const Operand& y, const ElementwiseOptions& options) {
  return elementwise(SB_MULTIPLY, std::array{&x, &y}, options);
}

Tensor divide(const Operand& x, const Operand& y, const ElementwiseOptions& options) {
  return elementwise(SB_DIVIDE, std::array{&x, &y}, options);
}

Tensor maximum(const Operand& x, const Operand& y, const ElementwiseOptions& options) {
  return elementwise(SB_MAXIMUM, std::array{&x, &y}, options);
}

Tensor minimum(const Operand& x, const Operand& y, const ElementwiseOptions& options) {
  return elementwise(SB_MINIMUM, std::array{&x, &y}, options);
}

Tensor fma(const Operand& x, const Operand& y, const Operand& z,
           const ElementwiseOptions& options) {
  return elementwise(SB_FMA, std::array{&x, &y, &z}, options);
}

Tensor negative(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_NEGATIVE, std::array{&x}, options);
}

Tensor abs(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_ABS, std::array{&x}, options);
}

Tensor sqrt(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_SQRT, std::array{&x}, options);
}

Tensor where(const Operand& x, const Operand& y, const Operand& z,
             const ElementwiseOptions& options) {
  return elementwise(SB_WHERE, std::array{&x, &y, &z}, options);
}

Tensor floor(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_FLOOR, std::array{&x}, options);
}

Tensor ceil(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_CEIL, std::array{&x}, options);
}

Tensor trunc(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_TRUNC, std::array{&x}, options);
}

Tensor round(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_ROUND, std::array{&x}, options);
}

Tensor fmod(const Operand& x, const Operand& y, const ElementwiseOptions& options) {
  return elementwise(SB_FMOD, std::array{&x, &y}, options);
}

Tensor remainder(const Operand& x, const Operand& y, const ElementwiseOptions& options) {
  return elementwise(SB_REMAINDER, std::array{&x, &y}, options);
}

Tensor exp(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_EXP, std::array{&x}, options);
}

Tensor expm1(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_EXPM1, std::array{&x}, options);
}

Tensor log(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_LOG, std::array{&x}, options);
}

Tensor log1p(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_LOG1P, std::array{&x}, options);
}

Tensor sin(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_SIN, std::array{&x}, options);
}

Tensor cos(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_COS, std::array{&x}, options);
}

Tensor tanh(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_TANH, std::array{&x}, options);
}

Tensor sigmoid(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_SIGMOID, std::array{&x}, options);
}

Tensor erf(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_ERF, std::array{&x}, options);
}

Tensor rsqrt(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_RSQRT, std::array{&x}, options);
}

Tensor hypot(const Operand& x, const Operand& y, const ElementwiseOptions& options) {
  return elementwise(SB_HYPOT, std::array{&x, &y}, options);
}

Tensor tan(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_TAN, std::array{&x}, options);
}

Tensor asin(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_ASIN, std::array{&x}, options);
}

Tensor acos(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_ACOS, std::array{&x}, options);
}

Tensor atan(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_ATAN, std::array{&x}, options);
}

Tensor sinh(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_SINH, std::array{&x}, options);
}

Tensor cosh(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_COSH, std::array{&x}, options);
}

Tensor asinh(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_ASINH, std::array{&x}, options);
}

Tensor acosh(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_ACOSH, std::array{&x}, options);
}

Tensor atanh(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_ATANH, std::array{&x}, options);
}

Tensor exp2(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_EXP2, std::array{&x}, options);
}

Tensor log2(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_LOG2, std::array{&x}, options);
}

Tensor log10(const Operand& x, const ElementwiseOptions& options) {
  return elementwise(SB_LOG10, std::array{&x}, options);
}

Tensor atan2(const Operand& x, const Operand& y, const ElementwiseOptions& options) {
  return elementwise(SB_ATAN2, std::array{&x, &y}, options);
}

Tensor pow(const Operand& x, const Operand& y, const ElementwiseOptions& options) {
  return elementwise(SB_POW, std::array{&x, &y}, options);
}

}  // namespace samebits
