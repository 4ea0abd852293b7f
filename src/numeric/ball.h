#pragma once

// The fast path of the sums. A ball says that an exact value lies within 2 * error of the
// double-double hi + lo.
//
// Why accepting a ball is sound:
//  1. Every step keeps that statement true. A two-sum splits a + b exactly into a rounded sum and a
//     rest, so the only thing an addition loses is the last rest, and its size is added to `error`.
//     Steps that round otherwise add a proven bound. The factor 2 covers the roundings made in
//     computing `error` itself, which are relative and fewer than 2^50.
//  2. Rounding is monotonic: if a number below the ball and a number above it round to the same
//     result, then so does the exact value. sb_settle accepts only then, which is Ziv's
//     rounding test.
//  3. An error of 0 means that nothing was lost, and then hi + lo is rounded directly. So exact
//     ties, which are common in short sums, settle too.
//  4. Overflow, an infinity or a NaN leaves a field that is not finite, and such a ball is refused.
//     Underflow can hide a loss only in a product or a quotient, and those add SB_TINY for it.
// A refused ball costs only time: the exact accumulator then gives the answer.

#include "numeric/float_format.h"

#if SB_FLOAT64
#define SB_TINY 0x1p-1000

typedef struct {
  double hi, lo, error;
} SbBall;

SB_FUNCTION double sb_abs(double x) { return sb_double(sb_double_bits(x) << 1 >> 1); }

SB_FUNCTION int sb_is_finite(double x) { return (sb_double_bits(x) >> 52 & 0x7ff) != 0x7ff; }

/// The empty sum is -0, as a floating-point sum stays -0 just while all its terms are.
SB_FUNCTION SbBall sb_empty_ball(void) {
  const SbBall ball = {sb_double((sb_u64)1 << 63), 0, 0};
  return ball;
}

/// Adds `x` to `*sum`, and returns exactly what the rounding lost.
SB_FUNCTION double sb_two_sum(double* sum, double x) {
  const double before = *sum;
  *sum = before + x;
  const double absorbed = *sum - before;
  return (before - (*sum - absorbed)) + (x - absorbed);
}

SB_FUNCTION void sb_ball_add_low(SbBall* ball, double x) {
  ball->error += sb_abs(sb_two_sum(&ball->lo, x));
}

SB_FUNCTION void sb_ball_add(SbBall* ball, double x) {
  sb_ball_add_low(ball, sb_two_sum(&ball->hi, x));
}

SB_FUNCTION void sb_ball_merge(SbBall* ball, SbBall other) {
  sb_ball_add(ball, other.hi);
  sb_ball_add_low(ball, other.lo);
  ball->error += other.error;
}

SB_FUNCTION void sb_ball_add_product(SbBall* ball, double a, double b) {
  const double product = a * b;
  sb_ball_add(ball, product);
  sb_ball_add_low(ball, sb_fma_double(a, b, -product));
  if (sb_abs(product) < 0x1p-900 && a != 0 && b != 0) ball->error += SB_TINY;
}

/// How far a plain double sum of `count` float32 terms, in any order, can be from the exact one,
/// given their largest and their least non-zero magnitude. Terms are whole multiples of the least
/// one's ulp, which is over 2^-24 of it; while no partial sum can pass 2^53 ulps, none is rounded.
SB_FUNCTION double sb_plain_sum_error(double count, double largest, double least) {
  const double reach = count * largest;
  return reach <= 0x1p29 * least ? 0 : reach * count * 0x1p-53;
}

/// The same ball, with hi the nearest double to hi + lo.
SB_FUNCTION SbBall sb_normalized(SbBall ball) {
  if (ball.lo != 0) ball.lo = sb_two_sum(&ball.hi, ball.lo);
  return ball;
}

SB_FUNCTION SbBall sb_ball_negate(SbBall ball) {
  const SbBall negated = {-ball.hi, -ball.lo, ball.error};
  return negated;
}

/// Both balls must be normalized. The roundings and the dropped lo * lo come to less than 2^-102 of
/// the product.
SB_FUNCTION SbBall sb_ball_multiply(SbBall a, SbBall b) {
  SbBall product;
  product.hi = a.hi * b.hi;
  product.lo = sb_fma_double(a.hi, b.hi, -product.hi) + (a.hi * b.lo + a.lo * b.hi);
  product.error = sb_abs(product.hi) * 0x1p-100 + a.error * (sb_abs(b.hi) + 2 * b.error) +
                  b.error * sb_abs(a.hi) + SB_TINY;
  return product;
}

/// The divisor must be from 2^-64 to 2^53. The remainders are exact, so an exact quotient has no
/// error.
SB_FUNCTION SbBall sb_ball_divide(SbBall ball, double divisor) {
  SbBall quotient;
  quotient.hi = ball.hi / divisor;
  double rest = sb_fma_double(-quotient.hi, divisor, ball.hi);
  const double lost = sb_two_sum(&rest, ball.lo);
  quotient.lo = rest / divisor;
  const double error =
      ball.error + sb_abs(lost) + sb_abs(sb_fma_double(-quotient.lo, divisor, rest));
  const int underflows =
      (ball.hi != 0 && sb_abs(ball.hi) < 0x1p-800) || (rest != 0 && sb_abs(rest) < 0x1p-800);
  quotient.error = error / divisor + (error != 0 || underflows ? SB_TINY : 0);
  return quotient;
}

/// Of a normalized ball: one Newton step from the rounded root, which leaves less than 2^-102 of
/// it.
SB_FUNCTION SbBall sb_ball_sqrt(SbBall ball) {
  if (ball.hi == 0 && ball.error == 0) return ball;
  const int usable = ball.hi > 0x1p-800 && ball.error < ball.hi * 0x1p-20;
  SbBall root;
  root.hi = sb_sqrt_double(ball.hi);
  const double slope = 0.5 / root.hi;
  root.lo = (sb_fma_double(-root.hi, root.hi, ball.hi) + ball.lo) * slope;
  root.error =
      usable ? 2 * ball.error * slope + root.hi * 0x1p-100 : sb_double((sb_u64)0x7ff << 52);
  return root;
}

/// A finite double, rounded to a narrower format.
SB_FUNCTION sb_u64 sb_narrow(sb_u64 bits, SbFormat format) {
  const SbFormat wide = {11, 52};
  const sb_u64 magnitude = sb_round(sb_significand(bits, wide),
                                    sb_position(bits, wide) + sb_least_exponent(wide), format);
  return bits >> 63 != 0 ? magnitude | sb_sign_bit(format) : magnitude;
}

/// If all of the ball rounds to one result, writes its bits and returns 1. Each margin is twice
/// what the ball needs, or more, which outweighs the rounding of the ends themselves.
SB_FUNCTION int sb_settle(SbBall ball, SbFormat format, sb_u64* bits) {
  ball = sb_normalized(ball);
  if (!sb_is_finite(sb_abs(ball.hi) + sb_abs(ball.lo) + 8 * ball.error)) return 0;
  *bits = sb_double_bits(ball.hi);
  if (format.fraction_bits == 52) {
    const double margin = 4 * ball.error + sb_abs(ball.lo) * 0x1p-51;
    return ball.error == 0 || (ball.hi + (ball.lo - margin) == ball.hi + (ball.lo + margin));
  }
  if (ball.error == 0) {
    // Of the two doubles around hi + lo, the odd one rounds to any narrower format as it does.
    if (ball.lo != 0) *bits = (*bits - ((ball.lo < 0) != (ball.hi < 0) ? 1 : 0)) | 1;
    *bits = sb_narrow(*bits, format);
    return 1;
  }
  const double margin = 4 * (ball.error + sb_abs(ball.lo)) + sb_abs(ball.hi) * 0x1p-51;
  *bits = sb_narrow(sb_double_bits(ball.hi - margin), format);
  return *bits == sb_narrow(sb_double_bits(ball.hi + margin), format);
}
#endif
