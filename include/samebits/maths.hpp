#pragma once

// Written by scripts/generate_names.py from src/ops/table.h.

#include "samebits/elementwise.hpp"

// Correctly rounded, for the four real floating types: the exact value, rounded once.
namespace samebits {

/// e^x.
Tensor exp(const Operand& x, const ElementwiseOptions& options = {});

/// e^x - 1.
Tensor expm1(const Operand& x, const ElementwiseOptions& options = {});

/// The natural logarithm.
Tensor log(const Operand& x, const ElementwiseOptions& options = {});

/// log(1 + x).
Tensor log1p(const Operand& x, const ElementwiseOptions& options = {});

/// The sine of an angle of any size, in radians.
Tensor sin(const Operand& x, const ElementwiseOptions& options = {});

/// The cosine of an angle of any size, in radians.
Tensor cos(const Operand& x, const ElementwiseOptions& options = {});

/// The hyperbolic tangent.
Tensor tanh(const Operand& x, const ElementwiseOptions& options = {});

/// 1 / (1 + e^-x).
Tensor sigmoid(const Operand& x, const ElementwiseOptions& options = {});

/// The error function.
Tensor erf(const Operand& x, const ElementwiseOptions& options = {});

/// 1 / sqrt(x).
Tensor rsqrt(const Operand& x, const ElementwiseOptions& options = {});

/// sqrt(x^2 + y^2).
Tensor hypot(const Operand& x, const Operand& y, const ElementwiseOptions& options = {});

/// The tangent of an angle of any size, in radians.
Tensor tan(const Operand& x, const ElementwiseOptions& options = {});

/// The inverse sine.
Tensor asin(const Operand& x, const ElementwiseOptions& options = {});

/// The inverse cosine.
Tensor acos(const Operand& x, const ElementwiseOptions& options = {});

/// The inverse tangent.
Tensor atan(const Operand& x, const ElementwiseOptions& options = {});

/// The hyperbolic sine.
Tensor sinh(const Operand& x, const ElementwiseOptions& options = {});

/// The hyperbolic cosine.
Tensor cosh(const Operand& x, const ElementwiseOptions& options = {});

/// The inverse hyperbolic sine.
Tensor asinh(const Operand& x, const ElementwiseOptions& options = {});

/// The inverse hyperbolic cosine.
Tensor acosh(const Operand& x, const ElementwiseOptions& options = {});

/// The inverse hyperbolic tangent.
Tensor atanh(const Operand& x, const ElementwiseOptions& options = {});

/// 2^x.
Tensor exp2(const Operand& x, const ElementwiseOptions& options = {});

/// The logarithm to base 2.
Tensor log2(const Operand& x, const ElementwiseOptions& options = {});

/// The logarithm to base 10.
Tensor log10(const Operand& x, const ElementwiseOptions& options = {});

/// The angle whose tangent is x / y, from -pi to pi.
Tensor atan2(const Operand& x, const Operand& y, const ElementwiseOptions& options = {});

/// x^y.
Tensor pow(const Operand& x, const Operand& y, const ElementwiseOptions& options = {});

}  // namespace samebits
