#pragma once

// e^x, and the range reductions that its relatives share.

#include "ops/maths/routes.h"

SB_FUNCTION SbEdge sb_exp_edge(sb_u64 x) {
  const SbEdges edges = {sb_float64(-746), 0,         0, sb_float64(710),
                         SB_INFINITY64,    SB_TINY64, 0, sb_float64(1)};
  return sb_edge_of(edges, x);
}

/// exp(x) - `less`, which is 0 or 1.
SB_OUTLINED SbWide sb_wide_exp(SbWide x, sb_i32 less) {
  const SbWide turns = sb_wide_multiply(x, sb_wide_log2e);
  const sb_i32 magnitude =
      turns.exponent < 0 ? 0 : ((sb_i32)(turns.words[0] >> (63 - turns.exponent)) + 1) >> 1;
  const sb_i32 k = x.negative ? -magnitude : magnitude;
  const SbWide r = sb_wide_add(x, sb_wide_multiply(sb_wide_integer(-k), sb_wide_ln2));
  const SbRatio ratio = {{0, 0, 1}, {0, 1, 1}};  // 1 / (n + 1)
  return sb_wide_add(sb_wide_scaled(sb_series(ratio, r, r, 42), k),
                     sb_wide_plus(sb_wide(1, k, 0), -less));
}

SB_FUNCTION SbWide sb_exp_multiword(sb_u64 x) { return sb_wide_exp(sb_widened(x), 0); }

#if SB_FLOAT64
/// scale * 2^rest.
typedef struct {
  double scale, rest;
} SbPower;

/// 2^(x * factor), with the rest within one half.
SB_FUNCTION SbPower sb_quick_power(double x, double factor) {
  const double rounded = sb_fma_double(x, factor, SB_ROUNDER);
  const SbPower power = {sb_power_of(rounded), sb_fma_double(x, factor, -(rounded - SB_ROUNDER))};
  return power;
}

/// scale * (even + odd) / (even - odd).
typedef struct {
  double scale, even, odd;
} SbPowerFraction;

/// For a function that needs a division anyway, since the two polynomials are short.
SB_FUNCTION SbPowerFraction sb_quick_fraction(SbPower power) {
  const double t = power.rest * power.rest;
  const double odd = power.rest * SB_POLYNOMIAL(sb_quick_tanh, t);
  const SbPowerFraction fraction = {power.scale, SB_POLYNOMIAL(sb_quick_tanh_divisor, t), odd};
  return fraction;
}

SB_FUNCTION SbQuick sb_exp_quick(float x) {
  // At -709 the scale is 0, so a masked argument meets no slow subnormal.
  const SbPower power = sb_quick_power(sb_clamped(x, -709, 100), SB_LOG2E_1);
  return sb_quick_always(power.scale * SB_POLYNOMIAL(sb_quick_exp, power.rest));
}

/// For an argument within half of ln 2.
SB_FUNCTION SbDoubleDouble sb_dd_small_expm1(SbDoubleDouble r) {
  return sb_dd_multiply(r, SB_DD_POLYNOMIAL(sb_dd_expm1, 7, r));
}

/// exp(x) is (1 + value) * 2^exponent.
SB_FUNCTION SbScaled sb_exp_parts(double x) {
  const double k = sb_fma_double(x, SB_LOG2E_1, SB_ROUNDER) - SB_ROUNDER;
  // The first difference is exact: it is a multiple of 2^-54 and under one half, or x itself.
  const SbDoubleDouble r = sb_exact_sum(sb_fma_double(-k, SB_LN2_1, x), -k * SB_LN2_2);
  return sb_times_power(sb_dd_small_expm1(r), k);
}

SB_FUNCTION SbScaled sb_exp_double_double(double x) {
  const SbScaled parts = sb_exp_parts(x);
  return sb_times_power(sb_dd_plus(parts.value, 1), parts.exponent);
}
#endif

#ifdef SAMEBITS_ISA
HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE::pairs {

/// Only AVX-512 holds 32 floats in registers.
template <class V>
using ExpTables =
    std::conditional_t<sizeof(hn::TFromV<V>) == 8, SbDoubleExp,
                       std::conditional_t<kIsa == Isa::avx512, SbFloatExp, SbShortFloatExp>>;

/// exp(x) is 2^k exp(r + rest), where k is a multiple of one over the number of table entries.
template <class V>
class Exponential {
  using Tables = ExpTables<V>;
  static constexpr int kIndexBits = std::countr_zero(std::size(Tables::powers));

 public:
  HWY_INLINE explicit Exponential(V x) {
    take_steps(hn::MulAdd(x, all<V>(1 / Tables::ln2[0]), rounder()));
    // Exact: it is x itself, or as much smaller than x as its last place is.
    take_rest(hn::NegMulAdd(k_, all<V>(Tables::ln2[0]), x),
              hn::NegMulAdd(k_, all<V>(Tables::ln2[1]), correction()));
  }

  /// The low part must be under the last place of the high one.
  HWY_INLINE explicit Exponential(Pair<V> x) : Exponential(x.high) {
    take_rest(r_, hn::Add(rest_, x.low));
  }

  static HWY_INLINE Exponential of_two(V x) {
    Exponential e;
    e.take_steps(hn::Add(x, rounder()));
    const V fraction = hn::Sub(x, e.k_);
    const Pair<V> r = exact_product(fraction, all<V>(Tables::ln2[0]));
    e.take_rest(r.high,
                hn::Add(hn::MulAdd(fraction, all<V>(Tables::ln2[1]), e.correction()), r.low));
    return e;
  }

  /// 2 to the fraction of k.
  [[nodiscard]] HWY_INLINE V power() const { return look_up(Tables::powers, index_); }

  /// Times 2 to the whole part of k, where the result is normal.
  [[nodiscard]] HWY_INLINE V scaled(V y) const {
#if HWY_TARGET == HWY_AVX3
    if constexpr (sizeof(hn::TFromV<V>) == 4) {
      return {_mm512_scalef_ps(y.raw, k_.raw)};
    } else {
      return {_mm512_scalef_pd(y.raw, k_.raw)};
    }
#else
    const hn::RebindToUnsigned<hn::DFromV<V>> bits;
    const auto step =
        hn::ShiftLeft<kFractionBits<V>>(hn::ShiftRight<kIndexBits>(hn::BitCast(bits, index_)));
    return hn::BitCast(hn::DFromV<V>(), hn::Add(hn::BitCast(bits, y), step));
#endif
  }

  /// factor * exp(r + rest).
  [[nodiscard]] HWY_INLINE Pair<V> times(V factor) const {
    const V tail = hn::MulAdd(hn::Mul(t_, t_), polynomial(Tables::tail, t_), rest_);
    const Pair<V> linear = plus_product(factor, factor, r_);
    return {linear.high, hn::MulAdd(factor, tail, linear.low)};
  }

  /// `count` bounds on the relative error of `times`, and of four more roundings of its low part.
  /// Rounding t costs u t^2; the square, the polynomial, its fit, the tail, the low part and each
  /// of the four cost half that. What `rest` loses is far under the constant.
  [[nodiscard]] HWY_INLINE V error(double count = 1) const {
    return hn::MulAdd(hn::Mul(t_, t_), all<V>(count * 6 * kUnit<V>),
                      all<V>(count * by_type<V>(0x1p-41, 0x1p-92)));
  }

 private:
  HWY_INLINE Exponential() = default;

  static HWY_INLINE V rounder() { return all<V>(0.75 / kUnit<V> / (1 << kIndexBits)); }

  /// What makes up for the rounding of the table's power.
  [[nodiscard]] HWY_INLINE V correction() const { return look_up(Tables::corrections, index_); }

  HWY_INLINE void take_steps(V shifted) {
    k_ = hn::Sub(shifted, rounder());
    index_ = words_of(shifted);
  }

  HWY_INLINE void take_rest(V r, V rest) {
    r_ = r;
    rest_ = rest;
    t_ = hn::Add(r, rest);
  }

  V k_ = {};
  Words<V> index_ = {};
  V r_ = {};
  V rest_ = {};
  V t_ = {};
};

/// For e^x or 2^x. The route gives `prepare`, and two bounds for floats and for doubles: a
/// magnitude under kNormal has a normal result, and an argument under kVanishing has the result 0.
template <int kFunction>
struct PowerRoute {
  using Own = Route<kFunction>;

  template <class T>
  static constexpr bool kSuits = sizeof(T) == 8 || kIsa != Isa::neon;

  template <class V>
  struct Prepared {
    V x;
    Exponential<V> e;
  };

  /// It lacks its power of two, so that no low part underflows.
  template <class V>
  static HWY_INLINE Estimate<V> estimate(const Prepared<V>& p) {
    const Pair<V> y = p.e.times(p.e.power());
    return {y.high, all<V>(1), y.low, p.e.error(2),
            hn::Lt(hn::Abs(p.x), all<V>(by_type<V>(Own::kNormal[0], Own::kNormal[1])))};
  }

  template <class V>
  static HWY_INLINE Attempt<V> finish(const Prepared<V>& p, Attempt<V> y) {
    // Masked arguments are common enough to be settled here.
    const Mask<V> vanishes =
        hn::Lt(p.x, all<V>(by_type<V>(Own::kVanishing[0], Own::kVanishing[1])));
    return {hn::IfThenZeroElse(vanishes, p.e.scaled(y.value)), hn::Or(vanishes, y.sure)};
  }
};

template <>
struct Route<SB_EXP> : PowerRoute<SB_EXP> {
  static constexpr double kNormal[] = {87, 708};
  static constexpr double kVanishing[] = {-104, -746};

  template <class V>
  static HWY_INLINE Prepared<V> prepare(V x) {
    return {x, Exponential<V>(x)};
  }
};

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
#endif
