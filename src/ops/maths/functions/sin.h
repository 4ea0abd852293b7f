#pragma once

// The sine, and the range reductions that the cosine shares.

#include "ops/maths/routes.h"

SB_FUNCTION SbEdge sb_sin_edge(sb_u64 x) {
  const SbEdges edges = {SB_MINUS_INFINITY64, SB_NAN64,  SB_NAN64, SB_INFINITY64, SB_NAN64,
                         SB_TINY64,           SB_ITSELF, 0};
  return sb_edge_of(edges, x);
}

/// The angle in [-pi/2, pi/2] whose sine is the sine or cosine of x. The bits of 1 / pi ahead of
/// the window add whole turns, and those behind it less than 2^-202 of a half turn.
SB_OUTLINED SbWide sb_reduced_angle(int cosine, sb_u64 x) {
  if (!cosine && sb_widened(x).exponent <= 0) return sb_widened(x);
  const sb_u64 significand = sb_significand(x, sb_float64_format());
  const sb_i32 first = sb_exponent(x, sb_float64_format()) + 127;
  SbWide half_turns = {{0, 0, 0, 0}, 1, 0};
  sb_u64 carry = 0;
  SB_UNROLLED
  for (sb_i32 i = SB_WORDS - 1; i >= 0; --i) {
    const sb_u64 window = sb_inverse_pi_words[(first >> 6) + i] << (first & 63) |
                          sb_inverse_pi_words[(first >> 6) + i + 1] >> 1 >> (63 - (first & 63));
    carry = sb_add_word(&half_turns.words[i], significand * window, carry) +
            sb_multiply_high(significand, window);
  }
  // The top bit is worth a half turn. Taking the nearest whole number of them leaves a signed rest.
  const sb_u64 quarter = (sb_u64)1 << 62;
  const sb_u64 top = half_turns.words[0] + (cosine ? 2 * quarter : quarter);
  half_turns.words[0] = (top & ~SB_SIGN64) - quarter;
  if (half_turns.words[0] >> 63 != 0) half_turns = sb_wide_complement(half_turns);
  const int flip = (int)((cosine ? top : top ^ x) >> 63);
  return sb_wide_flipped(sb_wide_multiply(sb_wide_normalized(half_turns), sb_wide_pi), flip);
}

/// Of an angle in [-pi/2, pi/2].
SB_FUNCTION SbWide sb_wide_sine(SbWide angle) {
  const SbRatio ratio = {{0, 0, 1}, {4, 2, 0}};  // 1 / (2n (2n + 1))
  return sb_odd_series(ratio, angle, 31);
}

SB_FUNCTION SbWide sb_sin_multiword(sb_u64 x) { return sb_wide_sine(sb_reduced_angle(0, x)); }

#if SB_FLOAT64
/// sin(x) or cos(x) is sign * sin(x - count * pi), with the difference within about pi / 2.
typedef struct {
  double count, sign;
} SbHalfTurns;

SB_FUNCTION SbHalfTurns sb_half_turns(int cosine, double x) {
  const double rounded = cosine ? sb_fma_double(x, SB_INVERSE_PI, 0.5) + 0x1.8p52
                                : sb_fma_double(x, SB_INVERSE_PI, 0x1.8p52);
  const SbHalfTurns turns = {cosine ? rounded - 0x1.8p52 - 0.5 : rounded - 0x1.8p52,
                             sb_double(sb_double_bits(rounded) << 63 | sb_double_bits(1))};
  return turns;
}

SB_FUNCTION SbQuick sb_quick_sine(int cosine, float x) {
  const SbHalfTurns turns = sb_half_turns(cosine, x);
  const double r = sb_fma_double(-turns.count, SB_PI_2, sb_fma_double(-turns.count, SB_PI_1, x));
  // Larger angles need more bits of pi.
  return sb_quick_where((sb_float_bits(x) & 0x7fffffff) < sb_float_bits(0x1p36F),
                        r * turns.sign * SB_POLYNOMIAL(sb_quick_sin, r * r));
}

SB_FUNCTION SbDoubleDouble sb_dd_sine(SbDoubleDouble r) {
  return sb_dd_multiply(r, SB_DD_POLYNOMIAL(sb_dd_sin, 7, sb_dd_multiply(r, r)));
}

/// Three doubles of pi leave the angle off by 2^-157 for each half turn taken from it.
SB_FUNCTION SbScaled sb_moderate_sine(int cosine, double x) {
  const SbHalfTurns turns = sb_half_turns(cosine, x);
  const SbDoubleDouble first = sb_exact_product(-turns.count, SB_PI_1);
  SbDoubleDouble r = sb_dd_plus(sb_exact_sum(x, first.hi), first.lo);
  r = sb_dd_add(r, sb_dd_multiply(sb_dd(-turns.count, 0), sb_dd(SB_PI_2, SB_PI_3)));
  const int moderate = sb_abs(x) < 0x1p44;
  const int usable = moderate & (sb_abs(r.hi) > sb_abs(turns.count) * 0x1p-80);
  return sb_times_power(
      sb_dd_scaled(sb_dd_sine(r), sb_pick(usable, turns.sign, sb_double(SB_NAN64))), 0);
}

SB_FUNCTION SbQuick sb_sin_quick(float x) { return sb_quick_sine(0, x); }

SB_FUNCTION SbScaled sb_sin_double_double(double x) { return sb_moderate_sine(0, x); }

SB_FUNCTION SbScaled sb_sin_large_angle(sb_u64 x) {
  return sb_times_power(sb_dd_sine(sb_narrowed(sb_reduced_angle(0, x))), 0);
}
#endif

#ifdef SAMEBITS_ISA
HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE::pairs {

/// An angle as k pi / 32 + r + rest. Its sine and cosine come from those of k pi / 32.
template <class V>
class Angle {
  using Tables = ByType<V, SbFloatSine, SbDoubleSine>;

 public:
  /// Of x plus a number of right angles.
  HWY_INLINE explicit Angle(V x, int right_angles = 0) {
    const V rounder = all<V>(0.75 / kUnit<V> + 16 * right_angles);
    const V shifted = hn::MulAdd(x, all<V>(1 / Tables::step[0]), rounder);
    const V k = hn::Sub(shifted, rounder);
    const Words<V> index = words_of(shifted);
    // Exact: it is x itself, or a multiple of u / 16 under 2^-4.
    r_ = hn::NegMulAdd(k, all<V>(Tables::step[0]), x);
    rest_ = hn::Mul(k, all<V>(-Tables::step[1]));
    sine_ = {look_up(Tables::sine_highs, index), look_up(Tables::sine_lows, index)};
    cosine_ = {look_up(Tables::cosine_highs, index), look_up(Tables::cosine_lows, index)};
    half_turn_ = hn::BitCast(hn::DFromV<V>(), hn::ShiftLeft<8 * sizeof(hn::TFromV<V>) - 6>(index));
    size_ = hn::Abs(x);
  }

  /// This and the next have the wrong sign where the sign bit of `half_turn()` is set.
  [[nodiscard]] HWY_INLINE Estimate<V> sine() const { return advanced(sine_, cosine_); }

  [[nodiscard]] HWY_INLINE Estimate<V> cosine() const {
    return advanced(cosine_, {hn::Neg(sine_.high), hn::Neg(sine_.low)});
  }

  [[nodiscard]] HWY_INLINE V half_turn() const { return half_turn_; }

 private:
  /// value cos(t) + slope sin(t), with t = r + rest. A value that is not 0 is over twice t, so the
  /// linear sum is exact, and the two terms of `bend` hardly cancel. Those meet 11 roundings, if
  /// we count t's twice, the table's, and two in a quotient. The step's two parts leave the angle
  /// off by 2 u^2 x, and the other roundings cost a few u^2 of x or of the result.
  [[nodiscard]] HWY_INLINE Estimate<V> advanced(Pair<V> value, Pair<V> slope) const {
    const V t = hn::Add(r_, rest_);
    const V square = hn::Mul(t, t);
    const V bend = hn::Mul(
        square, hn::MulAdd(value.high, polynomial(Tables::cosine_tail, square),
                           hn::Mul(hn::Mul(slope.high, t), polynomial(Tables::sine_tail, square))));
    const Pair<V> linear = plus_product(value.high, slope.high, r_);
    const V low = hn::MulAdd(slope.high, rest_, hn::MulAdd(slope.low, t, value.low));
    const V least =
        hn::Mul(hn::Add(size_, hn::Abs(value.high)), all<V>(by_type<V>(0x1p-44, 0x1p-99)));
    return {linear.high, all<V>(1), hn::Add(hn::Add(linear.low, low), bend),
            hn::MulAdd(hn::Abs(bend), all<V>(16 * kUnit<V>), least),
            hn::Lt(size_, all<V>(by_type<V>(0x1p14, 0x1p24)))};
  }

  V r_ = {};
  V rest_ = {};
  Pair<V> sine_ = {};
  Pair<V> cosine_ = {};
  V half_turn_ = {};
  V size_ = {};
};

template <>
struct Route<SB_SIN> : ForDoublesAndAvx512, LinearNearZero {
  template <class V>
  static HWY_INLINE Estimate<V> estimate(V x) {
    const Angle<V> angle(x);
    return signed_like(angle.half_turn(), angle.sine());
  }
};

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
#endif
