#pragma once

// A first look at a block of two arrays of a real floating type, as a plain loop for the compiler
// to vectorise. Most blocks then need no look at single elements.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "core/host_memory.hpp"
#include "cpu/isa.hpp"
#include "numeric/element.hpp"

namespace samebits::judging {

inline constexpr int kScreenBlock = 512;

struct Screened {
  /// Whether a value is not finite, two zeros differ, or a difference sets a record.
  bool needs_closer_look;
  std::int64_t differing;
  std::int64_t above;
  double squares;
  /// The sum of the signed steps between the values, modulo the range of their width.
  std::uint64_t balance;
  /// Entry i counts the differences of more than 2^i steps.
  std::array<std::int32_t, 65> beyond;
};

/// A difference is a record if it exceeds one of these.
struct Records {
  double absolute;
  double relative;
  std::uint64_t steps;
};

/// Sets a byte of `marks` for each element, to 1 if it differs.
using Screen = void (*)(const void* a, const void* b, Records records, std::uint8_t* marks,
                        Screened* out);

template <class Element>
void screen(const void* a, const void* b, Records records, std::uint8_t* marks, Screened* out) {
  constexpr bool kLong = sizeof(Element) == 8;
  using Float = std::conditional_t<kLong, double, float>;
  using Bits = std::conditional_t<kLong, std::uint64_t, std::uint32_t>;
  using Signed = std::make_signed_t<Bits>;
  using Stored = std::conditional_t<sizeof(Element) == 2, std::uint16_t, Bits>;
  constexpr Bits kMagnitude = std::numeric_limits<Stored>::max() / 2;
  constexpr Bits kZero = std::numeric_limits<Bits>::max() / 2 + 1;
  const auto value_of = [](Bits bits) -> Float {
    if constexpr (kLong) {
      return sb_double(bits);
    } else {
      return sb_to_float(bits, kFloatingType<Element>);
    }
  };
  const auto ordinal_of = [](Bits bits) -> Bits {
    return bits > kMagnitude ? kZero - (bits & kMagnitude) : kZero + bits;
  };
  const auto most_absolute =
      static_cast<Float>(std::min<double>(records.absolute, std::numeric_limits<Float>::max()));
  const auto most_relative = static_cast<Float>(records.relative);
  const auto most_steps = static_cast<Bits>(records.steps);
  std::array<Bits, kScreenBlock> steps;
  std::array<Float, kScreenBlock> gaps;
  Bits other_zeros = 0;
  Bits widest = 0;
  Bits longest = 0;
  Signed excess = 0;
  Bits differing = 0;
  Bits above = 0;
  Bits balance = 0;
  for (int i = 0; i < kScreenBlock; ++i) {
    const Bits x_bits = load_as<Stored>(a, i);
    const Bits y_bits = load_as<Stored>(b, i);
    const Bits x = ordinal_of(x_bits);
    const Bits y = ordinal_of(y_bits);
    const Float larger = value_of(std::max(x_bits & kMagnitude, y_bits & kMagnitude));
    const Float distance = std::abs(value_of(x_bits) - value_of(y_bits));
    // A mask, since compilers turn a condition into a branch and then leave the loop scalar.
    const Bits apart = Bits{0} - static_cast<Bits>(x != y);
    const auto gap = std::bit_cast<Float>(std::bit_cast<Bits>(distance) & apart);
    steps[i] = std::max(x, y) - std::min(x, y);
    gaps[i] = gap;
    // Magnitudes rise with their bits, and a running maximum is cheaper than a comparison.
    const auto gap_bits = std::bit_cast<Bits>(gap);
    other_zeros |= (x_bits ^ y_bits) & ~apart;
    widest = std::max(widest, gap_bits);
    longest = std::max(longest, steps[i]);
    excess = std::max(excess,
                      static_cast<Signed>(gap_bits - std::bit_cast<Bits>(most_relative * larger)));
    differing -= apart;
    above += x > y ? 1 : 0;
    balance += x - y;
  }
  const bool unusual = other_zeros != 0 || widest > std::bit_cast<Bits>(most_absolute) ||
                       longest > most_steps || excess > 0;
  *out = {
      unusual, static_cast<std::int64_t>(differing), static_cast<std::int64_t>(above), 0, balance,
      {}};
  if (unusual) return;

  for (int i = 0; i < kScreenBlock; ++i) marks[i] = steps[i] != 0 ? 1 : 0;
  std::array<double, 16> squares = {};
  for (int i = 0; i < kScreenBlock; i += 16) {
    // Memory would otherwise stand idle until the next block starts.
    for (std::size_t byte = 0; byte < 16 * sizeof(Stored); byte += 64) {
      prefetch_ahead(static_cast<const Stored*>(a) + i, 4096 + byte);
      prefetch_ahead(static_cast<const Stored*>(b) + i, 4096 + byte);
    }
    for (int lane = 0; lane < 16; ++lane)
      squares[lane] += static_cast<double>(gaps[i + lane]) * gaps[i + lane];
  }
  for (const double lane : squares) out->squares += lane;
  for (int power = 0; power < std::numeric_limits<Bits>::digits && longest > Bits{1} << power;
       ++power) {
    Bits count = 0;
    for (const Bits step : steps) count += step > Bits{1} << power ? 1 : 0;
    out->beyond[power] = static_cast<std::int32_t>(count);
  }
}

/// For a real floating type. Specialised in screen_portable.cpp and screen_simd.cpp.
template <Isa kIsa>
Screen screen_for(DType type);

template <class Build>
Screen built_screen(DType type) {
  if (type == DType::float16) return Build::template kBuilt<screen<Float16>>;
  if (type == DType::bfloat16) return Build::template kBuilt<screen<BFloat16>>;
  if (type == DType::float32) return Build::template kBuilt<screen<float>>;
  return Build::template kBuilt<screen<double>>;
}

}  // namespace samebits::judging
