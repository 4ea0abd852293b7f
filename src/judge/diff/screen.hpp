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
#include "judge/diff/moments.hpp"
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
  std::int64_t beyond_tolerance;
};

struct Tolerance {
  double relative = 0;
  double absolute = 0;

  [[nodiscard]] double at(double magnitude) const { return absolute + relative * magnitude; }
};

/// A difference is a record if it exceeds one of these.
struct Records {
  double absolute;
  double relative;
  std::uint64_t steps;
};

/// Sets a byte of `marks` for each element, to 1 if it differs.
using Screen = void (*)(const void* a, const void* b, Records records, Tolerance tolerance,
                        std::uint8_t* marks, Screened* out);
using SumBlock = void (*)(const void* a, const void* b, ShiftedSums<double>* out);

struct BlockKernels {
  Screen screen;
  SumBlock sum;
  SumBlock sum_doubles;
};

/// A float, or a double for a double.
template <class Element>
auto number_at(const void* x, int i) {
  if constexpr (sizeof(Element) == 2) {
    return sb_to_float(load_as<std::uint16_t>(x, i), kFloatingType<Element>);
  } else {
    return load_as<Element>(x, i);
  }
}

/// Over a block, the sums of u, v, u u, v v and u v, where `terms(x, y)` gives u and v.
template <class Element, class Real, class Terms>
std::array<double, 5> sum_terms(const void* a, const void* b, const Terms& terms) {
  // More lanes would not stay in the registers of AVX2.
  constexpr int kLanes = 64 / sizeof(Real);
  using Lanes = std::array<Real, kLanes>;
  Lanes us = {};
  Lanes vs = {};
  Lanes uu = {};
  Lanes vv = {};
  Lanes uv = {};
  for (int i = 0; i < kScreenBlock; i += kLanes) {
    // Memory would otherwise stand idle until the next block starts.
    prefetch_ahead(static_cast<const Element*>(a) + i, 4096);
    prefetch_ahead(static_cast<const Element*>(b) + i, 4096);
    for (int lane = 0; lane < kLanes; ++lane) {
      const auto [u, v] = terms(number_at<Element>(a, i + lane), number_at<Element>(b, i + lane));
      us[lane] += u;
      vs[lane] += v;
      uu[lane] += u * u;
      vv[lane] += v * v;
      uv[lane] += u * v;
    }
  }
  const auto total = [](const Lanes& lanes) {
    std::array<Real, 4> sums = {};
    for (int i = 0; i < kLanes; i += 4) {
      for (int lane = 0; lane < 4; ++lane) sums[lane] += lanes[i + lane];
    }
    return static_cast<double>((sums[0] + sums[2]) + (sums[1] + sums[3]));
  };
  return {total(us), total(vs), total(uu), total(vv), total(uv)};
}

template <class Element>
void sum_block(const void* a, const void* b, ShiftedSums<double>* out) {
  const auto first_x = number_at<Element>(a, 0);
  const auto first_y = number_at<Element>(b, 0);
  if constexpr (sizeof(Element) < 8) {
    // Floats are twice as fast. With the differences summed apart from the values, their rounding
    // is relative to the correlation's distance from 1.
    const auto [d, y, dd, yy, dy] = sum_terms<Element, float>(
        a, b, [&](float p, float q) { return std::pair(p - q, q - first_y); });
    const double spread = yy - y * y / kScreenBlock;
    if (yy > 0x1p-60 && yy < 0x1p120 && yy < 32 * spread && 256 * dd < spread) {
      *out = {kScreenBlock, first_y, first_y, y + d, y, yy + 2 * dy + dd, yy, yy + dy};
      return;
    }
  }
  const auto [x, y, xx, yy, xy] = sum_terms<Element, double>(
      a, b, [&](double p, double q) { return std::pair(p - first_x, q - first_y); });
  *out = {kScreenBlock, first_x, first_y, x, y, xx, yy, xy};
}

template <class Element>
void screen(const void* a, const void* b, Records records, Tolerance tolerance, std::uint8_t* marks,
            Screened* out) {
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
  // Widening a 16-bit value a second time would cost more than keeping it.
  constexpr bool kKeepsValues = sizeof(Element) == 2;
  std::array<Float, kKeepsValues ? kScreenBlock : 1> xs;
  std::array<Float, kKeepsValues ? kScreenBlock : 1> ys;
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
    if constexpr (kKeepsValues) {
      xs[i] = value_of(x_bits);
      ys[i] = value_of(y_bits);
    }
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
  *out = {unusual,
          static_cast<std::int64_t>(differing),
          static_cast<std::int64_t>(above),
          0,
          balance,
          {},
          0};
  if (unusual) return;

  for (int i = 0; i < kScreenBlock; ++i) marks[i] = steps[i] != 0 ? 1 : 0;
  std::array<double, 16> squares = {};
  for (int i = 0; i < kScreenBlock; i += 16) {
    // One array is fetched here, since the short loop in `sum_terms` would wait for both.
    for (std::size_t byte = 0; byte < 16 * sizeof(Stored); byte += 64)
      prefetch_ahead(static_cast<const Stored*>(a) + i, 8192 + byte);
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
  // The gaps were rounded, so one that equals the tolerance may truly exceed it.
  if (std::bit_cast<Float>(widest) * (1 + 0x1p-20) < tolerance.absolute) return;
  std::int64_t count = 0;
  for (int i = 0; i < kScreenBlock; ++i) {
    const double x = load_as<Float>(kKeepsValues ? xs.data() : a, i);
    const double y = load_as<Float>(kKeepsValues ? ys.data() : b, i);
    count += std::abs(x - y) > tolerance.at(std::abs(y)) ? 1 : 0;
  }
  out->beyond_tolerance = count;
}

/// The type must be real and floating. This is specialised in screen_portable.cpp and
/// screen_simd.cpp.
template <Isa kIsa>
BlockKernels screen_for(DType type);

template <class Build>
BlockKernels built_screen(DType type) {
  const auto built = []<class Element>(Element /*tag*/) -> BlockKernels {
    return {Build::template kBuilt<screen<Element>>, Build::template kBuilt<sum_block<Element>>,
            Build::template kBuilt<sum_block<double>>};
  };
  if (type == DType::float16) return built(Float16{});
  if (type == DType::bfloat16) return built(BFloat16{});
  if (type == DType::float32) return built(float{});
  return built(double{});
}

}  // namespace samebits::judging
