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
  // The narrowest type sets how many vectors the compiler works on at once, which hides latency.
  using Doubt = std::conditional_t<alignof(T) == 8, std::int32_t, std::int16_t>;
  alignas(64) std::byte kept[kChunk * sizeof(T)];
  alignas(64) Doubt doubts[kChunk];
  for (std::int64_t begin = 0; begin < run.count; begin += kChunk) {
    const auto from = [&](const void* input) -> const void* {
      if (input == nullptr) return nullptr;
      const T* first = static_cast<const T*>(input) + begin;
      if (input != run.out) return first;
      // A second look needs the operands that the first one overwrites.
      return std::memcpy(kept, first, std::min(kChunk, run.count - begin) * sizeof(T));
    };
    const Run chunk{from(run.x), from(run.y), nullptr, static_cast<Result*>(run.out) + begin,
                    std::min(kChunk, run.count - begin)};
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
      const SbValue y = chunk.y == nullptr ? SbValue{} : load_value(chunk.y, i, dtype_of<T>);
      store_value(chunk.out, i, dtype_of<Result>,
                  operate(kOperation, dtype_of<T>, load_value(chunk.x, i, dtype_of<T>), y));
    }
  }
}

}  // namespace samebits
