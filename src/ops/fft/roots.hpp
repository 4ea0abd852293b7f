#pragma once

#include <complex>
#include <cstdint>

#include "core/host_memory.hpp"

namespace samebits::fft {

/// The roots of unity exp(-2 pi i k / n), each part correctly rounded, and +0 if it is zero.
template <class Real>
class UnitRoots {
 public:
  /// `multiword` skips the quick route, so that the reference checks one against the other.
  explicit UnitRoots(std::int64_t n, bool multiword = false);

  /// It needs 0 <= k < n.
  std::complex<Real> operator[](std::int64_t k) const {
    const std::int64_t octant = k * spread_ / steps_;
    const std::int64_t rest = k * spread_ - octant * steps_;
    const std::complex<Real> near = octant_[octant % 2 == 0 ? rest : steps_ - rest];
    const bool steep = (octant + 1) / 2 % 2 != 0;
    const Real cosine = steep ? near.imag() : near.real();
    const Real sine = steep ? near.real() : near.imag();
    return {octant >= 2 && octant < 6 ? 0 - cosine : cosine, octant < 4 ? 0 - sine : sine};
  }

 private:
  /// An octant is cut into `steps_`, and each root is `spread_` of them from the last.
  std::int64_t steps_;
  std::int64_t spread_;
  /// Cosines and sines.
  HostArray<std::complex<Real>> octant_;
};

}  // namespace samebits::fft
