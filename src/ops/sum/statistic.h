#pragma once

// Turns terms into one result for each statistic, both exactly and by estimate.

#include "numeric/ball.h"
#include "numeric/exact.h"

enum {
  SB_SUM,
  SB_MEAN,
  SB_DOT,
  /// The imaginary part of a complex dot product: x.re * y.im - x.im * y.re.
  SB_CROSS,
  SB_NORM,
  SB_VAR,
  SB_STD
};

/// Which statistic to compute, of which terms, and in which type.
typedef struct {
  sb_i32 statistic;
  /// 2 where both parts of each complex element go into one result. They are adjacent in memory.
  sb_i32 parts;
  SbType input;
  /// An integer type takes the sum modulo its range, and bool whether it is non-zero.
  SbType output;
  /// Terms per result.
  sb_i64 count;
  /// count for a mean, count * (count - correction) for a variance; all zero if that is not
  /// positive.
  SbDivisor divisor;
  /// The bits of count - correction as a double.
  sb_u64 degrees;
} SbReduction;

/// The part of y that multiplies a part of x.
SB_FUNCTION sb_i32 sb_partner(sb_i32 statistic, sb_i32 part) {
  return statistic == SB_CROSS ? 1 - part : part;
}

// Exact totals are one array: the main sum, and for a variance then the plain sum of each part.

SB_FUNCTION SbScale sb_main_scale(const SbReduction* reduction) {
  return reduction->statistic <= SB_MEAN ? sb_linear_scale(reduction->input)
                                         : sb_quadratic_scale(reduction->input);
}

SB_FUNCTION sb_i32 sb_plain_sums(const SbReduction* reduction) {
  return reduction->statistic >= SB_VAR ? reduction->parts : 0;
}

SB_FUNCTION sb_i32 sb_plain_sum_at(const SbReduction* reduction, sb_i32 part) {
  return sb_words(sb_main_scale(reduction)) + part * sb_words(sb_linear_scale(reduction->input));
}

SB_FUNCTION sb_i32 sb_total_words(const SbReduction* reduction) {
  return sb_plain_sum_at(reduction, sb_plain_sums(reduction));
}

/// `y` counts only for a dot product.
SB_FUNCTION void sb_totals_add(SB_IN_SUM sb_i64* totals, const SbReduction* reduction, sb_u64 x,
                               sb_u64 y, sb_i32 part) {
  const SbTerm term = sb_term(x, reduction->input);
  if (reduction->statistic <= SB_MEAN) {
    sb_add_term(totals, sb_main_scale(reduction), term);
    return;
  }
  const SbTerm factor = reduction->statistic <= SB_CROSS ? sb_term(y, reduction->input) : term;
  sb_add_product(totals, sb_main_scale(reduction), term, factor,
                 reduction->statistic == SB_CROSS && part == 1);
  if (reduction->statistic >= SB_VAR)
    sb_add_term(totals + sb_plain_sum_at(reduction, part), sb_linear_scale(reduction->input), term);
}

/// Due before and after merging, which adds word to word.
SB_FUNCTION void sb_totals_carry(SB_IN_SUM sb_i64* totals, const SbReduction* reduction) {
  sb_carry(totals, sb_main_scale(reduction));
  for (sb_i32 part = 0; part < sb_plain_sums(reduction); ++part) {
    sb_carry(totals + sb_plain_sum_at(reduction, part), sb_linear_scale(reduction->input));
  }
}

/// Turns the sum of squares into count * sum(x^2) - sum(x)^2, which is count^2 times the variance.
SB_FUNCTION void sb_center(SB_IN_SUM sb_i64* totals, const SbReduction* reduction) {
  const SbScale scale = sb_main_scale(reduction);
  const SbScale linear = sb_linear_scale(reduction->input);
  sb_carry(totals, scale);
  // It goes from the top down, since a digit's product reaches only digits that are done.
  for (sb_i32 i = scale.digits - 1; i >= 0; --i) {
    const sb_u64 digit = (sb_u64)totals[SB_FIRST_DIGIT + i];
    totals[SB_FIRST_DIGIT + i] = 0;
    if (digit == 0) continue;
    sb_add_at(totals, scale, digit * (sb_u64)(reduction->count & 0xffffffff), 32 * i, 0);
    sb_add_at(totals, scale, digit * (sb_u64)(reduction->count >> 32), 32 * i + 32, 0);
  }
  for (sb_i32 part = 0; part < reduction->parts; ++part) {
    SB_IN_SUM sb_i64* plain = totals + sb_plain_sum_at(reduction, part);
    sb_take_magnitude(plain, linear);
    for (sb_i32 i = 0; i < linear.digits; ++i) {
      const sb_u64 digit = (sb_u64)plain[SB_FIRST_DIGIT + i];
      for (sb_i32 j = 0; digit != 0 && j < linear.digits; ++j) {
        sb_add_at(totals, scale, digit * (sb_u64)plain[SB_FIRST_DIGIT + j], 32 * (i + j), 1);
      }
    }
  }
}

SB_FUNCTION sb_u64 sb_wrap(sb_u64 total, SbType output) {
  return output.kind == SB_BOOLEAN && total != 0 ? 1 : total;
}

/// The result's bits. Totals keep their value, except those of a variance.
SB_FUNCTION sb_u64 sb_totals_finish(SB_IN_SUM sb_i64* totals, const SbReduction* reduction) {
  const SbScale scale = sb_main_scale(reduction);
  const SbFormat format = reduction->output.format;
  const sb_i32 statistic = reduction->statistic;
  if (reduction->output.kind != SB_FLOATING) {
    sb_carry(totals, scale);
    return sb_wrap(sb_bits_from(totals, 0), reduction->output);
  }
  const sb_u64* divisor = reduction->divisor.words;
  if ((divisor[0] | divisor[1] | divisor[2]) == 0) return sb_nan(format);
  if (!sb_is_finite_sum(totals)) {
    const int minus = totals[SB_MINUS_INFINITIES] != 0;
    if (statistic >= SB_VAR || totals[SB_NANS] != 0 || (minus && totals[SB_PLUS_INFINITIES] != 0))
      return sb_nan(format);
    return sb_infinity(format) | (minus ? sb_sign_bit(format) : 0);
  }
  if (reduction->count > 0 && totals[SB_NOT_MINUS_ZERO] == 0) return sb_sign_bit(format);

  if (statistic >= SB_VAR) sb_center(totals, reduction);
  const int negative = sb_take_magnitude(totals, scale);
  const sb_u64 magnitude =
      statistic == SB_MEAN || statistic >= SB_NORM
          ? sb_round_quotient(totals, scale, &reduction->divisor,
                              statistic == SB_NORM || statistic == SB_STD, format)
          : sb_round_magnitude(totals, scale, format);
  if (negative) sb_negate(totals, scale);
  return magnitude | (negative ? sb_sign_bit(format) : 0);
}

#if SB_FLOAT64
// Estimates are up to three balls. A dot product has one per part. The others have the main sum,
// and a variance then the plain sum of each part.
enum { SB_MOST_BALLS = 3 };

/// `statistic` is the reduction's, apart so that it can be a constant.
SB_FUNCTION SbBall sb_estimate(const SbBall* balls, const SbReduction* reduction,
                               sb_i32 statistic) {
  SbBall ball = balls[0];
  const SbBall count = {(double)reduction->count, 0, 0};
  if (statistic == SB_MEAN) ball = sb_ball_divide(ball, count.hi);
  if (statistic == SB_DOT && reduction->parts == 2) sb_ball_merge(&ball, balls[1]);
  if (statistic == SB_CROSS) {
    sb_ball_merge(&ball, sb_ball_negate(balls[1]));
    // Negating a sum is not negating its terms where the sign of a zero is at stake.
    ball.error += SB_TINY;
  }
  if (statistic >= SB_VAR) {
    ball = sb_ball_multiply(sb_normalized(ball), count);
    for (sb_i32 part = 0; part < 2; ++part) {
      if (part == reduction->parts) break;
      const SbBall plain = sb_normalized(balls[1 + part]);
      sb_ball_merge(&ball, sb_ball_negate(sb_ball_multiply(plain, plain)));
    }
    ball = sb_ball_divide(sb_ball_divide(sb_normalized(ball), count.hi),
                          sb_double(reduction->degrees));
  }
  return statistic == SB_NORM || statistic == SB_STD ? sb_ball_sqrt(sb_normalized(ball)) : ball;
}
#endif
