#include "nn/kernels/loops.hpp"

namespace samebits::kernels {
namespace {

template <class Real>
void add_taps(const Taps<Real>& of) {
  for (std::int64_t i = 0; i < of.count; ++i) {
    Real total = 0;
    for (std::int64_t first = 0; first < of.taps; first += SB_CHAIN) {
      Real chain = 0;
      for (std::int64_t tap = first; tap < std::min(first + SB_CHAIN, of.taps); ++tap)
        chain = std::fma(of.weights[tap], of.x[of.offsets[tap] + i], chain);
      total += chain;
    }
    of.out[i] = total;
  }
}

}  // namespace

template <>
Loops<float> loops_for<Isa::portable, float>() {
  return Loops<float>::built<AsWritten>(add_taps<float>);
}

template <>
Loops<double> loops_for<Isa::portable, double>() {
  return Loops<double>::built<AsWritten>(add_taps<double>);
}

}  // namespace samebits::kernels
