#pragma once

// The CPU's loops for each arithmetic operation and type.

#include <cmath>

#include "ops/elementwise/arithmetic.h"
#include "ops/elementwise/run_loops.hpp"

namespace samebits::loops {

template <int kOperation, class T>
void integer_step(const Run& run, std::int64_t i) {
  // Narrow types would be promoted to int, which must not overflow.
  using Wrapping = std::make_unsigned_t<decltype(+T())>;
  const auto read = [&](const void* input) { return load_as<T>(input, i); };
  const auto x = static_cast<Wrapping>(read(run.x));
  const auto result = [&] {
    if constexpr (kOperation == SB_ADD) return x + read(run.y);
    if constexpr (kOperation == SB_SUBTRACT) return x - read(run.y);
    if constexpr (kOperation == SB_MULTIPLY) return x * read(run.y);
    if constexpr (kOperation == SB_FMA) return x * read(run.y) + read(run.z);
    if constexpr (kOperation == SB_MAXIMUM) return std::max(read(run.x), read(run.y));
    if constexpr (kOperation == SB_MINIMUM) return std::min(read(run.x), read(run.y));
    if constexpr (kOperation == SB_NEGATIVE) return 0 - x;
    if constexpr (kOperation == SB_ABS) return read(run.x) > 0 || std::is_unsigned_v<T> ? x : 0 - x;
  }();
  store_as(run.out, i, static_cast<T>(result));
}

enum class Logic : std::uint8_t { either, both, first };

template <Logic kLogic>
void bool_step(const Run& run, std::int64_t i) {
  const std::uint8_t x = load_as<std::uint8_t>(run.x, i);
  const std::uint8_t y = kLogic == Logic::first ? x : load_as<std::uint8_t>(run.y, i);
  store_as<std::uint8_t>(run.out, i, (kLogic == Logic::both ? std::min(x, y) : x | y) != 0);
}

template <int kOperation, class Bits>
void sign_step(const Run& run, std::int64_t i) {
  constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);
  const Bits x = load_as<Bits>(run.x, i);
  store_as<Bits>(run.out, i, kOperation == SB_NEGATIVE ? x ^ kSign : x & (kSign - 1));
}

template <int kOperation, class T>
void float_step(const Run& run, std::int64_t i) {
  constexpr std::size_t kInputs = primitive(kOperation).inputs;
  const T x = load_as<T>(run.x, i);
  const T y = kInputs > 1 ? load_as<T>(run.y, i) : 0;
  const T z = kInputs > 2 ? load_as<T>(run.z, i) : 0;
  T result = 0;
  if constexpr (kOperation == SB_MAXIMUM || kOperation == SB_MINIMUM) {
    // The two picks differ only for two zeros, where the sign bits decide, and for NaN.
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    const auto one = std::bit_cast<Bits>((kOperation == SB_MAXIMUM ? x > y : x < y) ? x : y);
    const auto other = std::bit_cast<Bits>((kOperation == SB_MAXIMUM ? y > x : y < x) ? y : x);
    result = std::isunordered(x, y)
                 ? std::numeric_limits<T>::quiet_NaN()
                 : std::bit_cast<T>(kOperation == SB_MAXIMUM ? one & other : one | other);
  } else if constexpr (sizeof(T) == 4) {
    result = with_our_nan(sb_float_operation(kOperation, x, y, z));
  } else {
    result = with_our_nan(sb_double_operation(kOperation, x, y, z));
  }
  store_as(run.out, i, result);
}

inline void odd_fma_step(const Run& run, std::int64_t i) {
  store_as(run.out, i,
           sb_odd_float(sb_odd_fma(load_as<float>(run.x, i), load_as<float>(run.y, i),
                                   load_as<float>(run.z, i))));
}

template <class T>
SbComplex load_complex(const void* array, std::int64_t i) {
  return {load_as<T>(array, 2 * i), load_as<T>(array, 2 * i + 1)};
}

/// The recipes' ordinary case. Every other leaves a part that is not finite, or has a scale.
template <int kOperation, class T>
bool complex_step(const Run& run, std::int64_t i) {
  const SbComplex z = load_complex<T>(run.x, i);
  const SbComplex w = load_complex<T>(run.y, i);
  bool unscaled = true;
  SbComplex result;
  if constexpr (kOperation == SB_MULTIPLY) {
    result = sb_plain_product(z, w);
  } else if constexpr (sizeof(T) == 4) {
    result = sb_single_quotient(z, w);
  } else {
    result = sb_double_quotient(z, w);
    const double larger = std::max(sb_larger_part(z), sb_larger_part(w));
    const double smaller = std::min(sb_larger_part(z), sb_larger_part(w));
    unscaled = (larger <= 0x1p400) & (smaller >= 0x1p-400);
  }
  const auto re = static_cast<T>(result.re);
  const auto im = static_cast<T>(result.im);
  store_as(run.out, 2 * i, re);
  store_as(run.out, 2 * i + 1, im);
  return unscaled & (std::abs(re + im) <= std::numeric_limits<T>::max());
}

template <class T>
bool magnitude_step(const Run& run, std::int64_t i) {
  const SbComplex z = load_complex<T>(run.x, i);
  T magnitude = 0;
  int sure = 0;
  if constexpr (sizeof(T) == 4) {
    sure = sb_single_magnitude(z, &magnitude);
  } else {
    sure = sb_double_magnitude(z, &magnitude);
  }
  store_as(run.out, i, magnitude);
  return sure != 0;
}

template <auto kStep>
void each_part(Run run) {
  run.count *= 2;
  plain_loop<kStep>(run);
}

template <int kOperation>
constexpr RunLoop bool_loop() {
  expect_one_of<kOperation, SB_ABS, SB_ADD, SB_MAXIMUM, SB_MULTIPLY, SB_MINIMUM>();
  return plain_loop<bool_step<kOperation == SB_ABS                               ? Logic::first
                              : kOperation == SB_ADD || kOperation == SB_MAXIMUM ? Logic::either
                                                                                 : Logic::both>>;
}

template <int kOperation, class T>
constexpr RunLoop integer_loop() {
  if constexpr (kOperation == SB_MAXIMUM || kOperation == SB_MINIMUM || kOperation == SB_ABS) {
    return plain_loop<integer_step<kOperation, T>>;
  } else {
    // These wrap, so one loop serves both signs.
    expect_one_of<kOperation, SB_ADD, SB_SUBTRACT, SB_MULTIPLY, SB_FMA, SB_NEGATIVE>();
    return plain_loop<integer_step<kOperation, BitsOf<T>>>;
  }
}

template <int kOperation, class Z>
constexpr RunLoop complex_loop() {
  using T = typename Z::value_type;
  if constexpr (kOperation == SB_ADD || kOperation == SB_SUBTRACT) {
    return each_part<float_step<kOperation, T>>;
  } else if constexpr (kOperation == SB_NEGATIVE) {
    return each_part<sign_step<kOperation, BitsOf<T>>>;
  } else if constexpr (kOperation == SB_ABS) {
    return screened_loop<kOperation, Z, T, magnitude_step<T>>;
  } else {
    expect_one_of<kOperation, SB_MULTIPLY, SB_DIVIDE>();
    return screened_loop<kOperation, Z, Z, complex_step<kOperation, T>>;
  }
}

template <int kOperation, class T>
constexpr RunKernel arithmetic_of() {
  constexpr DType kType = dtype_of<T>;
  if constexpr (kType == DType::boolean) {
    return {bool_loop<kOperation>(), kType, kType};
  } else if constexpr (is_integer(kType)) {
    return {integer_loop<kOperation, T>(), kType, kType};
  } else if constexpr (is_complex(kType)) {
    return {complex_loop<kOperation, T>(), kType, kOperation == SB_ABS ? part_dtype(kType) : kType};
  } else if constexpr (kOperation == SB_NEGATIVE || kOperation == SB_ABS) {
    return {plain_loop<sign_step<kOperation, BitsOf<T>>>, kType, kType};
  } else if constexpr (sizeof(T) > 2) {
    return {plain_loop<float_step<kOperation, T>>, kType, kType};
  } else if constexpr (kOperation == SB_FMA) {
    return {plain_loop<odd_fma_step>, DType::float32, DType::float32};
  } else {
    return arithmetic_of<kOperation, float>();
  }
}

template <class Build>
RunKernel arithmetic(int operation, DType type) {
  return visit_taken<Group::arithmetic>(operation, type, []<int kOperation, class T>() {
    return built<Build, arithmetic_of<kOperation, T>>();
  });
}

}  // namespace samebits::loops
