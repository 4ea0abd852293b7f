#pragma once

// The kernels of kernels.hpp as plain C++. They are the portable path; the vector paths use them
// for narrow blocks, and have the compiler vectorise those that need no more than that.

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "cpu/isa.hpp"
#include "numeric/element.hpp"
#include "ops/sum/kernels.hpp"

namespace samebits::portable {

template <class T>
double term_at(const void* array, std::int64_t i) {
  if constexpr (sizeof(T) == 2) {
    return sb_to_float(load_as<std::uint16_t>(array, i), kFloatingType<T>);
  } else {
    return static_cast<const T*>(array)[i];
  }
}

template <class T, Summand kSummand>
void add_to_ball(SbBall& ball, const Block& block, std::int64_t line, std::int64_t i) {
  const double x = term_at<T>(block.x, line * block.x_stride + i);
  if constexpr (kSummand == Summand::plain) {
    sb_ball_add(&ball, x);
  } else {
    const double y =
        kSummand == Summand::square ? x : term_at<T>(block.y, line * block.y_stride + i);
    sizeof(T) < 8 ? sb_ball_add(&ball, x * y) : sb_ball_add_product(&ball, x, y);
  }
}

template <class T, Summand kSummand>
void add_runs(const Block& block, Balls balls, bool fresh) {
  for (std::int64_t line = 0; line < block.lines; ++line) {
    SbBall ball = fresh ? sb_empty_ball() : balls.get(line);
    for (std::int64_t i = 0; i < block.width; ++i) add_to_ball<T, kSummand>(ball, block, line, i);
    balls.set(line, ball);
  }
}

template <class T, Summand kSummand>
void add_columns(const Block& given, Balls balls, bool fresh) {
  const Block block = given;
  for (std::int64_t i = 0; fresh && i < block.width; ++i) balls.set(i, sb_empty_ball());
  for (std::int64_t line = 0; line < block.lines; ++line) {
    SAMEBITS_INDEPENDENT_STEPS
    for (std::int64_t i = 0; i < block.width; ++i) {
      SbBall ball = balls.get(i);
      add_to_ball<T, kSummand>(ball, block, line, i);
      balls.set(i, ball);
    }
  }
}

template <Summand kSummand>
std::uint64_t integer_term(const Block& block, std::int64_t line, std::int64_t i) {
  const auto x = load_as<std::uint64_t>(block.x, line * block.x_stride + i);
  return kSummand == Summand::plain
             ? x
             : x * load_as<std::uint64_t>(block.y, line * block.y_stride + i);
}

template <Summand kSummand>
void wrap_runs(const Block& block, Balls balls, bool fresh) {
  for (std::int64_t line = 0; line < block.lines; ++line) {
    std::uint64_t total = fresh ? 0 : load_as<std::uint64_t>(balls.hi, line);
    for (std::int64_t i = 0; i < block.width; ++i) total += integer_term<kSummand>(block, line, i);
    store_as(balls.hi, line, total);
  }
}

template <Summand kSummand>
void wrap_columns(const Block& given, Balls balls, bool fresh) {
  const Block block = given;  // A copy cannot alias the stores, which lets the loop vectorise.
  if (fresh) std::fill_n(balls.hi, block.width, 0);
  for (std::int64_t line = 0; line < block.lines; ++line) {
    for (std::int64_t i = 0; i < block.width; ++i) {
      store_as(balls.hi, i,
               load_as<std::uint64_t>(balls.hi, i) + integer_term<kSummand>(block, line, i));
    }
  }
}

inline void widen(const void* from, SbType type, std::int64_t count, void* to, Work work) {
  const auto convert = [=](const auto& convert_one) {
    for (std::int64_t i = 0; i < count; ++i) store_as(to, i, convert_one(i));
  };
  if (work == Work::float32 && type.format.exponent_bits == 8) {
    return convert(
        [=](std::int64_t i) { return std::uint32_t{load_as<std::uint16_t>(from, i)} << 16; });
  }
  if (work == Work::float32) {
    return convert(
        [=](std::int64_t i) { return sb_float16_to_float(load_as<std::uint16_t>(from, i)); });
  }
  visit_width(type.bytes, [=]<class T>() {
    const auto bits = [=](std::int64_t i) { return load_as<std::make_unsigned_t<T>>(from, i); };
    // With the width and the kind as constants, each loop is free of branches.
    const auto convert_as = [=]<int kKind>() {
      const SbType known = {kKind, sizeof(T), type.format};
      if (work == Work::integer)
        return convert([=](std::int64_t i) { return sb_integer_value(bits(i), known); });
      convert([=](std::int64_t i) { return sb_to_double(bits(i), known); });
    };
    if (type.kind == SB_FLOATING) return convert_as.template operator()<SB_FLOATING>();
    if (type.kind == SB_SIGNED) return convert_as.template operator()<SB_SIGNED>();
    if (type.kind == SB_UNSIGNED || sizeof(T) > 1)
      return convert_as.template operator()<SB_UNSIGNED>();
    convert_as.template operator()<SB_BOOLEAN>();
  });
}

template <int kStatistic>
void estimate_each(const SbReduction reduction, const Balls* sums, std::int64_t count) {
  const Balls main = sums[0];
  const Balls second = sums[1];
  const Balls third = sums[2];
  const bool has_second = kStatistic >= SB_VAR || reduction.parts == 2;
  const bool has_third = kStatistic >= SB_VAR && reduction.parts == 2;
  SAMEBITS_INDEPENDENT_STEPS
  for (std::int64_t i = 0; i < count; ++i) {
    const std::array<SbBall, SB_MOST_BALLS> balls = {
        main.get(i), has_second ? second.get(i) : SbBall{}, has_third ? third.get(i) : SbBall{}};
    main.set(i, sb_estimate(balls.data(), &reduction, kStatistic));
  }
}

inline void estimate(const SbReduction& reduction, const Balls* sums, std::int64_t count) {
  if (reduction.statistic == SB_MEAN) estimate_each<SB_MEAN>(reduction, sums, count);
  if (reduction.statistic == SB_DOT && reduction.parts == 2)
    estimate_each<SB_DOT>(reduction, sums, count);
  if (reduction.statistic == SB_CROSS) estimate_each<SB_CROSS>(reduction, sums, count);
  if (reduction.statistic == SB_NORM) estimate_each<SB_NORM>(reduction, sums, count);
  if (reduction.statistic == SB_VAR) estimate_each<SB_VAR>(reduction, sums, count);
  if (reduction.statistic == SB_STD) estimate_each<SB_STD>(reduction, sums, count);
}

/// `settle` for balls [begin, end).
inline std::int64_t settle_range(Balls balls, std::int64_t begin, std::int64_t end, SbType type,
                                 void* out, std::int32_t* refused) {
  std::int64_t refusals = 0;
  for (std::int64_t i = begin; i < end; ++i) {
    std::uint64_t bits = 0;
    if (type.kind != SB_FLOATING) {
      bits = sb_wrap(load_as<std::uint64_t>(balls.hi, i), type);
    } else if (sb_settle(balls.get(i), type.format, &bits) == 0) {
      refused[refusals++] = static_cast<std::int32_t>(i);
    }
    store_bits(out, i, type.bytes, bits);
  }
  return refusals;
}

inline std::int64_t settle(Balls balls, std::int64_t count, SbType type, void* out,
                           std::int32_t* refused) {
  return settle_range(balls, 0, count, type, out, refused);
}

/// `settle` for a 16-bit type, with wider margins and no branch. Returns whether all settled.
template <class Half>
bool settle_halves(Balls balls, std::int64_t count, void* out) {
  const auto rounded = [](double x) { return sb_from_float(sb_odd_float(x), kFloatingType<Half>); };
  std::uint64_t inexact = 0;
  for (std::int64_t i = 0; i < count; ++i)
    inexact |= sb_double_bits(sb_abs(balls.lo[i]) + balls.error[i] + balls.hi[i] * 0) << 1;
  if (inexact == 0) {
    SAMEBITS_INDEPENDENT_STEPS
    for (std::int64_t i = 0; i < count; ++i)
      store_as(out, i, static_cast<std::uint16_t>(rounded(balls.hi[i])));
    return true;
  }
  std::uint32_t doubts = 0;
  SAMEBITS_INDEPENDENT_STEPS
  for (std::int64_t i = 0; i < count; ++i) {
    const double slack = sb_abs(balls.lo[i]) + balls.error[i];
    const double margin = sb_pick(slack == 0, 0, sb_abs(balls.hi[i]) * 0x1p-51 + 4 * slack);
    const double below = balls.hi[i] - margin;
    const std::uint32_t bits = rounded(below);
    doubts |= bits ^ rounded(balls.hi[i] - (0 - margin));
    doubts |= sb_is_finite(below) ^ 1;
    store_as(out, i, static_cast<std::uint16_t>(bits));
  }
  return doubts == 0;
}

inline void prefixes(const void* x, Work work, std::int64_t count, SbBall before, Balls balls) {
  if (work == Work::integer) {
    std::uint64_t total = sb_double_bits(before.hi);
    for (std::int64_t i = 0; i < count; ++i)
      store_as(balls.hi, i, total += load_as<std::uint64_t>(x, i));
    return;
  }
  for (std::int64_t i = 0; i < count; ++i) {
    sb_ball_add(&before, work == Work::float32 ? load_as<float>(x, i) : load_as<double>(x, i));
    balls.set(i, before);
  }
}

inline bool scan_short_rows(const float* x, std::int64_t rows, std::int64_t length, float* out) {
  std::uint32_t largest = 0;
  std::uint32_t least = ~0U;
  for (std::int64_t i = 0; i < rows * length; ++i) {
    const std::uint32_t magnitude = load_as<std::uint32_t>(x, i) & 0x7fffffff;
    largest = std::max(largest, magnitude);
    least = std::min(least, magnitude - 1);  // Zero wraps to the top.
  }
  if (largest >= 0x7f800000 || sb_plain_sum_error(static_cast<double>(length), sb_float(largest),
                                                  sb_float(least + 1)) != 0) {
    return false;
  }
  for (std::int64_t row = 0; row < rows; ++row, x += length, out += length) {
    double total = -0.0;
    for (std::int64_t i = 0; i < length; ++i) out[i] = static_cast<float>(total += x[i]);
  }
  return true;
}

inline void add_doubles(std::int64_t* sum, SbScale scale, const double* x, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) sb_add_double(sum, scale, x[i]);
}

/// Exact sums of float32 terms of any range, in doubles. The terms of one bin have exponents within
/// 8 of each other, so they span 32 bits and 2^21 of them add without rounding.
class FloatBins {
 public:
  static constexpr std::int64_t kMostTerms = 1 << 21;

  FloatBins() { bins_.fill(-0.0); }

  void add(const float* x, std::int64_t count) {
    const auto add_one = [&](std::int64_t i, std::int64_t copy) {
      bins_[(load_as<std::uint32_t>(x, i) >> 26) * kCopies + copy] += x[i];
    };
    std::int64_t i = 0;
    for (; i + kCopies <= count; i += kCopies) {
      for (std::int64_t copy = 0; copy < kCopies; ++copy) add_one(i + copy, copy);
    }
    for (; i < count; ++i) add_one(i, 0);
  }

  void drain_into(std::int64_t* sum, SbScale scale) const {
    for (std::size_t bin = 0; bin < bins_.size(); bin += kCopies) {
      const double total = (bins_[bin] + bins_[bin + 1]) + (bins_[bin + 2] + bins_[bin + 3]);
      if (sb_double_bits(total) != sb_double_bits(-0.0)) sb_add_double(sum, scale, total);
    }
  }

 private:
  /// Neighbours go to different copies, so that they need not wait for each other.
  static constexpr std::int64_t kCopies = 4;

  /// A term's sign and the top five bits of its exponent choose its bin.
  std::array<double, 64 * kCopies> bins_;
};

inline void add_floats(std::int64_t* sum, SbScale scale, const float* x, std::int64_t count) {
  if (count < 64) {
    for (std::int64_t i = 0; i < count; ++i) sb_add_double(sum, scale, x[i]);
    return;
  }
  for (std::int64_t begin = 0; begin < count; begin += FloatBins::kMostTerms) {
    FloatBins bins;
    bins.add(x + begin, std::min(FloatBins::kMostTerms, count - begin));
    bins.drain_into(sum, scale);
  }
}

inline bool multiply(const void* x, const void* y, Work work, std::int64_t count, bool negate,
                     double* products) {
  const double sign = negate ? -1 : 1;
  if (work == Work::float32) {
    for (std::int64_t i = 0; i < count; ++i)
      products[i] = sign * load_as<float>(x, i) * load_as<float>(y, i);
    return true;
  }
  std::int64_t unsafe = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    const double a = sign * load_as<double>(x, i);
    const auto b = load_as<double>(y, i);
    const double product = a * b;
    const double rest = sb_fma_double(a, b, -product);
    products[i] = product;
    products[count + i] = rest == 0 ? -0.0 : rest;
    const bool large_enough = sb_abs(product) > 0x1p-900 || a == 0 || b == 0;
    unsafe += large_enough && sb_abs(product) <= std::numeric_limits<double>::max() ? 0 : 1;
  }
  return unsafe == 0;
}

/// Calls `body.template operator()<T, kSummand>()` for a floating work type.
template <class Body>
Adders visit_summand(Work work, Summand summand, const Body& body) {
  const auto with = [&]<class T>() {
    if (summand == Summand::plain) return body.template operator()<T, Summand::plain>();
    if (summand == Summand::square) return body.template operator()<T, Summand::square>();
    return body.template operator()<T, Summand::product>();
  };
  return work == Work::float32 ? with.template operator()<float>()
                               : with.template operator()<double>();
}

}  // namespace samebits::portable
