#include <algorithm>
#include <new>

#include "core/arithmetic.hpp"
#include "ops/sum/lanes_simd.hpp"
#include "ops/sum/plain_loops.hpp"
#include "ops/sum/prefixes_simd.hpp"
#include "ops/sum/scan_simd.hpp"
#include "ops/sum/settle_simd.hpp"
#include "ops/sum/split_sum_simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {
namespace {

/// One vector of elements as type T, which they have already or are widened to.
template <class T, class Stored>
HWY_INLINE hn::Vec<hn::ScalableTag<T>> terms(const void* array, std::int64_t i,
                                             std::int64_t ahead = 8192) {
  if constexpr (std::is_same_v<Stored, T>) {
    return load_once(hn::ScalableTag<T>(), array, i, ahead);
  } else {
    const auto bits = load_streaming(hn::Rebind<std::uint16_t, Floats>(), array, i, ahead / 2);
    if constexpr (std::is_same_v<Stored, BFloat16>) {
      return hn::BitCast(Floats(),
                         hn::ShiftLeft<16>(hn::PromoteTo(hn::RebindToUnsigned<Floats>(), bits)));
    } else {
      // Highway's own conversion loses infinities on some x86 targets and versions.
#if HWY_TARGET == HWY_AVX3
      return {_mm512_cvtph_ps(bits.raw)};
#elif HWY_TARGET == HWY_AVX2
      return {_mm256_cvtph_ps(bits.raw)};
#else
      return FloatVector(vcvt_f32_f16(vreinterpret_f16_u16(bits.raw)));
#endif
    }
  }
}

template <class T, Summand kSummand, class Stored = T>
HWY_INLINE hn::Vec<hn::ScalableTag<T>> factors(const Block& block, std::int64_t line,
                                               std::int64_t i) {
  return kSummand == Summand::product ? terms<T, Stored>(block.y, line * block.y_stride + i)
                                      : hn::Zero(hn::ScalableTag<T>());
}

template <class T, Summand kSummand, class Stored = T>
void add_runs(const Block& given, Balls balls, bool fresh) {
  using D = hn::ScalableTag<T>;
  const Block block = given;
  if (block.width < kLanes<D>) return portable::add_runs<Stored, kSummand>(block, balls, fresh);
  const D d;
  const std::int64_t last = block.width - kLanes<D>;
  const auto depth = static_cast<double>(ceil_div(block.width, kLanes<D>));
  // The last vector overlaps the one before it, so its repeated lanes become -0, or -0 times +0.
  const auto repeated = hn::FirstN(d, round_up(block.width, kLanes<D>) - block.width);
  for (std::int64_t line = 0; line < block.lines; ++line) {
    const Stored* x = static_cast<const Stored*>(block.x) + line * block.x_stride;
    LaneSums<T, kSummand> sums;
    std::int64_t i = 0;
    if constexpr (kSummand == Summand::plain) {
      // A second set of sums need not wait for the first one's additions.
      if (last >= 16 * kLanes<D>) {
        LaneSums<T, kSummand> others;
        const std::int64_t ahead = block.is_small ? 0 : 8192;
        for (; i + kLanes<D> < last; i += 2 * kLanes<D>) {
          sums.add(terms<T, Stored>(x, i, ahead), hn::Zero(d));
          others.add(terms<T, Stored>(x, i + kLanes<D>, ahead), hn::Zero(d));
        }
        sums.merge(others);
      }
    }
#pragma GCC unroll 2
    for (; i < last; i += kLanes<D>)
      sums.add(terms<T, Stored>(x, i), factors<T, kSummand, Stored>(block, line, i));
    sums.add(hn::IfThenElse(repeated, hn::Set(d, T{-0.0}), terms<T, Stored>(x, last)),
             hn::IfThenZeroElse(repeated, factors<T, kSummand, Stored>(block, line, last)));
    SbBall ball = sums.total(depth);
    if (!fresh) sb_ball_merge(&ball, balls.get(line));
    balls.set(line, ball);
  }
}

void add_moments(const Block& given, Balls sums, Balls squares, bool fresh) {
  const Block block = given;
  const Floats d;
  const std::int64_t last = block.width - kLanes<Floats>;
  const auto depth = static_cast<double>(ceil_div(block.width, kLanes<Floats>));
  const auto repeated = hn::FirstN(d, round_up(block.width, kLanes<Floats>) - block.width);
  for (std::int64_t line = 0; line < block.lines; ++line) {
    const float* x = static_cast<const float*>(block.x) + line * block.x_stride;
    LaneSums<float, Summand::plain> first;
    LaneSums<float, Summand::square> second;
    const auto add = [&](FloatVector terms) HWY_ATTR {
      first.add(terms, terms);
      second.add(terms, terms);
    };
#pragma GCC unroll 2
    for (std::int64_t i = 0; i < last; i += kLanes<Floats>) add(load_once(d, x, i));
    add(hn::IfThenElse(repeated, hn::Set(d, -0.0F), load(d, x, last)));
    for (auto [ball, balls] :
         {std::pair(first.total(depth), sums), std::pair(second.total(depth), squares)}) {
      if (!fresh) sb_ball_merge(&ball, balls.get(line));
      balls.set(line, ball);
    }
  }
}

/// Lane i is the plain sum of line i, if `kLines` is the number of lanes.
template <int kLines>
HWY_INLINE DoubleVector fold_lines(const float* x, const Block& block, hn::Mask<Doubles> repeated) {
  const Doubles d;
  if constexpr (kLines > 1) {
    const auto upper = fold_lines<kLines / 2>(x + kLines / 2 * block.x_stride, block, repeated);
    const auto lower = fold_lines<kLines / 2>(x, block, repeated);
    return hn::Add(hn::ConcatEven(d, upper, lower), hn::ConcatOdd(d, upper, lower));
  } else {
    const hn::Half<Floats> narrow;
    const std::int64_t last = block.width - kLanes<Doubles>;
    auto sum = hn::IfThenElse(repeated, hn::Set(d, -0.0), hn::PromoteTo(d, load(narrow, x, last)));
    for (std::int64_t i = 0; i < last; i += kLanes<Doubles>)
      sum = hn::Add(sum, hn::PromoteTo(d, load(narrow, x, i)));
    return sum;
  }
}

/// Short lines that lie end to end share one proof that their plain sums are exact.
void add_float_runs(const Block& given, Balls balls, bool fresh) {
  constexpr auto add_each = add_runs<float, Summand::plain>;
  constexpr std::int64_t kGroup = 2 * kLanes<Floats>;
  const Block block = given;
  if (!fresh || block.x_stride != block.width || block.width < kLanes<Doubles> || block.width > 64)
    return add_each(block, balls, fresh);
  const Doubles d;
  const auto repeated = hn::FirstN(d, round_up(block.width, kLanes<Doubles>) - block.width);
  for (std::int64_t top = 0; top < block.lines; top += kGroup) {
    const float* x = static_cast<const float*>(block.x) + top * block.width;
    const std::int64_t lines = std::min(kGroup, block.lines - top);
    FloatRange range;
    for (std::int64_t i = 0; lines == kGroup && i < kGroup * block.width; i += kLanes<Floats>)
      range.add(load_streaming(Floats(), x, i));
    if (lines < kGroup || range.total_error(static_cast<double>(block.width)) != 0) {
      add_each({x, block.width, nullptr, 0, lines, block.width}, balls.from(top), true);
      continue;
    }
    for (std::int64_t line = 0; line < kGroup; line += kLanes<Doubles>) {
      const auto sums = fold_lines<kLanes<Doubles>>(x + line * block.width, block, repeated);
      BallVector<>{sums, hn::Zero(d), hn::Zero(d)}.store(balls, top + line);
    }
  }
}

/// Wide data tends to stay wide, so the first line that does not split ends the attempts.
void add_double_runs(const Block& given, Balls balls, bool fresh) {
  Block block = given;
  for (; block.lines > 0 && block.width >= kShortestSplitSum; --block.lines) {
    const auto* x = static_cast<const double*>(block.x);
    std::optional<SbBall> ball = split_sum(x, block.width);
    if (!ball) break;
    if (!fresh) sb_ball_merge(&*ball, balls.get(0));
    balls.set(0, *ball);
    block.x = x + block.x_stride;
    balls = balls.from(1);
  }
  add_runs<double, Summand::plain>(block, balls, fresh);
}

/// Sweeps in memory order, a few lines at a time, with each vector's sums parked in between.
template <class T, Summand kSummand>
void add_columns(const Block& given, Balls balls, bool fresh) {
  using D = hn::ScalableTag<T>;
  using Sums = LaneSums<T, kSummand>;
  const Block block = given;
  if (block.width < kLanes<D> || (block.lines == 1 && kSummand == Summand::plain))
    return kVectorised<portable::add_columns<T, kSummand>>(block, balls, fresh);
  const std::int64_t line_bytes = block.x_stride * std::int64_t{sizeof(T)};
  // Four lines and four prefetched ones fill the eight ways of a cache set, if they all share one.
  const std::int64_t lines_at_once = line_bytes % 1024 == 0 ? 4 : 8;
  const std::int64_t ahead = lines_at_once * line_bytes;
  // The processor foresees several lines at once only if each has its own pages.
  const bool prefetches = !block.is_small || line_bytes < 4096;
  // The last vector overlaps the one before it, and both must merge with the balls as they were.
  const std::int64_t last = block.width - kLanes<D>;
  constexpr int kHalves = kLanes<D> / kLanes<Doubles>;
  BallVector<> at_last[kHalves] = {};
  for (int half = 0; half < kHalves && !fresh; ++half)
    at_last[half] = BallVector<>::load(balls, last + half * kLanes<Doubles>);
  alignas(Sums) std::byte parking[kMostBalls / kLanes<D> * sizeof(Sums)];
  auto* parked = reinterpret_cast<Sums*>(parking);
  for (std::int64_t top = 0, bottom = 0; top < block.lines; top = bottom) {
    bottom = block.lines - top <= lines_at_once + 4 ? block.lines : top + lines_at_once;
    for (std::int64_t next = 0; next < block.width; next += kLanes<D>) {
      const std::int64_t i = std::min(next, last);
      Sums sums = top == 0 ? Sums() : parked[next / kLanes<D>];
      const auto add = [&](std::int64_t line) HWY_ATTR {
        const std::int64_t place = line * block.x_stride + i;
        if (prefetches) prefetch_ahead(static_cast<const T*>(block.x) + place, ahead);
        sums.add(in_register(load(D(), block.x, place)), factors<T, kSummand>(block, line, i));
      };
      if (kSummand == Summand::plain && !prefetches && bottom - top == 8) {
        // With an instruction for each line, the processor sees each one's steps.
        SB_UNROLLED
        for (int line = 0; line < 8; ++line) add(top + line);
      } else {
        for (std::int64_t line = top; line < bottom; ++line) add(line);
      }
      if (bottom < block.lines) {
        new (parked + next / kLanes<D>) Sums(sums);
        continue;
      }
      for (int half = 0; half < kHalves; ++half) {
        const std::int64_t lane = i + half * kLanes<Doubles>;
        BallVector<> ball = sums.ball(half, static_cast<double>(block.lines));
        if (!fresh) ball.merge(i == last ? at_last[half] : BallVector<>::load(balls, lane));
        ball.store(balls, lane);
      }
    }
  }
}

}  // namespace
}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

namespace samebits {
namespace {

using simd::kVectorised;

template <Summand kSummand>
constexpr Adders kWrapping = {kVectorised<portable::wrap_runs<kSummand>>,
                              kVectorised<portable::wrap_columns<kSummand>>};

Adders adders(Work work, Summand summand) {
  if (work == Work::integer)
    return summand == Summand::plain ? kWrapping<Summand::plain> : kWrapping<Summand::product>;
  if (work == Work::float32 && summand == Summand::plain)
    return {simd::add_float_runs, simd::add_columns<float, Summand::plain>};
  if (summand == Summand::plain)
    return {simd::add_double_runs, simd::add_columns<double, Summand::plain>};
  return portable::visit_summand(work, summand, []<class T, Summand kSummand>() {
    return Adders{simd::add_runs<T, kSummand>, simd::add_columns<T, kSummand>};
  });
}

template <class Half>
Adder runs_of(Summand summand) {
  if (summand == Summand::plain) return simd::add_runs<float, Summand::plain, Half>;
  if (summand == Summand::square) return simd::add_runs<float, Summand::square, Half>;
  return simd::add_runs<float, Summand::product, Half>;
}

Adder runs_of_halves(SbType type, Summand summand) {
  return type.format.exponent_bits == 8 ? runs_of<BFloat16>(summand) : runs_of<Float16>(summand);
}

}  // namespace

template <>
EstimateKernels estimate_kernels<simd::kIsa>() {
  return {adders,
          kVectorised<portable::widen>,
          kVectorised<portable::estimate>,
          simd::settle,
          simd::prefixes,
          kVectorised<portable::scan_short_rows>,
          simd::scan,
          runs_of_halves,
          simd::add_moments};
}

}  // namespace samebits
