#pragma once

#include <cstdint>

#include "cpu/isa.hpp"
#include "samebits/dtype.hpp"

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

template <Isa kIsa>
RunKernel arithmetic_kernel(int operation, DType type);

/// For float32 and float64.
template <Isa kIsa>
RunLoop maths_loop(int function, DType type);

/// For float16 and bfloat16.
RunLoop tabulated_loop(int function, DType type);

/// Between different real types, or from a floating type to itself, which only resets its NaNs.
template <Isa kIsa>
RunLoop conversion_loop(DType from, DType to);

}  // namespace samebits
