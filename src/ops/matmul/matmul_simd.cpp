#include "cpu/simd.hpp"
#include "ops/matmul/kernels.hpp"
#include "ops/matmul/row_simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {
namespace {

template <class Real>
struct Product {
  using D = hn::ScalableTag<Real>;
  using V = hn::Vec<D>;

  // The chains of a tile take three quarters of the registers.
  static constexpr int kRows = kIsa == Isa::avx2 ? 6 : 12;
  static constexpr int kWidth = kLanes<D>;
  static constexpr int kColumns = 2 * kWidth;
  static constexpr int kPerLine = 64 / sizeof(Real);

  /// Lanes run across the results, so each keeps the order of k. The steps are those of x to the
  /// next row and to the next k. `y_rows` is that of y to the next k, or a list of where each
  /// starts.
  template <int kHeight, int kVectors, class Rows>
  static HWY_INLINE void add_chains(const Real* x, std::int64_t x_row, std::int64_t x_step,
                                    const Real* y, Rows y_rows, std::int64_t depth, Real* totals,
                                    std::int64_t stride, bool fresh) {
    const D d;
    V chains[kHeight][kVectors];
    SB_UNROLLED
    for (int row = 0; row < kHeight; ++row) {
      SB_UNROLLED
      for (int i = 0; i < kVectors; ++i) chains[row][i] = hn::Zero(d);
    }
    for (int row = 0; row < kHeight; ++row) {
      for (int i = 0; i <= kVectors * kWidth; i += kPerLine)
        __builtin_prefetch(totals + row * stride + std::min(i, kVectors * kWidth - 1), 1, 2);
    }
#pragma GCC unroll 4
    for (std::int64_t k = 0; k < depth; ++k, x += x_step) {
      V factors[kVectors];
      SB_UNROLLED
      for (int i = 0; i < kVectors; ++i) {
        if constexpr (std::is_pointer_v<Rows>) {
          factors[i] = hn::LoadU(d, y + y_rows[k] + i * kWidth);
        } else {
          if (i * kWidth % kPerLine == 0) __builtin_prefetch(y + (k + 8) * y_rows + i * kWidth);
          factors[i] = hn::LoadU(d, y + k * y_rows + i * kWidth);
        }
      }
      SB_UNROLLED
      for (int row = 0; row < kHeight; ++row) {
        const V factor = hn::Set(d, x[row * x_row]);
        SB_UNROLLED
        for (int i = 0; i < kVectors; ++i)
          chains[row][i] = hn::MulAdd(factor, factors[i], chains[row][i]);
      }
    }
    SB_UNROLLED
    for (int row = 0; row < kHeight; ++row) {
      SB_UNROLLED
      for (int i = 0; i < kVectors; ++i) {
        Real* place = totals + row * stride + i * kWidth;
        hn::StoreU(hn::Add(fresh ? hn::Zero(d) : hn::LoadU(d, place), chains[row][i]), d, place);
      }
    }
  }

  template <int kHeight, int kVectors>
  static HWY_NOINLINE void multiply_tile(const Real* x, const Real* y, std::int64_t depth,
                                         Real* totals, std::int64_t stride, bool fresh) {
    add_chains<kHeight, kVectors>(x, 1, kRows, y, kColumns, depth, totals, stride, fresh);
  }

  /// So many vectors of each row of y, times the block's rows from `row` on.
  template <int kHeight, int kVectors, class Rows>
  static HWY_NOINLINE void multiply_panel(const Chain<Real>& block, const Real* y, Rows y_rows,
                                          Real* totals, std::int64_t row) {
    for (; row + kHeight <= block.rows; row += kHeight) {
      add_chains<kHeight, kVectors>(block.x + row * block.x_row, block.x_row, 1, y, y_rows,
                                    block.depth, totals + row * block.row_stride, block.row_stride,
                                    block.fresh);
    }
    if constexpr (kHeight > 1) {
      constexpr int kLower = kHeight > 4 ? 4 : kHeight - 1;
      if (row < block.rows) multiply_panel<kLower, kVectors>(block, y, y_rows, totals, row);
    }
  }

  template <class Rows>
  static void multiply_panels(const Chain<Real>& block, Rows y_rows) {
    std::int64_t first = 0;
    if constexpr (kIsa == Isa::avx512) {
      // Half the rows of two neighbouring panels take fewer loads and fewer addresses.
      const std::int64_t end = block.y_panel == kColumns ? block.columns - kColumns - kWidth : 0;
      for (; first < end; first += std::int64_t{2} * kColumns)
        multiply_panel<kRows / 2, 4>(block, block.y + first, y_rows, block.totals + first, 0);
    }
    for (; first < block.columns; first += kColumns) {
      const auto panel = block.columns - first > kWidth ? multiply_panel<kRows, 2, Rows>
                                                        : multiply_panel<kRows, 1, Rows>;
      panel(block, block.y + first / kColumns * block.y_panel, y_rows, block.totals + first, 0);
    }
  }

  static void multiply_block(const Chain<Real>& block) {
    if (block.y_starts != nullptr) return multiply_panels(block, block.y_starts);
    multiply_panels(block, block.y_row);
  }

  template <int kHeight>
  static void multiply_rows(const Strip<Real>& strip) {
    for (std::int64_t first = 0; first < strip.columns; first += kColumns) {
      const std::int64_t width = std::min<std::int64_t>(kColumns, strip.columns - first);
      const auto tile = width > kWidth ? multiply_tile<kHeight, 2> : multiply_tile<kHeight, 1>;
      const Real* y = strip.y + first * strip.depth;
      Real* totals = strip.totals + first;
      if (strip.rows == kHeight && width % kWidth == 0) {
        tile(strip.x, y, strip.depth, totals, strip.row_stride, strip.fresh);
        continue;
      }
      // Adding +0 to a chain first changes no total.
      alignas(64) Real edge[kHeight][kColumns];
      tile(strip.x, y, strip.depth, edge[0], kColumns, true);
      for (std::int64_t row = 0; row < strip.rows; ++row, totals += strip.row_stride) {
        for (int i = 0; i < width; ++i) totals[i] = (strip.fresh ? 0 : totals[i]) + edge[row][i];
      }
    }
  }

  static void multiply(const Strip<Real>& strip) {
    if (strip.rows == 1) return multiply_rows<1>(strip);
    if (strip.rows <= kRows / 3) return multiply_rows<kRows / 3>(strip);
    if (strip.rows <= 2 * kRows / 3) return multiply_rows<2 * kRows / 3>(strip);
    multiply_rows<kRows>(strip);
  }

  /// Packs lines that lie side by side.
  template <int kLines>
  static void copy_panels(const Real* from, std::int64_t panels, Extent depth, Real* to) {
    // Several rows at once keep the writes to each panel together.
    constexpr std::int64_t kTogether = 8;
    for (std::int64_t first = 0; first < depth.size; first += kTogether) {
      for (std::int64_t panel = 0; panel < panels; ++panel) {
        for (std::int64_t k = first; k < std::min(first + kTogether, depth.size); ++k) {
          const Real* elements = from + k * depth.stride + panel * kLines;
          for (int i = 0; i < kLines; i += kPerLine)
            prefetch_ahead(elements + i, kTogether * depth.stride * std::int64_t{sizeof(Real)});
          std::memcpy(to + (panel * depth.size + k) * kLines, elements, kLines * sizeof(Real));
        }
      }
    }
  }

  /// Packs one panel of lines whose own elements are consecutive.
  template <int kLines>
  static void transpose_panel(const Real* from, Extent lines, std::int64_t depth, Real* panel) {
    // Each 16 bytes of a vector are transposed on their own, which is the quick kind of shuffle.
    constexpr int kSide = 16 / sizeof(Real);
    const D d;
    const std::int64_t whole_lines = std::min<std::int64_t>(lines.size, kLines) / kSide * kSide;
    const std::int64_t whole_depth = depth / kWidth * kWidth;
    for (std::int64_t line = 0; line < whole_lines; line += kSide) {
      for (std::int64_t k = 0; k < whole_depth; k += kWidth) {
        V square[kSide];
        SB_UNROLLED
        for (int i = 0; i < kSide; ++i) {
          square[i] = load_streaming(d, from, (line + i) * lines.stride + k,
                                     kSide * lines.stride * std::int64_t{sizeof(Real)});
        }
        transpose_blocks<D>(square);
        SB_UNROLLED
        for (int i = 0; i < kSide; ++i)
          scatter_blocks(d, square[i], panel + (k + i) * kLines + line, kSide * kLines);
      }
    }
    if (whole_lines < std::min<std::int64_t>(lines.size, kLines))
      loops::pack_slowly<Real, kLines>(from, whole_lines, lines, {whole_depth, 1}, panel);
    loops::pack_slowly<Real, kLines>(from + whole_depth, 0, lines, {depth - whole_depth, 1},
                                     panel + whole_depth * kLines);
  }

  /// Stores each 16 bytes `stride` elements after the last.
  template <class Part>
  static HWY_INLINE void scatter_blocks(Part d, hn::Vec<Part> v, Real* to, std::int64_t stride) {
    if constexpr (sizeof(v) == 16) {
      hn::StoreU(v, d, to);
    } else {
      const hn::Half<Part> half;
      scatter_blocks(half, hn::LowerHalf(half, v), to, stride);
      scatter_blocks(half, hn::UpperHalf(half, v), to + std::int64_t{sizeof(v)} / 32 * stride,
                     stride);
    }
  }

  template <int kLines>
  static void pack(const Real* from, Extent lines, Extent depth, Real* panels) {
    std::int64_t line = 0;
    if (lines.stride == 1) {
      copy_panels<kLines>(from, lines.size / kLines, depth, panels);
      line = lines.size / kLines * kLines;
    } else if (depth.stride == 1) {
      for (; line < lines.size; line += kLines) {
        Real* panel = panels + line * depth.size;
        if (lines.size - line < kLines) std::fill_n(panel, kLines * depth.size, 0);
        transpose_panel<kLines>(from + line * lines.stride, {lines.size - line, lines.stride},
                                depth.size, panel);
      }
    }
    if (line >= lines.size) return;
    loops::pack<Real, kLines>(from + line * lines.stride, {lines.size - line, lines.stride}, depth,
                              panels + line * depth.size);
  }

  static constexpr ProductKernels<Real> kKernels = {kRows,
                                                    kColumns,
                                                    kIsa == Isa::avx512 ? 512 << 10 : 192 << 10,
                                                    pack<kRows>,
                                                    pack<kColumns>,
                                                    multiply,
                                                    multiply_block,
                                                    kVectorised<loops::finish<Real>>,
                                                    multiply_few_rows<Real>};
};

}  // namespace
}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

namespace samebits {

template <>
ProductKernels<float> product_kernels<simd::kIsa, float>() {
  return simd::Product<float>::kKernels;
}

template <>
ProductKernels<double> product_kernels<simd::kIsa, double>() {
  return simd::Product<double>::kKernels;
}

}  // namespace samebits
