#pragma once

// The CPU's loops for the maths functions on float32 and float64.

#include <array>
#include <utility>

#include "ops/elementwise/run_loops.hpp"
#include "ops/maths/quick.h"
#include "ops/maths/twofold.h"

namespace samebits::loops {

template <int kFunction>
bool quick_step(const Run& run, std::int64_t i) {
  const auto x = load_as<float>(run.x, i);
  const double y = sb_quick(kFunction, x);
  const auto outer = static_cast<float>(y * (1 + SB_QUICK_ERROR));
  const auto inner = static_cast<float>(y * (1 - SB_QUICK_ERROR));
  store_as(run.out, i, with_our_nan(outer));
  return (sb_float_bits(outer) == sb_float_bits(inner)) & sb_quick_takes(kFunction, x);
}

template <int kFunction>
bool twofold_step(const Run& run, std::int64_t i) {
  constexpr SbEdges kEdges = sb_edges[kFunction - SB_EXP];
  const auto x = load_as<std::uint64_t>(run.x, i);
  const bool edge = sb_is_edge(kEdges, x);
  std::uint64_t bits = 0;
  // An edge is worked as 1, which meets no slow subnormal and is sure for every function.
  const bool sure =
      sb_twofold_to_double(sb_twofold(kFunction, sb_pick(edge, 1, sb_double(x))), &bits);
  const std::uint64_t fixed = sb_edge_result(kEdges, x);
  store_as(run.out, i, edge ? fixed : bits);
  return sure;
}

template <int kFunction, class T>
inline constexpr RunLoop kPlainLoop =
    screened_loop<kFunction, T, T,
                  sizeof(T) == 4 ? quick_step<kFunction> : twofold_step<kFunction>>;

/// `pick.operator()<function>()`.
template <class Pick>
RunLoop loop_of(int function, const Pick& pick) {
  return [&]<int... kSteps>(std::integer_sequence<int, kSteps...>) {
    return std::array<RunLoop, sizeof...(kSteps)>{pick.template operator()<SB_EXP + kSteps>()...};
  }
  (std::make_integer_sequence<int, SB_RSQRT + 1 - SB_EXP>()).at(function - SB_EXP);
}

}  // namespace samebits::loops
