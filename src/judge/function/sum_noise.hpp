#pragma once

#include "judge/function/model.hpp"
#include "judge/function/noise.hpp"
#include "judge/function/widened.hpp"

namespace samebits::judging {

struct NoisySum {
  Value total;
  /// The root of the sum of the terms' squares.
  Value size_of_terms;
};

/// A node that adds, with the errors of any usual order and of tensor cores. `clean` is its value
/// on these operands, which are in doubles.
NoisySum noisy_sum(const Model& model, const Widened& wide, const Noise& noise, int node,
                   const Values& operands, const Value& clean);

}  // namespace samebits::judging
