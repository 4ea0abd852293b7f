#include "core/arithmetic.hpp"
#include "ops/elementwise/maths_loops.hpp"

HWY_BEFORE_NAMESPACE();
namespace samebits::HWY_NAMESPACE {
namespace {

/// Elements whose doubts make one word, and those whose doubts are dealt with together.
constexpr std::int64_t kGroup = 64;
constexpr std::int64_t kChunk = 512 * kGroup;

/// Has `next` redo each result of the run that has its bit set.
template <class T, std::size_t kInputs>
void resolve(const Run& run, std::span<const std::uint64_t> doubts, RunLoop next) {
  // The plain loops are slow on what does not fill two vectors.
  constexpr std::int64_t kStep = 2 * kLanes<hn::ScalableTag<T>>;
  constexpr std::int64_t kBatch = 256;
  alignas(64) T gathered[kInputs][kBatch];
  std::int16_t places[kBatch];
  for (std::int64_t group = 0; group < std::ssize(doubts);) {
    std::int64_t count = 0;
    for (; group < std::ssize(doubts) && count <= kBatch - kGroup; ++group) {
      for (std::uint64_t bits = doubts[group]; bits != 0; bits &= bits - 1, ++count) {
        places[count] = static_cast<std::int16_t>(group * kGroup + std::countr_zero(bits));
        for (std::size_t input = 0; input < kInputs; ++input)
          gathered[input][count] = load_as<T>(input == 0 ? run.x : run.y, places[count]);
      }
    }
    for (T* input : gathered) std::fill(input + count, input + round_up(count, kStep), 1);
    next({gathered[0], gathered[kInputs - 1], nullptr, gathered[0], round_up(count, kStep)});
    for (std::int64_t i = 0; i < count; ++i) store_as(run.out, places[i], gathered[0][i]);
  }
}

template <int kFunction, class T>
HWY_INLINE auto prepare_vectors(const T* x) {
  using D = hn::ScalableTag<T>;
  return std::array{pairs::prepare<kFunction>(load_streaming(D(), x, 0, 2048)),
                    pairs::prepare<kFunction>(load_streaming(D(), x, kLanes<D>, 2048))};
}

/// Returns a bit for each sure result of two vectors. In the place of any other it leaves `kept`.
template <int kFunction, class T, class Prepared>
HWY_INLINE std::uint64_t attempt_vectors(const std::array<Prepared, 2>& x, const T* y,
                                         const T* kept, T* out) {
  using D = hn::ScalableTag<T>;
  const auto operand = [&](std::int64_t i) HWY_ATTR {
    return primitive(kFunction).inputs == 2 ? load_streaming(D(), y, i, 2048) : hn::Zero(D());
  };
  const std::array results = {pairs::attempt<kFunction>(x[0], operand(0)),
                              pairs::attempt<kFunction>(x[1], operand(kLanes<D>))};
  const hn::Vec<D> before[] = {load(D(), kept), load(D(), kept, kLanes<D>)};
  std::uint64_t sure = 0;
  SB_UNROLLED
  for (int i = 0; i < 2; ++i) {
    prefetch_ahead(out + i * kLanes<D>, 2048);
    hn::StoreU(hn::IfThenElse(results[i].sure, results[i].value, before[i]), D(),
               out + i * kLanes<D>);
    sure |= bits_of(D(), results[i].sure) << i * kLanes<D>;
  }
  return sure;
}

/// A result is one long chain of steps, so two vectors take turns, and where registers allow it the
/// next two are prepared meanwhile. A doubtful result leaves the argument that `out` may hold as it
/// was.
template <int kFunction, class T>
HWY_NOINLINE void attempt_groups(const T* x, const T* y, T* out, std::span<std::uint64_t> doubts) {
  using D = hn::ScalableTag<T>;
  constexpr std::int64_t kStep = 2 * kLanes<D>;
  const T* kept = out == y ? y : x;
  const std::int64_t last = std::ssize(doubts) * kGroup - kStep;
  auto next = prepare_vectors<kFunction>(x);
  constexpr bool kStartsEarly =
      kIsa == Isa::avx512 && !std::is_same_v<typename decltype(next)::value_type, hn::Vec<D>>;
  for (std::int64_t group = 0; group < std::ssize(doubts); ++group) {
    std::uint64_t sure = 0;
    for (std::int64_t lane = 0; lane < kGroup; lane += kStep) {
      const std::int64_t i = group * kGroup + lane;
      const auto now = kStartsEarly ? next : prepare_vectors<kFunction>(x + i);
      if constexpr (kStartsEarly) next = prepare_vectors<kFunction>(x + std::min(i + kStep, last));
      sure |= attempt_vectors<kFunction>(now, y + i, kept + i, out + i) << lane;
    }
    doubts[group] = ~sure;
  }
}

/// Whether a trial of one group leaves so many doubts that gathering them would cost more than the
/// pairs save, as with large angles.
template <int kFunction, class T>
bool is_mostly_doubtful(const T* x, const T* y) {
  T results[kGroup];
  std::uint64_t doubts = 0;
  attempt_groups<kFunction>(x, y, results, {&doubts, 1});
  return std::popcount(doubts) > kGroup / 4;
}

template <int kFunction, class T>
void in_pairs(Run run) {
  constexpr RunLoop kNext = kVectorised<loops::kPlainLoop<kFunction, T>>;
  constexpr std::size_t kInputs = primitive(kFunction).inputs;
  std::uint64_t doubts[kChunk / kGroup];
  for (std::int64_t begin = 0; begin < run.count; begin += kChunk) {
    const T* x = static_cast<const T*>(run.x) + begin;
    const T* y = kInputs == 2 ? static_cast<const T*>(run.y) + begin : x;
    T* out = static_cast<T*>(run.out) + begin;
    const std::int64_t count = std::min(run.count - begin, kChunk);
    std::size_t groups = count / kGroup;
    if (sizeof(T) == 4 && groups >= 32 && is_mostly_doubtful<kFunction>(x, y)) {
      kNext({x, y, nullptr, out, count});
      continue;
    }
    if (groups > 0) attempt_groups<kFunction>(x, y, out, {doubts, groups});
    if (const std::int64_t rest = count % kGroup; rest != 0)
      doubts[groups++] = (std::uint64_t{1} << rest) - 1;
    resolve<T, kInputs>({x, y, nullptr, out, count}, {doubts, groups}, kNext);
  }
}

template <int kFunction, class T>
RunLoop fastest_loop() {
  if constexpr (pairs::Route<kFunction>::template kSuits<T>) {
    return in_pairs<kFunction, T>;
  } else {
    return kVectorised<loops::kPlainLoop<kFunction, T>>;
  }
}

}  // namespace
}  // namespace samebits::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

namespace samebits {

template <>
RunLoop maths_loop<simd::kIsa>(int function, DType type) {
  return loops::maths(function, type,
                      []<int kFunction, class T>() { return simd::fastest_loop<kFunction, T>(); });
}

}  // namespace samebits
