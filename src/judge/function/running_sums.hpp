#pragma once

#include "judge/function/function.hpp"

namespace samebits::judging {

/// A total that is rounded to a format after each block of terms, from the first to the last.
struct RunningSum {
  Grid format;
  std::int64_t block = 1;
};

/// What a `Reduce` or a matrix product gives if it adds up so, on operands in doubles. The terms
/// are multiplied by `factor` first, which moves all the roundings, and the total divided by it.
Value in_order(const Function& function, int node, const Values& operands, const RunningSum& how,
               const graph::Term& factor);

/// Whether `in_order` takes the node.
bool has_order(const Function& function, int node);

}  // namespace samebits::judging
