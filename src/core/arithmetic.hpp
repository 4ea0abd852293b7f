#pragma once

#include <cstdint>

namespace samebits {

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) {
  return a / b + (a % b != 0 ? 1 : 0);
}

constexpr std::int64_t round_up(std::int64_t a, std::int64_t multiple) {
  return ceil_div(a, multiple) * multiple;
}

/// The least n with 2^n >= a.
constexpr int ceil_log2(std::int64_t a) {
  return a <= 1 ? 0 : 64 - __builtin_clzll(static_cast<std::uint64_t>(a - 1));
}

/// One step of SplitMix64, for randomness that depends on a position alone.
constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

/// A place in stretch number `i` of `gap` elements, scattered so that periodic data does not fool a
/// sample.
constexpr std::int64_t sampled_place(std::int64_t i, std::int64_t gap) {
  return i * gap + i * 2654435761 % gap;
}

}  // namespace samebits
