#pragma once

// The CPU's plain loops for the maths functions.

#include "ops/elementwise/run_loops.hpp"
#include "ops/maths/evaluate.h"

namespace samebits::loops {

/// 0 for a function of one argument.
template <int kFunction, class T>
T second_argument(const Run& run, std::int64_t i) {
  constexpr bool kTaken = primitive(kFunction).inputs > 1;
  return kTaken ? load_as<T>(run.y, i) : 0;
}

template <int kFunction, class T>
bool sixteen_bit_step(const Run& run, std::int64_t i) {
  std::uint64_t bits = 0;
  const bool sure = sb_rounds_quickly(kFunction, kFloatingType<T>, load_as<std::uint16_t>(run.x, i),
                                      second_argument<kFunction, std::uint16_t>(run, i), &bits);
  store_as(run.out, i, static_cast<std::uint16_t>(bits));
  return sure;
}

template <int kFunction>
bool float32_step(const Run& run, std::int64_t i) {
  const SbQuick quick =
      sb_quick(kFunction, load_as<float>(run.x, i), second_argument<kFunction, float>(run, i));
  const auto outer = static_cast<float>(quick.value * (1 + SB_QUICK_ERROR));
  const auto inner = static_cast<float>(quick.value * (1 - SB_QUICK_ERROR));
  store_as(run.out, i, with_our_nan(outer));
  return (sb_float_bits(outer) == sb_float_bits(inner)) & quick.usable;
}

template <int kFunction>
bool float64_step(const Run& run, std::int64_t i) {
  const auto x = load_as<std::uint64_t>(run.x, i);
  const auto y = second_argument<kFunction, std::uint64_t>(run, i);
  const SbEdge edge = sb_edge(kFunction, x, y);
  std::uint64_t bits = 0;
  // An edge is worked as 1, which meets no slow subnormal and is sure for every function.
  const bool sure =
      sb_dd_to_double(sb_double_double(kFunction, sb_pick(edge.holds, 1, sb_double(x)),
                                       sb_pick(edge.holds, 1, sb_double(y))),
                      &bits);
  store_as(run.out, i, sb_pick_bits(edge.holds, edge.result, bits));
  return sure;
}

template <int kFunction, class T>
constexpr auto maths_step() {
  if constexpr (sizeof(T) == 2) {
    return sixteen_bit_step<kFunction, T>;
  } else {
    return sizeof(T) == 4 ? float32_step<kFunction> : float64_step<kFunction>;
  }
}

template <int kFunction, class T>
inline constexpr RunLoop kPlainLoop = screened_loop<kFunction, T, T, maths_step<kFunction, T>()>;

/// `pick.operator()<function, T>()` gives the loop, unless a table holds all the results.
template <class Pick>
RunLoop maths(int function, DType type, const Pick& pick) {
  const auto kernel = [&]<int kFunction, class T>() -> RunKernel {
    if constexpr (is_tabulated(kFunction, dtype_of<T>)) {
      return {tabulated_loop(function, type), type, type};
    } else {
      return {pick.template operator()<kFunction, T>(), type, type};
    }
  };
  return visit_taken<Group::maths>(function, type, kernel).loop;
}

}  // namespace samebits::loops
