#pragma once

// The error function.

#include "ops/maths/routes.h"

SB_FUNCTION SbEdge sb_erf_edge(sb_u64 x) {
  const SbEdges edges = {sb_float64(-6), sb_float64(-1), sb_float64(-1), sb_float64(6),
                         sb_float64(1),  SB_LEAST64,     SB_ITSELF,      0};
  return sb_edge_of(edges, x);
}

SB_FUNCTION SbWide sb_erf_multiword(sb_u64 bits) {
  const SbWide x = sb_widened(bits);
  const sb_i32 whole = x.exponent > 0 ? (sb_i32)(x.words[0] >> (64 - x.exponent)) : 0;
  const SbRatio ratio = {{0, 2, -1}, {2, 1, 0}};  // (2n - 1) / (n (2n + 1))
  return sb_wide_multiply(sb_odd_series(ratio, x, 32 * (2 + whole)), sb_wide_erf_slope);
}

#if SB_FLOAT64
SB_FUNCTION SbQuick sb_erf_quick(float x) {
  const double y = sb_clamped(x, -4, 4);
  return sb_quick_always(y * SB_POLYNOMIAL(sb_quick_erf, y * y) /
                         SB_POLYNOMIAL(sb_quick_erf_divisor, y * y));
}

SB_FUNCTION SbScaled sb_erf_double_double(double x) {
  const SbScaled lifted = sb_lifted(x);
  const SbDoubleDouble t = sb_exact_product(x, x);
  const SbDoubleDouble ratio =
      sb_dd_divide(SB_DD_POLYNOMIAL(sb_dd_erf, 16, t), SB_DD_POLYNOMIAL(sb_dd_erf_divisor, 16, t));
  return sb_times_power(sb_dd_multiply(lifted.value, ratio), lifted.exponent);
}
#endif

#ifdef SAMEBITS_ISA
HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE::pairs {

template <>
struct Route<SB_ERF> {
  template <class T>
  static constexpr bool kSuits = true;

  /// Of |x|, about the nearest point c of a table. Near the table's end the result rounds to 1.
  template <class V>
  static HWY_INLINE Estimate<V> estimate(V x) {
    constexpr bool kPermutes = sizeof(hn::TFromV<V>) == 4 && kIsa == Isa::avx512;
    const V magnitude = hn::Abs(x);
    // The low parts of a tiny result underflow.
    const auto usable =
        hn::Or(hn::Gt(magnitude, all<V>(by_type<V>(0x1p-80, 0x1p-900))), hn::Eq(x, all<V>(0)));
    if constexpr (kPermutes) {
      return from_columns(magnitude, usable);
    } else {
      return from_rows(magnitude, usable);
    }
  }

  /// As erf(c) + slope d + bend, from tables that fit in registers. `bend` meets 5 roundings, and
  /// its fit costs less than 3 more.
  template <class V>
  static HWY_INLINE Estimate<V> from_columns(V magnitude, Mask<V> usable) {
    using Tables = SbShortFloatErf;
    const V rounder = all<V>(0.75 / kUnit<V> / 8);
    const V a = hn::Min(magnitude, all<V>(3.93));
    const V shifted = hn::Add(a, rounder);
    const auto entry = [&](const float(&table)[32])
                           HWY_ATTR { return look_up(table, words_of(shifted)); };
    const V d = hn::Sub(a, hn::Sub(shifted, rounder));
    V tail = hn::MulAdd(entry(Tables::tail_4), d, entry(Tables::tail_3));
    tail = hn::MulAdd(hn::MulAdd(tail, d, entry(Tables::tail_2)), d, entry(Tables::tail_1));
    const V bend = hn::Mul(hn::Mul(d, d), hn::MulAdd(tail, d, entry(Tables::tail_0)));
    const Pair<V> linear = plus_product(entry(Tables::highs), entry(Tables::slopes), d);
    const V rest = hn::MulAdd(d, entry(Tables::slope_lows), entry(Tables::lows));
    const V least = hn::Mul(linear.high, all<V>(0x1p-35));
    return {linear.high, all<V>(1), hn::Add(hn::Add(linear.low, rest), bend),
            hn::MulAdd(hn::Abs(bend), all<V>(8 * kUnit<V>), least), usable};
  }

  /// By Taylor's series: erf(c) + slope d (1 + q).
  template <class V>
  static HWY_INLINE Estimate<V> from_rows(V magnitude, Mask<V> usable) {
    using Tables = ByType<V, SbFloatErf, SbDoubleErf>;
    constexpr double kStep = by_type<V>(1.0 / 128, 1.0 / 64);
    const V rounder = all<V>(0.75 / kUnit<V> * kStep);
    constexpr int kRows = std::size(Tables::rows) / 4;
    const V last = all<V>((kRows - 1) * kStep);
    // Unlike a minimum, this keeps NaN inside the table on every processor.
    const V a = hn::IfThenElse(hn::Lt(magnitude, last), magnitude, last);
    const V shifted = hn::Add(a, rounder);
    const auto [high, low, slope, slope_low] = look_up_rows(Tables::rows, shifted);
    const V c = hn::Sub(shifted, rounder);
    const V d = hn::Sub(a, c);
    const Pair<V> linear = plus_product(high, slope, d);
    const V rest = hn::MulAdd(d, hn::MulAdd(slope, series(c, d), slope_low), low);
    return {linear.high, all<V>(1), hn::Add(linear.low, rest),
            hn::Mul(linear.high, all<V>(by_type<V>(0x1p-34, 0x1p-62))), usable};
  }

  /// q. For a float, the terms that it lacks cost 2^-35.3 of the result, and its roundings less
  /// than that. For a double, they cost 2^-63.6, and slope d q is under 2^-13.2 of the result and
  /// meets 8 roundings. Term n is h(n) / (n + 1)!, where h(n + 1) = a h(n) + n b h(n - 1) as for
  /// Hermite's polynomials, so Clenshaw's recurrence sums them.
  template <class V>
  static HWY_INLINE V series(V c, V d) {
    if constexpr (sizeof(hn::TFromV<V>) == 4) {
      const V t = hn::MulSub(hn::Mul(c, c), all<V>(2.0 / 3), all<V>(1.0 / 3));
      const V cubic = hn::Mul(c, hn::NegMulAdd(t, all<V>(0.5), all<V>(1.0 / 3)));
      return hn::Mul(d, hn::MulSub(d, hn::MulAdd(d, cubic, t), c));
    } else {
      const V twice = hn::Mul(d, all<V>(-2));
      const V a = hn::Mul(twice, c);
      const V b = hn::Mul(twice, d);
      double factorial = 5040;
      V later = all<V>(1 / (8 * factorial));
      V sum = hn::MulAdd(a, later, all<V>(1 / factorial));
      SB_UNROLLED
      for (int n = 5; n >= 1; --n) {
        factorial /= n + 2;
        const V earlier = hn::MulAdd(hn::Mul(b, all<V>(n + 1)), later, all<V>(1 / factorial));
        later = sum;
        sum = hn::MulAdd(a, sum, earlier);
      }
      return hn::MulAdd(a, sum, hn::Mul(b, later));
    }
  }

  template <class V>
  static HWY_INLINE Attempt<V> finish(V x, Attempt<V> y) {
    return {hn::CopySignToAbs(y.value, x), y.sure};
  }
};

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
#endif
