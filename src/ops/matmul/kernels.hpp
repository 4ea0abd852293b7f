#pragma once

// The CPU's kernels work on panels: a few lines of a factor, interleaved so that the elements for
// one k lie together. A line is a row of x or a column of y.

#include "core/gather.hpp"
#include "core/layout.hpp"
#include "cpu/isa.hpp"
#include "ops/elementwise/run_loops.hpp"

namespace samebits {

/// One panel of x times consecutive panels of y.
template <class Real>
struct Strip {
  const Real* x;
  const Real* y;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
  Real* totals;
  std::int64_t row_stride;
  /// The totals hold nothing yet, and count as +0.
  bool fresh;
};

/// A product that is added to the totals as one chain, with x read where it lies. The rows of y and
/// of the totals have room for a whole number of panels, and what follows `columns` there is
/// spoilt.
template <class Real>
struct Chain {
  const Real* x;
  std::int64_t x_row;
  const Real* y;
  std::int64_t y_row;
  /// The step from one panel of y to the next.
  std::int64_t y_panel;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t depth;
  Real* totals;
  std::int64_t row_stride;
  bool fresh;
  /// Where each row of y starts, if they are not `y_row` apart.
  const std::int64_t* y_starts = nullptr;
};

/// A few rows of x times unpacked columns of y, for the whole depth. Each element of y is read
/// once, so packing it would cost more than the product. One of its two strides is 1.
template <class Real>
struct RowProduct {
  static constexpr std::int64_t kMostRows = 4;
  static constexpr std::int64_t kFewestColumns = 16;
  static constexpr std::int64_t kMostColumns = 2048;

  /// The elements of a row are consecutive.
  const Real* x;
  Extent rows;
  /// It need not be aligned.
  const std::byte* y;
  DType y_type;
  Extent depth;
  Extent columns;
  Real* totals;
  std::int64_t row_stride;
};

template <class Real>
struct ProductKernels {
  /// Fills the last panel up with zeros.
  using Pack = void (*)(const Real* from, Extent lines, Extent depth, Real* panels);

  /// Lines to a panel.
  std::int64_t rows;
  std::int64_t columns;
  /// How many bytes of the panels of y stay in the L2 cache.
  std::int64_t cached_bytes;
  Pack pack_x;
  Pack pack_y;
  void (*multiply)(const Strip<Real>&);
  void (*multiply_block)(const Chain<Real>&);
  /// Adds the bias, and resets NaNs.
  void (*finish)(Real* totals, const Real* bias, Extent along_bias);
  /// Null where packing is as fast.
  void (*multiply_row)(const RowProduct<Real>&) = nullptr;
};

template <Isa kIsa, class Real>
ProductKernels<Real> product_kernels();

namespace loops {

/// Lines [first, kWidth) of one panel, whatever the strides.
template <class Real, int kWidth>
void pack_slowly(const Real* from, std::int64_t first, Extent lines, Extent depth, Real* panel) {
  const std::int64_t present = std::min<std::int64_t>(lines.size, kWidth);
  if (lines.stride == 1) {
    constexpr std::int64_t kSize = sizeof(Real);
    return copy_runs(reinterpret_cast<std::byte*>(panel + first), kWidth * kSize,
                     reinterpret_cast<const std::byte*>(from + first), depth.stride * kSize,
                     depth.size, (present - first) * kSize);
  }
  for (std::int64_t k = 0; k < depth.size; ++k) {
    for (std::int64_t line = first; line < present; ++line)
      panel[k * kWidth + line] = from[line * lines.stride + k * depth.stride];
  }
}

template <class Real, int kWidth>
void pack(const Real* from, Extent lines, Extent depth, Real* panels) {
  for (std::int64_t line = 0; line < lines.size; line += kWidth, panels += kWidth * depth.size) {
    if (lines.size - line < kWidth) std::fill_n(panels, kWidth * depth.size, 0);
    pack_slowly<Real, kWidth>(from + line * lines.stride, 0, {lines.size - line, lines.stride},
                              depth, panels);
  }
}

template <class Real>
void finish(Real* totals, const Real* bias, Extent along_bias) {
  const auto add = [&](const auto& bias_at) {
    SAMEBITS_INDEPENDENT_STEPS
    for (std::int64_t i = 0; i < along_bias.size; ++i)
      totals[i] = with_our_nan(totals[i] + bias_at(i));
  };
  if (along_bias.stride == 0) return add([same = *bias](std::int64_t /*i*/) { return same; });
  if (along_bias.stride == 1) return add([&](std::int64_t i) { return bias[i]; });
  add([&](std::int64_t i) { return bias[i * along_bias.stride]; });
}

}  // namespace loops
}  // namespace samebits
