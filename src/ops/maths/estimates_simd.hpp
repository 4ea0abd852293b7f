#pragma once

// The fastest first tries, in pairs of the argument's own type. Below, u is that type's kUnit.
// `make test-maths` vouches for the margins on every float32 argument, and the tests measure the
// float64 errors against them.

#include "ops/elementwise/operations.h"
#include "ops/maths/constants.h"
#include "ops/maths/pairs_simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE::pairs {

/// Only AVX-512 holds 32 floats in registers.
template <class V>
using ExpTables =
    std::conditional_t<sizeof(hn::TFromV<V>) == 8, SbDoubleExp,
                       std::conditional_t<kIsa == Isa::avx512, SbFloatExp, SbShortFloatExp>>;
template <class V>
using LogTables = std::conditional_t<sizeof(hn::TFromV<V>) == 8, SbDoubleLog, SbFloatLog>;

/// Refines the processor's guess y at a float's. With e = 1 - x y^2 under 2^-20, the result is
/// y (1 + e / 2) to within 2^-41 of it, and e is found to within 2^-43, whatever the guess was.
template <class V>
HWY_INLINE Estimate<V> rsqrt(V x) {
  constexpr int kNewtonSteps = kIsa == Isa::neon ? 2 : 1;
  const V one = all<V>(1);
  V y = hn::ApproximateReciprocalSqrt(x);
  for (int step = 0; step < kNewtonSteps; ++step)
    y = hn::MulAdd(hn::Mul(y, all<V>(0.5)), hn::NegMulAdd(hn::Mul(x, y), y, one), y);
  const V root = hn::Mul(x, y);
  const V e = hn::NegMulAdd(hn::MulSub(x, y, root), y, hn::NegMulAdd(root, y, one));
  return {y, y, hn::Mul(e, all<V>(0.5)), all<V>(0x1p-40), hn::Lt(hn::Abs(e), all<V>(0x1p-20))};
}

/// exp(x) is 2^k exp(r + rest), where k is a multiple of one over the number of table entries.
template <class V>
class Exponential {
  using Tables = ExpTables<V>;
  static constexpr int kIndexBits = std::countr_zero(std::size(Tables::powers));

 public:
  HWY_INLINE explicit Exponential(V x) {
    const V rounder = all<V>(0.75 / kUnit<V> / (1 << kIndexBits));
    const V shifted = hn::MulAdd(x, all<V>(1 / Tables::ln2[0]), rounder);
    k_ = hn::Sub(shifted, rounder);
    index_ = words_of(shifted);
    // Exact: it is x itself, or as much smaller than x as its last place is.
    r_ = hn::NegMulAdd(k_, all<V>(Tables::ln2[0]), x);
    // This also makes up for the rounding of the table's power.
    rest_ = hn::NegMulAdd(k_, all<V>(Tables::ln2[1]), look_up(Tables::corrections, index_));
    t_ = hn::Add(r_, rest_);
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
  V k_ = {};
  Words<V> index_ = {};
  V r_ = {};
  V rest_ = {};
  V t_ = {};
};

/// Before it is scaled, so that no low part underflows.
template <class V>
HWY_INLINE Estimate<V> exp_fraction(V x, const Exponential<V>& e) {
  const Pair<V> y = e.times(e.power());
  return {y.high, all<V>(1), y.low, e.error(2), hn::Lt(hn::Abs(x), all<V>(by_type<V>(87, 708)))};
}

/// For doubles.
template <class V>
HWY_INLINE Estimate<V> expm1(V x) {
  const Exponential<V> e(x);
  const V power = e.scaled(e.power());
  const Pair<V> y = plus_whole(e.times(power), -1);
  return {y.high, all<V>(1), y.low, hn::MulAdd(power, e.error(), all<V>(4 * kUnit<V> * kUnit<V>)),
          hn::Lt(hn::Abs(x), all<V>(36))};
}

/// Of -|x|. An error in the exponential counts up to twice.
template <class V>
HWY_INLINE Estimate<V> tanh(V x) {
  const Exponential<V> e(hn::Mul(hn::Min(hn::Abs(x), all<V>(20)), all<V>(-2)));
  const V power = e.scaled(e.power());
  const Pair<V> growth = e.times(power);
  const Pair<V> less = plus_whole(growth, -1);
  const Pair<V> more = plus_whole(growth, 1);
  const V inverse = hn::Div(all<V>(1), hn::Add(more.high, more.low));
  const V y = hn::Mul(hn::Add(less.high, less.low), inverse);
  const V residual =
      hn::Add(hn::NegMulAdd(y, more.high, less.high), hn::NegMulAdd(y, more.low, less.low));
  return {y, inverse, residual, hn::MulAdd(power, e.error(2), all<V>(64 * kUnit<V> * kUnit<V>)),
          hn::Eq(x, x)};
}

template <class V>
HWY_INLINE Estimate<V> sigmoid(V x) {
  const Exponential<V> e(hn::Neg(x));
  const Pair<V> decay = e.times(e.scaled(e.power()));
  const Pair<V> sum = one_plus(decay.high);
  const V low = hn::Add(decay.low, sum.low);
  const V y = hn::Div(all<V>(1), hn::Add(sum.high, low));
  return {y, y, hn::NegMulAdd(y, low, hn::NegMulAdd(y, sum.high, all<V>(1))), e.error(),
          hn::Lt(hn::Abs(x), all<V>(by_type<V>(60, 600)))};
}

/// Of x.high, or of the whole pair. The cubic term is off by at most 3 u r^3, and r^3 is under
/// 2^-11 of the result.
template <bool kWhole, class V>
HWY_INLINE Estimate<V> logarithm(Pair<V> x) {
  using Tables = LogTables<V>;
  const hn::DFromV<V> d;
  // The entries are for [0.75, 1.5), and one of them is centred on 1.
  const auto offset = hn::Sub(words_of(x.high), words_of(all<V>(0.75 - 0x1p-7)));
  const auto index = hn::ShiftRight<kFractionBits<V> - 5>(offset);
  const auto exponent = hn::ShiftRight<kFractionBits<V>>(offset);
  const V inverse = hn::BitCast(d, hn::Sub(words_of(look_up(Tables::inverses, index)),
                                           hn::ShiftLeft<kFractionBits<V>>(exponent)));
  const V twos = hn::ConvertTo(d, exponent);
  // Both are exact: the inverses have few bits, and so have the high parts.
  V r = hn::MulSub(x.high, inverse, all<V>(1));
  const V high = hn::MulAdd(twos, all<V>(Tables::ln2[0]), look_up(Tables::highs, index));
  V low = hn::MulAdd(twos, all<V>(Tables::ln2[1]), look_up(Tables::lows, index));
  if constexpr (kWhole) {
    const Pair<V> whole = ordered_sum(r, hn::Mul(x.low, inverse));
    r = whole.high;
    low = hn::Add(low, hn::NegMulAdd(whole.low, r, whole.low));
  }
  const Pair<V> square = plus_product(r, hn::Mul(r, all<V>(-0.5)), r);
  const Pair<V> sum = ordered_sum(high, square.high);
  low = hn::MulAdd(hn::Mul(hn::Mul(r, r), r), polynomial(Tables::tail, r),
                   hn::Add(low, hn::Add(square.low, sum.low)));
  constexpr double kReach = by_type<V>(0x1p88, 0x1p900);
  return {sum.high, all<V>(1), low, hn::Mul(sum.high, all<V>(by_type<V>(0x1p-34, 0x1p-61))),
          hn::And(hn::Gt(x.high, all<V>(1 / kReach)), hn::Lt(x.high, all<V>(kReach)))};
}

/// For `exp` it lacks a power of two, and for `tanh` the sign.
template <int kFunction, class V>
HWY_INLINE Estimate<V> estimate(V x) {
  if constexpr (kFunction == SB_EXP) return exp_fraction(x, Exponential<V>(x));
  if constexpr (kFunction == SB_EXPM1) return expm1(x);
  if constexpr (kFunction == SB_LOG) return logarithm<false, V>({x, x});
  if constexpr (kFunction == SB_LOG1P) return logarithm<true>(one_plus(x));
  if constexpr (kFunction == SB_TANH) return tanh(x);
  if constexpr (kFunction == SB_SIGMOID) return sigmoid(x);
  if constexpr (kFunction == SB_RSQRT) return rsqrt(x);
}

template <int kFunction, class V>
HWY_INLINE Attempt<V> attempt(V x) {
  const Attempt<V> y = rounded(estimate<kFunction>(x));
  if constexpr (kFunction == SB_EXP) {
    // Masked arguments are common enough to be settled here.
    const Mask<V> vanishes = hn::Lt(x, all<V>(by_type<V>(-104, -746)));
    return {hn::IfThenZeroElse(vanishes, Exponential<V>(x).scaled(y.value)),
            hn::Or(vanishes, y.sure)};
  }
  if constexpr (kFunction == SB_LOG1P)
    return {hn::CopySign(y.value, x), hn::And(y.sure, hn::Eq(x, x))};
  if constexpr (kFunction == SB_TANH) {
    const Mask<V> linear = hn::Lt(hn::Abs(x), all<V>(by_type<V>(0x1p-13, 0x1p-28)));
    return {hn::IfThenElse(linear, x, hn::CopySign(y.value, x)), hn::Or(linear, y.sure)};
  }
  return y;
}

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
