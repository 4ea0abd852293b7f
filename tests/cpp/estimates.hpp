#pragma once

#include <optional>

#include "ops/maths/double_double.h"

namespace samebits {

struct DoubleEstimate {
  SbDoubleDouble value;
  double margin;
};

/// What the vector units first make of float64 arguments, if they take them.
using Estimator = std::optional<DoubleEstimate> (*)(double x, double y);

/// Null for a function that has no route in pairs for float64.
Estimator first_estimator(int function);

}  // namespace samebits
