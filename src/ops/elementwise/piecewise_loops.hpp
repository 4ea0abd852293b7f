#pragma once

// The CPU's loops for each comparison, choice, remainder and rounding to a whole number.

#include <cmath>

#include "ops/elementwise/run_loops.hpp"

namespace samebits::loops {

/// A bool may be any byte, and all but 0 are true.
template <class T>
auto load_number(const void* array, std::int64_t i) {
  if constexpr (std::is_same_v<T, bool>) {
    return static_cast<std::uint8_t>(load_as<std::uint8_t>(array, i) != 0);
  } else {
    return load_as<T>(array, i);
  }
}

template <int kOperation, class T>
void comparison_step(const Run& run, std::int64_t i) {
  const auto x = load_number<T>(run.x, i);
  const auto y = load_number<T>(run.y, i);
  const bool holds = kOperation == SB_LESS ? x < y : kOperation == SB_LESS_EQUAL ? x <= y : x == y;
  store_as<decltype(load_number<T>(run.x, i))>(run.out, i, holds ? 1 : 0);
}

/// T is bool or an unsigned integer. A floating flag is tested without its sign.
template <class T, bool kFloatingFlag>
void where_step(const Run& run, std::int64_t i) {
  const auto x = load_number<T>(run.x, i);
  const auto y = load_number<T>(run.y, i);
  const auto z = load_number<T>(run.z, i);
  store_as(run.out, i, static_cast<decltype(x)>(kFloatingFlag ? x << 1 : x) != 0 ? y : z);
}

template <class Bits>
void copysign_step(const Run& run, std::int64_t i) {
  constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);
  store_as<Bits>(run.out, i,
                 (load_as<Bits>(run.x, i) & (kSign - 1)) | (load_as<Bits>(run.y, i) & kSign));
}

template <class Bits>
void copy_step(const Run& run, std::int64_t i) {
  store_as(run.out, i, load_as<Bits>(run.x, i));
}

template <int kOperation, class T>
void whole_number_step(const Run& run, std::int64_t i) {
  // From here up every number is whole, so adding it rounds to the nearest, with ties to even.
  constexpr T kWhole = 1 / std::numeric_limits<T>::epsilon();
  const T x = load_as<T>(run.x, i);
  const T size = std::abs(x);
  const T nearest = size < kWhole ? (size + kWhole) - kWhole : size;
  const T down = nearest - (nearest > size ? 1 : 0);
  const T up = nearest + (nearest < size ? 1 : 0);
  const bool away = kOperation == SB_FLOOR ? x < 0 : kOperation == SB_CEIL && x > 0;
  const T whole = kOperation == SB_ROUND ? nearest : away ? up : down;
  store_as(run.out, i, with_our_nan(std::copysign(whole, x)));
}

/// No vector unit divides integers, so this is the reference's own step.
template <int kOperation, DType kType, class Bits>
void remainder_step(const Run& run, std::int64_t i) {
  const Bits x = load_as<Bits>(run.x, i);
  store_as(run.out, i,
           static_cast<Bits>(operate(kOperation, kType, {x, 0}, {load_as<Bits>(run.y, i), 0}).re));
}

template <int kOperation, class T>
constexpr RunKernel piecewise_of() {
  constexpr DType kType = dtype_of<T>;
  constexpr bool kIsFloating = is_real_floating(kType);
  // A 16-bit number and these results of it are exact in float32.
  using Number = std::conditional_t<kIsFloating && sizeof(T) == 2, float, T>;
  constexpr DType kNumber = dtype_of<Number>;
  if constexpr (kOperation == SB_LESS || kOperation == SB_LESS_EQUAL || kOperation == SB_EQUAL) {
    return {plain_loop<comparison_step<kOperation, Number>>, kNumber, kNumber};
  } else if constexpr (kOperation == SB_WHERE) {
    using Stored = std::conditional_t<kType == DType::boolean, bool, BitsOf<T>>;
    return {plain_loop<where_step<Stored, kIsFloating>>, kType, kType};
  } else if constexpr (kOperation == SB_COPYSIGN) {
    return {plain_loop<copysign_step<BitsOf<T>>>, kType, kType};
  } else if constexpr (kOperation == SB_FMOD || kOperation == SB_REMAINDER) {
    return {plain_loop<remainder_step<kOperation, kType, BitsOf<T>>>, kType, kType};
  } else {
    expect_one_of<kOperation, SB_FLOOR, SB_CEIL, SB_TRUNC, SB_ROUND>();
    if constexpr (kIsFloating) {
      return {plain_loop<whole_number_step<kOperation, Number>>, kNumber, kNumber};
    } else {
      return {plain_loop<copy_step<BitsOf<T>>>, kType, kType};
    }
  }
}

template <class Build>
RunKernel piecewise(int operation, DType type) {
  return visit_taken<Group::piecewise>(operation, type, []<int kOperation, class T>() {
    return built<Build, piecewise_of<kOperation, T>>();
  });
}

}  // namespace samebits::loops
