#pragma once

#include "judge/function/comparison.hpp"

namespace samebits::judging {

/// A pass that needs no run in doubles: the output has our bits, or is one of sums that is as near
/// ours as another order of the terms would leave it. It gives the number of identical elements.
std::optional<std::int64_t> pass_beside_ours(const Function& function, int result,
                                             const Output& output);

}  // namespace samebits::judging
