#pragma once

#include <optional>

#include "ops/maths/pair.h"

namespace samebits {

struct DoubleEstimate {
  SbPair value;
  double margin;
};

/// What the vector units first make of a float64 argument, if they take it.
std::optional<DoubleEstimate> first_estimate(int function, double x);

}  // namespace samebits
