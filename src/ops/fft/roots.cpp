// An angle of the first octant is the sum of a coarse and a fine one, which come from two short
// tables in 256 bits. The sum formulas cancel nothing there, so double-doubles leave a relative
// error near 2^-102. A part that this leaves undecided is done again in 256 bits.

#include "ops/fft/roots.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "core/thread_pool.hpp"
#include "ops/maths/functions/sin.h"

namespace samebits::fft {
namespace {

struct WideAngle {
  SbWide cosine, sine;
};

WideAngle wide_angle(SbWide radians) {
  const SbWide rest = sb_wide_add(sb_wide_scaled(sb_wide_pi, -1), sb_wide_flipped(radians, 1));
  return {sb_wide_sine(rest), sb_wide_sine(radians)};
}

WideAngle operator+(const WideAngle& a, const WideAngle& b) {
  return {sb_wide_add(sb_wide_multiply(a.cosine, b.cosine),
                      sb_wide_flipped(sb_wide_multiply(a.sine, b.sine), 1)),
          sb_wide_add(sb_wide_multiply(a.sine, b.cosine), sb_wide_multiply(a.cosine, b.sine))};
}

template <class Real>
Real rounded(SbWide x) {
  if constexpr (sizeof(Real) == 8) return sb_double(sb_wide_rounded(x, sb_float64_format()));
  return sb_float(static_cast<sb_u32>(sb_wide_rounded(x, {8, 23})));
}

SbDoubleDouble as_double_double(SbWide x) {
  const auto hi = rounded<double>(x);
  return {hi, rounded<double>(sb_wide_add(x, sb_widened(sb_double_bits(-hi))))};
}

/// Ziv's rounding test: rounds a number that is not negative, unless its error could change the
/// result.
template <class Real>
std::optional<Real> surely_rounded(SbDoubleDouble x) {
  const double margin = x.hi * (sizeof(Real) == 8 ? 0x1p-96 : 0x1p-51);
  const auto below = static_cast<Real>(x.hi + (x.lo - margin));
  const auto above = static_cast<Real>(x.hi + (x.lo + margin));
  return below == above ? std::optional(below) : std::nullopt;
}

struct Angle {
  WideAngle wide;
  SbDoubleDouble cosine, sine;
};

std::vector<Angle> multiples(const WideAngle& unit, std::int64_t count) {
  std::vector<Angle> angles;
  angles.reserve(count);
  WideAngle angle = {sb_wide_integer(1), sb_wide_integer(0)};
  for (std::int64_t i = 0; i < count; ++i, angle = angle + unit)
    angles.push_back({angle, as_double_double(angle.cosine), as_double_double(angle.sine)});
  return angles;
}

template <class Real>
std::complex<Real> rounded_sum(const Angle& a, const Angle& b, bool multiword) {
  const auto cosine = surely_rounded<Real>(sb_dd_add(
      sb_dd_multiply(a.cosine, b.cosine), sb_dd_scaled(sb_dd_multiply(a.sine, b.sine), -1)));
  const auto sine = surely_rounded<Real>(
      sb_dd_add(sb_dd_multiply(a.sine, b.cosine), sb_dd_multiply(a.cosine, b.sine)));
  if (cosine && sine && !multiword) return {*cosine, *sine};
  const WideAngle sum = a.wide + b.wide;
  return {rounded<Real>(sum.cosine), rounded<Real>(sum.sine)};
}

}  // namespace

template <class Real>
UnitRoots<Real>::UnitRoots(std::int64_t n, bool multiword)
    : steps_(n / std::gcd(n, 8)),
      spread_(8 / std::gcd(n, 8)),
      octant_(allocate_host<std::complex<Real>>(steps_ + 1)) {
  const auto width = static_cast<std::int64_t>(std::sqrt(steps_)) + 1;
  const WideAngle unit =
      wide_angle(sb_wide_divide(sb_wide_scaled(sb_wide_pi, -2), sb_wide(steps_, 0, 0)));
  const std::vector<Angle> fine = multiples(unit, width + 1);
  const std::vector<Angle> coarse = multiples(fine.back().wide, steps_ / width + 1);
  parallel_for(std::ssize(coarse), threads_for(64.0 * static_cast<double>(steps_)),
               [&](std::int64_t i, int /*worker*/) {
                 for (std::int64_t j = 0; j < std::min(width, steps_ + 1 - i * width); ++j)
                   octant_[i * width + j] = rounded_sum<Real>(coarse[i], fine[j], multiword);
               });
}

template class UnitRoots<float>;
template class UnitRoots<double>;

}  // namespace samebits::fft
