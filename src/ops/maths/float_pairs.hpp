#pragma once

// The fastest first tries for float32: a float and a small correction to it, in twice the lanes
// that doubles have. `make test-maths` vouches for the margins, on every argument.

#include "cpu/simd.hpp"
#include "ops/elementwise/operations.h"
#include "ops/maths/constants.h"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE::pairs {

using D = hn::ScalableTag<float>;
using Floats = hn::Vec<D>;
using Words = hn::Vec<hn::RebindToSigned<D>>;

struct Attempt {
  Floats value;
  hn::Mask<D> sure;
};

HWY_INLINE Floats all(float x) { return hn::Set(D(), x); }
HWY_INLINE Words all_words(std::int32_t x) { return hn::Set(hn::RebindToSigned<D>(), x); }
HWY_INLINE Words words_of(Floats x) { return hn::BitCast(hn::RebindToSigned<D>(), x); }

/// y (1 + e), where e is known to within `margin`.
HWY_INLINE Attempt corrected(Floats y, Floats e, float margin, hn::Mask<D> usable) {
  const Floats above = hn::MulAdd(y, hn::Add(e, all(margin)), y);
  return {above, hn::And(usable, hn::Eq(above, hn::MulAdd(y, hn::Sub(e, all(margin)), y)))};
}

/// Refines the processor's guess y. With e = 1 - x y^2 under 2^-20, the result is y (1 + e / 2) to
/// within 2^-41 of it, and e is found to within 2^-43, whatever the guess was.
HWY_INLINE Attempt rsqrt(Floats x) {
  constexpr int kNewtonSteps = kIsa == Isa::neon ? 2 : 1;
  Floats y = hn::ApproximateReciprocalSqrt(x);
  for (int step = 0; step < kNewtonSteps; ++step)
    y = hn::MulAdd(hn::Mul(y, all(0.5F)), hn::NegMulAdd(hn::Mul(x, y), y, all(1)), y);
  const Floats root = hn::Mul(x, y);
  const Floats e = hn::NegMulAdd(hn::MulSub(x, y, root), y, hn::NegMulAdd(root, y, all(1)));
  return corrected(y, hn::Mul(e, all(0.5F)), 0x1p-40F, hn::Lt(hn::Abs(e), all(0x1p-20F)));
}

// The rest need a table of 32 entries in registers.
#if HWY_TARGET == HWY_AVX3
struct Pair {
  Floats high, low;
};

/// By the low five bits of the index.
HWY_INLINE Floats look_up(const float* table, Words index) {
  return {_mm512_permutex2var_ps(load(D(), table).raw, index.raw, load(D(), table, 16).raw)};
}

template <std::size_t kCount>
HWY_INLINE Floats polynomial(const float (&coefficients)[kCount], Floats t) {
  Floats value = all(coefficients[kCount - 1]);
  for (std::size_t i = kCount - 1; i-- > 0;) value = hn::MulAdd(value, t, all(coefficients[i]));
  return value;
}

/// Exact where `larger` is no smaller than `other`, or is a multiple of its last place.
HWY_INLINE Pair ordered_sum(Floats larger, Floats other) {
  const Floats sum = hn::Add(larger, other);
  return {sum, hn::Add(hn::Sub(larger, sum), other)};
}

/// For x above -1.
HWY_INLINE Pair one_plus(Floats x) { return ordered_sum(hn::Max(x, all(1)), hn::Min(x, all(1))); }

/// x + a * b, for a product well under x.
HWY_INLINE Pair plus_product(Floats x, Floats a, Floats b) {
  const Floats sum = hn::MulAdd(a, b, x);
  return {sum, hn::MulAdd(a, b, hn::Sub(x, sum))};
}

/// `margin` is absolute.
HWY_INLINE Attempt rounded(Pair y, Floats margin, hn::Mask<D> usable) {
  const Floats one = hn::Add(y.high, hn::Add(y.low, margin));
  return {one, hn::And(usable, hn::Eq(one, hn::Add(y.high, hn::Sub(y.low, margin))))};
}

/// x is near k ln(2), for a multiple k of 1/32. `index` ends with its fraction.
struct Steps {
  Floats k;
  Words index;
};

HWY_INLINE Steps steps_of(Floats x) {
  const Floats shifted = hn::MulAdd(x, all(1 / sb_float_exp_step[0]), all(0x1.8p18F));
  return {hn::Sub(shifted, all(0x1.8p18F)), words_of(shifted)};
}

/// `power` times exp(x) / 2^k, with the rounding of the table's entry made up for.
HWY_INLINE Pair grown(Floats power, Floats x, Steps steps) {
  // Exact: a multiple of 2^-30 under 2^-6, or x itself.
  const Floats r = hn::NegMulAdd(steps.k, all(sb_float_exp_step[0]), x);
  const Floats rest = hn::NegMulAdd(steps.k, all(sb_float_exp_step[1]),
                                    look_up(sb_float_exp_corrections, steps.index));
  const Floats t = hn::Add(r, rest);
  const Floats tail = hn::MulAdd(hn::Mul(t, t), polynomial(sb_float_exp_tail, t), rest);
  const Pair linear = plus_product(power, power, r);
  return {linear.high, hn::MulAdd(power, tail, linear.low)};
}

HWY_INLINE Attempt exp(Floats x) {
  const Steps steps = steps_of(x);
  const Pair fraction = grown(look_up(sb_float_exp_powers, steps.index), x, steps);
  const Attempt y = rounded(fraction, all(0x1p-35F), hn::Gt(x, all(-87)));
  const hn::Mask<D> vanishes = hn::Lt(x, all(-104));
  return {{_mm512_maskz_scalef_ps(hn::Not(vanishes).raw, y.value.raw, steps.k.raw)},
          hn::Or(vanishes, hn::And(y.sure, hn::Lt(x, all(89))))};
}

HWY_INLINE Attempt sigmoid(Floats x) {
  const Steps steps = steps_of(hn::Neg(x));
  const Floats power{_mm512_scalef_ps(look_up(sb_float_exp_powers, steps.index).raw, steps.k.raw)};
  const Pair decay = grown(power, hn::Neg(x), steps);
  const Pair sum = one_plus(decay.high);
  const Floats low = hn::Add(decay.low, sum.low);
  const Floats y = hn::Div(all(1), hn::Add(sum.high, low));
  const Floats e = hn::NegMulAdd(y, low, hn::NegMulAdd(y, sum.high, all(1)));
  return corrected(y, e, 0x1p-35F, hn::Lt(hn::Abs(x), all(60)));
}

/// Of x.high, or of the whole pair.
template <bool kWhole>
HWY_INLINE Attempt logarithm(Pair x) {
  // The entries are for [0.75, 1.5), and one of them is centred on 1.
  const Words offset = hn::Sub(words_of(x.high), all_words(0x3f3e0000));
  const Words index = hn::ShiftRight<18>(offset);
  const Words exponent = hn::ShiftRight<23>(offset);
  const Floats inverse = hn::BitCast(
      D(), hn::Sub(words_of(look_up(sb_float_log_inverses, index)), hn::ShiftLeft<23>(exponent)));
  const Floats twos = hn::ConvertTo(D(), exponent);
  // Both are exact: the inverses have few bits, and the high parts are multiples of 2^-18.
  Floats r = hn::MulSub(x.high, inverse, all(1));
  const Floats high = hn::MulAdd(twos, all(sb_float_ln2[0]), look_up(sb_float_log_highs, index));
  Floats low = hn::MulAdd(twos, all(sb_float_ln2[1]), look_up(sb_float_log_lows, index));
  if constexpr (kWhole) {
    const Pair whole = ordered_sum(r, hn::Mul(x.low, inverse));
    r = whole.high;
    low = hn::Add(low, hn::NegMulAdd(whole.low, r, whole.low));
  }
  const Pair square = plus_product(r, hn::Mul(r, all(-0.5F)), r);
  const Pair sum = ordered_sum(high, square.high);
  low = hn::MulAdd(hn::Mul(hn::Mul(r, r), r), polynomial(sb_float_log_tail, r),
                   hn::Add(low, hn::Add(square.low, sum.low)));
  return rounded({sum.high, low}, hn::Mul(sum.high, all(0x1p-34F)),
                 hn::And(hn::Gt(x.high, all(0x1p-88F)), hn::Lt(x.high, all(0x1p88F))));
}

HWY_INLINE Attempt log(Floats x) { return logarithm<false>({x, x}); }

HWY_INLINE Attempt log1p(Floats x) {
  const Attempt y = logarithm<true>(one_plus(x));
  return {hn::CopySign(y.value, x), hn::And(y.sure, hn::Eq(x, x))};
}
#endif

}  // namespace samebits::HWY_NAMESPACE::pairs
HWY_AFTER_NAMESPACE();
