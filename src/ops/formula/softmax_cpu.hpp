#pragma once

// The steps of the softmax formulas, fused for the CPU's vector units so that a row stays in the
// nearest cache.

#include <cstdint>

#include "core/layout.hpp"
#include "cpu/isa.hpp"

namespace samebits::formulas {

/// Returns false, having done nothing, for a device or a layout that it does not suit. `out` is
/// apart from `x`, which is not empty.
bool fused_softmax(const View& x, const MutableView& out, AxisSet axes, bool logarithms,
                   Device device);

/// No vector is longer.
inline constexpr std::int64_t kShortestFusedRow = 16;

/// Each takes `rows` rows of `length`, and `to` holds them end to end.
template <class Real>
struct SoftmaxKernels {
  /// A NaN need not count as the largest, since it reaches every result through the sum.
  void (*subtract_largest)(const Real* from, std::int64_t stride, std::int64_t rows,
                           std::int64_t length, Real* to);
  /// These take a number for each row, and `from` may be `to`.
  using ByRow = void (*)(const Real* from, const Real* numbers, std::int64_t rows,
                         std::int64_t length, Real* to);
  ByRow divide;
  ByRow subtract;
};

/// Specialised in softmax_simd.cpp.
template <Isa kIsa, class Real>
SoftmaxKernels<Real> softmax_kernels();

}  // namespace samebits::formulas
