#include "cpu/simd.hpp"
#include "nn/kernels/loops.hpp"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {
namespace {

template <class Real>
void add_taps(const kernels::Taps<Real>& given) {
  using D = hn::ScalableTag<Real>;
  // So many chains hide the wait of each for its last step.
  constexpr int kVectors = 8;
  static_assert(kVectors * kLanes<D> <= kernels::kTapSlack);
  const D d;
  const kernels::Taps<Real> of = given;
  for (std::int64_t place = 0; place < of.count; place += kVectors * kLanes<D>) {
    for (std::int64_t first = 0; first < of.taps; first += SB_CHAIN) {
      hn::Vec<D> chains[kVectors];
      SB_UNROLLED
      for (auto& chain : chains) chain = hn::Zero(d);
      for (std::int64_t tap = first; tap < std::min(first + SB_CHAIN, of.taps); ++tap) {
        const auto weight = hn::Set(d, of.weights[tap]);
        const Real* x = of.x + of.offsets[tap] + place;
        SB_UNROLLED
        for (int i = 0; i < kVectors; ++i)
          chains[i] = hn::MulAdd(weight, load(d, x, i * kLanes<D>), chains[i]);
      }
      SB_UNROLLED
      for (int i = 0; i < kVectors; ++i) {
        Real* total = of.out + place + i * kLanes<D>;
        hn::StoreU(hn::Add(first == 0 ? hn::Zero(d) : load(d, total), chains[i]), d, total);
      }
    }
  }
}

}  // namespace
}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

namespace samebits::kernels {

template <>
Loops<float> loops_for<simd::kIsa, float>() {
  return Loops<float>::built<simd::Vectorised>(simd::add_taps<float>);
}

template <>
Loops<double> loops_for<simd::kIsa, double>() {
  return Loops<double>::built<simd::Vectorised>(simd::add_taps<double>);
}

}  // namespace samebits::kernels
