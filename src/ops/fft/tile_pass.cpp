#include "ops/fft/tile_pass.hpp"

#include "core/arithmetic.hpp"
#include "core/thread_pool.hpp"

namespace samebits::fft {

TilePass::TilePass(std::span<const int> stages, std::int64_t span, int lanes,
                   std::int64_t table_start)
    : span_(span), lanes_(span == 1 ? 1 : lanes), slots_(product_of(stages)) {
  std::int64_t filled = 1;
  for (auto radix = stages.rbegin(); radix != stages.rend(); filled *= *radix++) {
    const auto weight = static_cast<std::int32_t>(points() / (filled * *radix));
    for (std::int64_t i = filled; i < filled * *radix; ++i) slots_[i] = slots_[i - filled] + weight;
  }
  for (const Sweep& sweep : sweeps_of(stages, span)) {
    sweeps_.push_back(
        {sweep.radix, sweep.span / span, sweep.span == 1, twiddles_each_, table_start});
    twiddles_each_ += sweep.span / span * sweep.twiddle_count() * 2 * lanes_;
    table_start += std::int64_t{2} * sweep.radix;
  }
  twiddles_ = round_up(table_start, kMostLanes);
}

std::int64_t TilePass::table_end() const { return twiddles_of(ceil_div(span_, lanes_)); }

template <class Real>
void TilePass::fill(Real* table, const UnitRoots<Real>& roots, std::int64_t length) const {
  for (const TileSweep& sweep : sweeps_) {
    auto* to = reinterpret_cast<std::complex<Real>*>(table + sweep.roots);
    for (int k = 0; k < sweep.radix; ++k) to[k] = roots[k * (length / sweep.radix)];
  }
  const auto fill_tile = [&](std::int64_t tile, int /*worker*/) {
    Real* to = table + twiddles_of(tile);
    const std::int64_t first = first_column(tile, span_, lanes_);
    for (const TileSweep& local : sweeps_) {
      const Sweep sweep{local.radix, local.span * span_};
      for (std::int64_t k = first; k < sweep.span; k += span_) {
        for (int which = 0; which < sweep.twiddle_count();
             ++which, to += std::int64_t{2} * lanes_) {
          for (int lane = 0; lane < lanes_; ++lane) {
            const std::complex<Real> w = roots[twiddle_of(sweep, which, k + lane, length)];
            to[lane] = w.real();
            to[lane + lanes_] = w.imag();
          }
        }
      }
    }
  };
  parallel_for(ceil_div(span_, lanes_), threads_for(32.0 * static_cast<double>(length)), fill_tile);
}

template void TilePass::fill(float*, const UnitRoots<float>&, std::int64_t) const;
template void TilePass::fill(double*, const UnitRoots<double>&, std::int64_t) const;

}  // namespace samebits::fft
