#include "ops/matmul/kernels.hpp"

namespace samebits {
namespace {

constexpr int kSide = 4;

template <class Real, int kStepOfX = 1>
void multiply_block(const Chain<Real>& block) {
  for (std::int64_t first = 0; first < block.columns; first += kSide) {
    const Real* y = block.y + first / kSide * block.y_panel;
    const std::int64_t width = std::min<std::int64_t>(kSide, block.columns - first);
    for (std::int64_t row = 0; row < block.rows; ++row) {
      const Real* x = block.x + row * block.x_row;
      std::array<Real, kSide> chains = {};
      for (std::int64_t k = 0; k < block.depth; ++k) {
        const Real* factors = y + (block.y_starts != nullptr ? block.y_starts[k] : k * block.y_row);
        for (int i = 0; i < kSide; ++i)
          chains[i] = std::fma(x[k * kStepOfX], factors[i], chains[i]);
      }
      Real* totals = block.totals + row * block.row_stride + first;
      for (int i = 0; i < width; ++i) totals[i] = (block.fresh ? 0 : totals[i]) + chains[i];
    }
  }
}

template <class Real>
void multiply(const Strip<Real>& strip) {
  multiply_block<Real, kSide>({strip.x, 1, strip.y, kSide, kSide * strip.depth, strip.rows,
                               strip.columns, strip.depth, strip.totals, strip.row_stride,
                               strip.fresh});
}

template <class Real>
constexpr ProductKernels<Real> kKernels = {kSide,
                                           kSide,
                                           128 << 10,
                                           loops::pack<Real, kSide>,
                                           loops::pack<Real, kSide>,
                                           multiply<Real>,
                                           multiply_block<Real>,
                                           loops::finish<Real>};

}  // namespace

template <>
ProductKernels<float> product_kernels<Isa::portable, float>() {
  return kKernels<float>;
}

template <>
ProductKernels<double> product_kernels<Isa::portable, double>() {
  return kKernels<double>;
}

}  // namespace samebits
