#pragma once

// One block's share of a fingerprint, as plain loops for the compiler to vectorise.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "cpu/isa.hpp"
#include "numeric/element.hpp"
#include "ops/fingerprint/fingerprint.hpp"

namespace samebits::fingerprints {

inline constexpr int kBlock = 1024;

struct Sums {
  std::uint64_t hash = 0;
  std::int64_t non_finite = 0;
  double largest = 0;
  double values = 0;
  double squares = 0;
  std::array<double, kProjections> projections = {};

  void merge(const Sums& other) {
    hash += other.hash;
    non_finite += other.non_finite;
    largest = std::max(largest, other.largest);
    values += other.values;
    squares += other.squares;
    for (int i = 0; i < kProjections; ++i) projections[i] += other.projections[i];
  }
};

/// Neighbours in memory, whose indices in C order rise by `step` from `index`, modulo 2^32.
struct Block {
  const void* elements;
  int count;
  std::uint32_t index;
  std::uint32_t step;
};

using AddBlock = void (*)(Block block, Sums* sums);

/// 2^32 over the golden ratio, and over the root of 2, made odd.
inline constexpr std::uint32_t kSpread = 0x9E3779B9;
inline constexpr std::uint32_t kStir = 0xB504F333;
inline constexpr int kFirstShift = 15;
inline constexpr int kSecondShift = 14;

/// A block of smaller floats can be summed in floats, which are twice as fast as doubles.
inline constexpr float kLargestSafeFloat = std::numeric_limits<float>::max() / kBlock;

/// A key is odd, so that a change of one element always changes the hash.
inline std::uint32_t key_of(std::uint32_t seed) {
  seed = (seed ^ seed >> kFirstShift) * kStir;
  return (seed ^ seed >> kSecondShift) | 1;
}

template <class T>
inline constexpr bool kIsFloating = is_real_floating(dtype_of<T>);

template <class T>
using Bits = std::conditional_t<
    sizeof(T) == 8, std::uint64_t,
    std::conditional_t<sizeof(T) == 4, std::uint32_t,
                       std::conditional_t<sizeof(T) == 2, std::uint16_t, std::uint8_t>>>;

/// A NaN has all its bits set.
template <class T>
Bits<T> canonical_bits(const void* elements, int i) {
  const auto bits = load_as<Bits<T>>(elements, i);
  if constexpr (kIsFloating<T>) {
    using Signed = std::make_signed_t<Bits<T>>;
    const auto magnitude = static_cast<Signed>(bits & std::numeric_limits<Signed>::max());
    const auto infinity = static_cast<Signed>(sb_infinity(format_of(dtype_of<T>)));
    return bits | static_cast<Bits<T>>(-static_cast<Signed>(magnitude > infinity));
  }
  return bits;
}

template <class T, class Real>
Real value_at(const void* elements, int i) {
  if constexpr (kIsFloating<T> && sizeof(T) == 2) {
    return sb_to_float(load_as<std::uint16_t>(elements, i), kFloatingType<T>);
  } else {
    return static_cast<Real>(
        load_as<std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>>(elements, i));
  }
}

template <class T, class Real>
Sums statistics_of(Block block, const std::uint32_t* keys) {
  using Word = Bits<Real>;
  using Signed = std::make_signed_t<Word>;
  constexpr int kLanes = 8;
  constexpr int kSignPlace = 8 * sizeof(Real) - 1;
  constexpr Word kSign = Word{1} << kSignPlace;
  constexpr auto kInfinity = std::bit_cast<Signed>(std::numeric_limits<Real>::infinity());

  std::array<Word, kBlock + kLanes> finite;
  Signed largest = 0;
  Signed finite_count = 0;
  for (int i = 0; i < block.count; ++i) {
    const auto bits = std::bit_cast<Word>(value_at<T, Real>(block.elements, i));
    const auto magnitude = static_cast<Signed>(bits & ~kSign);
    const Signed mask = -static_cast<Signed>(magnitude < kInfinity);
    finite[i] = bits & mask;
    largest = std::max(largest, magnitude & mask);
    finite_count -= mask;
  }
  std::fill_n(finite.begin() + block.count, kLanes, 0);

  using Reals [[gnu::vector_size(kLanes * sizeof(Real))]] = Real;
  using Words [[gnu::vector_size(kLanes * sizeof(Real))]] = Word;
  using Keys [[gnu::vector_size(kLanes * sizeof(std::uint32_t))]] = std::uint32_t;
  Reals values = {};
  Reals projections[kProjections] = {};
  // A float's square could leave the range of floats.
  std::array<double, kLanes> squares = {};
  for (int i = 0; i < block.count; i += kLanes) {
    Words bits;
    Keys lane_keys;
    std::memcpy(&bits, &finite[i], sizeof bits);
    std::memcpy(&lane_keys, keys + i, sizeof lane_keys);
    const Words signs = __builtin_convertvector(lane_keys, Words) << (kSignPlace - 31);
    values += reinterpret_cast<Reals>(bits);
    for (int j = 0; j < kProjections; ++j)
      projections[j] += reinterpret_cast<Reals>(bits ^ (signs << j & kSign));
    for (int lane = 0; lane < kLanes; ++lane) {
      const double value = std::bit_cast<Real>(finite[i + lane]);
      squares[lane] += value * value;
    }
  }
  Sums sums{.non_finite = block.count - finite_count, .largest = std::bit_cast<Real>(largest)};
  for (int lane = 0; lane < kLanes; ++lane) {
    sums.values += values[lane];
    sums.squares += squares[lane];
    for (int j = 0; j < kProjections; ++j) sums.projections[j] += projections[j][lane];
  }
  return sums;
}

template <class T, bool kWithStatistics>
void add_block(Block block, Sums* sums) {
  std::array<std::uint32_t, kBlock + 8> keys;
  std::uint64_t hash = 0;
  std::uint32_t seed = (block.index + 1) * kSpread;
  for (int i = 0; i < block.count; ++i, seed += block.step * kSpread) {
    const std::uint32_t key = key_of(seed);
    const Bits<T> bits = canonical_bits<T>(block.elements, i);
    hash += std::uint64_t{static_cast<std::uint32_t>(bits)} * key;
    if constexpr (sizeof(T) == 8) hash += (bits >> 32) * key_of(key);
    if constexpr (kWithStatistics) keys[i] = key;
  }
  sums->hash += hash;
  if constexpr (kWithStatistics) {
    std::fill_n(keys.begin() + block.count, 8, 0);
    if constexpr (kIsFloating<T> && sizeof(T) < 8) {
      const Sums quick = statistics_of<T, float>(block, keys.data());
      if (quick.largest < kLargestSafeFloat) return sums->merge(quick);
    }
    sums->merge(statistics_of<T, double>(block, keys.data()));
  }
}

template <class Build>
AddBlock built_adder(DType type, bool with_statistics) {
  return visit_dtype(type, [&]<class T>() -> AddBlock {
    if constexpr (is_complex(dtype_of<T>)) {
      return nullptr;
    } else {
      if (with_statistics) return Build::template kBuilt<add_block<T, true>>;
      return Build::template kBuilt<add_block<T, false>>;
    }
  });
}

template <Isa kIsa>
AddBlock adder_for(DType type, bool with_statistics);

}  // namespace samebits::fingerprints
