#pragma once

// Elements as numbers: their formats, how exactly they are known, and how they are shown.

#include <bit>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>

#include "core/text.hpp"
#include "numeric/element.hpp"
#include "samebits/judge.hpp"

#if LDBL_MANT_DIG < 64
#include "judge/extended.hpp"
#endif

namespace samebits::judging {

/// Holds any element exactly, and the squares and products of any without leaving its range.
#if LDBL_MANT_DIG < 64
using Wide = Extended;
#else
using Wide = long double;
#endif

/// A floating format, as the numbers that it can hold.
struct Grid {
  int digits;
  /// The exponent of the largest power of two.
  int top;
  /// The exponent of the least normal number.
  int bottom = 1 - top;
  /// How many codes after the largest number are taken from its binade for NaN.
  int taken = 0;

  bool operator==(const Grid& other) const = default;

  static Grid of(Precision precision);
  /// The type must be floating. A complex type has the grid of its parts.
  static Grid of(DType type) {
    if (is_storage(type)) return of_storage(type);
    return {format_of(type).fraction_bits + 1, (1 << (format_of(type).exponent_bits - 1)) - 1};
  }

  /// The largest relative error of one rounding.
  [[nodiscard]] double unit() const { return power_of_two(-digits); }
  [[nodiscard]] double least_normal() const { return power_of_two(bottom); }
  [[nodiscard]] double least() const { return least_normal() * 2 * unit(); }
  [[nodiscard]] double largest() const {
    return power_of_two(top) * (2 - 2 * unit() * (1 + taken));
  }
  /// The distance to the next number up from the magnitude of a finite `x`.
  [[nodiscard]] double ulp(double x) const {
    const auto binade = std::bit_cast<double>(std::bit_cast<std::uint64_t>(x) & 0x7ff0000000000000);
    return std::max(binade, least_normal()) * (2 * unit());
  }

  [[nodiscard]] double round(double x) const;
  [[nodiscard]] double truncate(double x) const;
  /// The same digits, with the range of a double.
  [[nodiscard]] Grid unbounded() const { return {digits, 1023}; }
  [[nodiscard]] bool holds_all_of(const Grid& other) const {
    return digits >= other.digits && top >= other.top && bottom <= other.bottom;
  }

 private:
  static Grid of_storage(DType type);
  static double power_of_two(int exponent) {
    return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
  }
};

inline bool is_floating(DType type) {
  return is_real_floating(type) || is_complex(type) || is_storage(type);
}

/// The type of doubles that is real or complex as this one is.
inline DType in_doubles(DType type) {
  return is_complex(type) ? DType::complex128 : DType::float64;
}

/// The value of an element of a real type.
Wide value_of(std::uint64_t bits, DType type);

/// Like `value_of`, but it rounds an integer that a double cannot hold.
inline double double_of(std::uint64_t bits, DType type) {
  if (type == DType::float32) return sb_float(static_cast<std::uint32_t>(bits));
  return type == DType::float64   ? sb_double(bits)
         : is_real_floating(type) ? sb_to_double(bits, {SB_FLOATING, 2, format_of(type)})
                                  : static_cast<double>(value_of(bits, type));
}

/// The element of a real floating or storage type that `astype` makes of `x`.
std::uint64_t nearest_bits(double x, DType type);

/// The bits of one part of element `index` of a packed array.
inline std::uint64_t bits_at(const View& array, std::int64_t index, int part = 0) {
  const DType type = array.dtype();
  return load_bits(array.bytes(), index * parts_of(type) + part, size_of(part_dtype(type)));
}

inline double value_at(const View& array, std::int64_t index, int part = 0) {
  return double_of(bits_at(array, index, part), part_dtype(array.dtype()));
}

/// Half a unit in the last printed decimal of `x`, or 0 without `printing`.
double printed_radius(const std::optional<Printing>& printing, double x);

/// Says, for example, "4 decimals".
std::string describe(const Printing& printing);

/// An element of a real type, with as many digits as tell it from its neighbours.
std::string format_element(DType dtype, std::uint64_t bits);
/// Element `index` of a packed array of any type.
std::string format_at(const View& array, std::int64_t index);

}  // namespace samebits::judging
