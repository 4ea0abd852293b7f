// The public names of the elementwise operations.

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

}  // namespace samebits
