#pragma once

#include <cstdint>

#include "cpu/isa.hpp"
#include "ops/table.hpp"

namespace samebits {

/// Consecutive elements. `out` is apart from each input, or is that very input.
struct Run {
  const void* x;
  const void* y;
  const void* z;
  void* out;
  std::int64_t count;
};

using RunLoop = void (*)(Run);

/// A loop and its types, which are wider than the operation's where that gives the same result.
struct RunKernel {
  RunLoop loop;
  DType reads;
  DType writes;
};

/// For any primitive and a type that it takes. SB_COPY has no loop, as it has nothing to do.
RunKernel run_kernel(int operation, DType type, Isa isa);

template <Isa kIsa>
RunKernel arithmetic_kernel(int operation, DType type);

template <Isa kIsa>
RunKernel piecewise_kernel(int operation, DType type);

template <Isa kIsa>
RunLoop maths_loop(int function, DType type);

/// Whether a maths function has few enough arguments for a table of all its results.
constexpr bool is_tabulated(int function, DType type) {
  return (type == DType::float16 || type == DType::bfloat16) && primitive(function).inputs == 1;
}

RunLoop tabulated_loop(int function, DType type);

/// Between different real types, or from a floating type to itself, which only resets its NaNs.
template <Isa kIsa>
RunLoop conversion_loop(DType from, DType to);

/// Fills `out` with the one element at `x`, which has `size` bytes and at most 8.
template <Isa kIsa>
RunLoop filling_loop(int size);

/// From a real type to the storage type whose SbStorageFormat the run has as `y`.
template <Isa kIsa>
RunLoop storing_loop(DType from);

}  // namespace samebits
