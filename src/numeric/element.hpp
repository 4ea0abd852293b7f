#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "numeric/float_format.h"
#include "samebits/dtype.hpp"

namespace samebits {

/// The format of a real floating type, or of one part of a complex type.
constexpr SbFormat format_of(DType type) {
  switch (type) {
    case DType::float16:
      return {5, 10};
    case DType::bfloat16:
      return {8, 7};
    case DType::float32:
    case DType::complex64:
      return {8, 23};
    default:
      return {11, 52};
  }
}

/// The bits of element `index`, of 8 bytes at most, zero-extended.
inline std::uint64_t load_bits(const std::byte* array, std::int64_t index, int size) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, array + index * size, size);
  return bits;
}

/// The exact value of a floating element.
inline double decode_float(std::uint64_t bits, SbFormat format) {
  const std::uint64_t magnitude = bits & (sb_sign_bit(format) - 1);
  if (magnitude > sb_infinity(format)) return std::numeric_limits<double>::quiet_NaN();
  const double value = magnitude == sb_infinity(format)
                           ? std::numeric_limits<double>::infinity()
                           : std::ldexp(static_cast<double>(sb_significand(bits, format)),
                                        sb_position(bits, format) + sb_least_exponent(format));
  return magnitude == bits ? value : -value;
}

}  // namespace samebits
