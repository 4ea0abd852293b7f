#include "core/arithmetic.hpp"
#include "ops/maths/estimates_simd.hpp"
#include "ops/maths/maths_loops.hpp"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {
namespace {

/// Elements whose doubts make one word, and those whose doubts are dealt with together.
constexpr std::int64_t kGroup = 64;
constexpr std::int64_t kChunk = 64 * kGroup;

/// A result is one long chain of steps, so vectors take turns.
constexpr int kAtOnce = 2;

/// Replaces each of `values` that has its bit set by what `next` makes of it.
template <class T>
void resolve(T* values, std::span<const std::uint64_t> doubts, RunLoop next) {
  // The plain loops are slow on what does not fill two vectors.
  constexpr std::int64_t kStep = 2 * kLanes<hn::ScalableTag<T>>;
  alignas(64) T gathered[kChunk];
  std::int16_t places[kChunk];
  std::int64_t count = 0;
  for (std::int64_t group = 0; group < std::ssize(doubts); ++group) {
    for (std::uint64_t bits = doubts[group]; bits != 0; bits &= bits - 1, ++count) {
      places[count] = static_cast<std::int16_t>(group * kGroup + std::countr_zero(bits));
      gathered[count] = values[places[count]];
    }
  }
  std::fill(gathered + count, gathered + round_up(count, kStep), 1);
  next({gathered, nullptr, nullptr, gathered, round_up(count, kStep)});
  for (std::int64_t i = 0; i < count; ++i) values[places[i]] = gathered[i];
}

/// Returns a bit for each sure result. Any other leaves its argument in its place, so `out` may be
/// the input.
template <int kFunction, class T>
HWY_INLINE std::uint64_t attempt_vectors(const T* in, T* out) {
  using D = hn::ScalableTag<T>;
  hn::Vec<D> x[kAtOnce];
  SB_UNROLLED
  for (int i = 0; i < kAtOnce; ++i) x[i] = load_streaming(D(), in, i * kLanes<D>, 2048);
  std::uint64_t sure = 0;
  SB_UNROLLED
  for (int i = 0; i < kAtOnce; ++i) {
    const auto y = pairs::attempt<kFunction>(x[i]);
    prefetch_ahead(out + i * kLanes<D>, 2048);
    hn::StoreU(hn::IfThenElse(y.sure, y.value, x[i]), D(), out + i * kLanes<D>);
    sure |= bits_of(D(), y.sure) << i * kLanes<D>;
  }
  return sure;
}

template <int kFunction, class T>
void in_pairs(Run run) {
  using D = hn::ScalableTag<T>;
  constexpr RunLoop kNext = kVectorised<loops::kPlainLoop<kFunction, T>>;
  const auto* in = static_cast<const T*>(run.x);
  auto* out = static_cast<T*>(run.out);
  std::uint64_t doubts[kChunk / kGroup];
  for (std::int64_t left = run.count; left > 0; left -= kChunk, in += kChunk, out += kChunk) {
    const std::int64_t count = std::min(left, kChunk);
    std::int64_t groups = 0;
    for (; groups < count / kGroup; ++groups) {
      std::uint64_t sure = 0;
      for (std::int64_t seat = 0; seat < kGroup; seat += kAtOnce * kLanes<D>)
        sure |=
            attempt_vectors<kFunction>(in + groups * kGroup + seat, out + groups * kGroup + seat)
            << seat;
      doubts[groups] = ~sure;
    }
    if (const std::int64_t rest = count % kGroup; rest != 0) {
      std::memmove(out + count - rest, in + count - rest, rest * sizeof(T));
      doubts[groups++] = (std::uint64_t{1} << rest) - 1;
    }
    resolve(out, {doubts, doubts + groups}, kNext);
  }
}

/// Where pairs are the faster.
template <class T>
constexpr bool suits_pairs(int function) {
  if (function == SB_RSQRT) return sizeof(T) == 4;
  if (function == SB_SIN || function == SB_COS || function == SB_ERF) return false;
  if (sizeof(T) == 8) return true;
  if (function == SB_LOG || function == SB_LOG1P) return kIsa == Isa::avx512;
  return function != SB_EXPM1 && kIsa != Isa::neon;
}

template <class T>
RunLoop fastest_loop(int function) {
  return loops::loop_of(function, []<int kFunction>() -> RunLoop {
    if constexpr (suits_pairs<T>(kFunction)) {
      return in_pairs<kFunction, T>;
    } else {
      return kVectorised<loops::kPlainLoop<kFunction, T>>;
    }
  });
}

}  // namespace
}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

namespace samebits {

template <>
RunLoop maths_loop<simd::kIsa>(int function, DType type) {
  return type == DType::float32 ? simd::fastest_loop<float>(function)
                                : simd::fastest_loop<double>(function);
}

}  // namespace samebits
