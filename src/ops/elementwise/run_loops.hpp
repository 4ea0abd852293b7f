#pragma once

// The shapes of the plain loops, written for the compiler to vectorise.

#include <algorithm>
#include <limits>

#include "ops/elementwise/backends.hpp"
#include "ops/elementwise/kernels.hpp"

namespace samebits {

template <class T>
T with_our_nan(T x) {
  // NOLINTNEXTLINE(misc-redundant-expression)
  return x != x ? std::numeric_limits<T>::quiet_NaN() : x;
}

/// Compiles only if the operation is among those listed, so that none falls into another's branch.
template <int kOperation, int... kListed>
constexpr void expect_one_of() {
  static_assert(((kOperation == kListed) || ...), "this operation has no loop for this type");
}

/// The unsigned integer as wide as a real type, or as one part of a complex type.
template <class T>
using BitsOf = std::conditional_t<
    alignof(T) == 1, std::uint8_t,
    std::conditional_t<alignof(T) == 2, std::uint16_t,
                       std::conditional_t<alignof(T) == 4, std::uint32_t, std::uint64_t>>>;

/// `pick.operator()<operation, T>()`, which is compiled for just the types that the table gives.
template <Group kGroup, class Pick>
RunKernel visit_taken(int operation, DType type, const Pick& pick) {
  return visit_primitive<kGroup>(operation, [&]<int kOperation>() {
    return visit_dtype(type, [&]<class T>() -> RunKernel {
      if constexpr (primitive(kOperation).takes(dtype_of<T>)) {
        return pick.template operator()<kOperation, T>();
      } else {
        return {};
      }
    });
  });
}

/// The kernel that `kMake()` gives, with its loop compiled as `Build` says.
template <class Build, auto kMake>
RunKernel built() {
  constexpr RunKernel kKernel = kMake();
  return {Build::template kBuilt<kKernel.loop>, kKernel.reads, kKernel.writes};
}

/// `kStep(run, i)` writes result i.
template <auto kStep>
void plain_loop(Run run) {
  SAMEBITS_INDEPENDENT_STEPS
  for (std::int64_t i = 0; i < run.count; ++i) kStep(run, i);
}

/// `kStep(run, i)` writes result i and returns whether it is sure of it. The reference's route
/// redoes the others.
template <int kOperation, class T, class Result, auto kStep>
void screened_loop(Run run) {
  constexpr std::int64_t kChunk = 256;
  constexpr bool kIsBinary = primitive(kOperation).inputs == 2;
  // The narrowest type sets how many vectors the compiler works on at once, which hides latency.
  using Doubt = std::conditional_t<alignof(T) == 8, std::int32_t, std::int16_t>;
  alignas(64) std::byte kept[kChunk * sizeof(T)];
  alignas(64) Doubt doubts[kChunk];
  for (std::int64_t begin = 0; begin < run.count; begin += kChunk) {
    const auto from = [&](const void* input) -> const void* {
      const T* first = static_cast<const T*>(input) + begin;
      if (input != run.out) return first;
      // A second look needs the operands that the first one overwrites.
      return std::memcpy(kept, first, std::min(kChunk, run.count - begin) * sizeof(T));
    };
    const Run chunk{from(run.x), kIsBinary ? from(run.y) : nullptr, nullptr,
                    static_cast<Result*>(run.out) + begin, std::min(kChunk, run.count - begin)};
    Doubt any = 0;
    SAMEBITS_INDEPENDENT_STEPS
    for (std::int64_t i = 0; i < chunk.count; ++i) {
      const Doubt doubt = kStep(chunk, i) ? 0 : -1;
      doubts[i] = doubt;
      any |= doubt;
    }
    if (any == 0) continue;
    for (std::int64_t i = 0; i < chunk.count; ++i) {
      if (doubts[i] == 0) continue;
      const SbValue y = kIsBinary ? load_value(chunk.y, i, dtype_of<T>) : SbValue{};
      store_value(chunk.out, i, dtype_of<Result>,
                  operate(kOperation, dtype_of<T>, load_value(chunk.x, i, dtype_of<T>), y));
    }
  }
}

}  // namespace samebits
