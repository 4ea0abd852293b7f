#pragma once

#include "samebits/elementwise.hpp"

// Correctly rounded, for the four real floating types: the exact value, rounded once.
namespace samebits {

Tensor exp(const Operand& x, const ElementwiseOptions& options = {});
Tensor expm1(const Operand& x, const ElementwiseOptions& options = {});
Tensor log(const Operand& x, const ElementwiseOptions& options = {});
Tensor log1p(const Operand& x, const ElementwiseOptions& options = {});
Tensor sin(const Operand& x, const ElementwiseOptions& options = {});
Tensor cos(const Operand& x, const ElementwiseOptions& options = {});
Tensor tanh(const Operand& x, const ElementwiseOptions& options = {});

/// 1 / (1 + exp(-x)).
Tensor sigmoid(const Operand& x, const ElementwiseOptions& options = {});

Tensor erf(const Operand& x, const ElementwiseOptions& options = {});

/// 1 / sqrt(x).
Tensor rsqrt(const Operand& x, const ElementwiseOptions& options = {});

}  // namespace samebits
