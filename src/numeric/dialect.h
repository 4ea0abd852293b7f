#pragma once

// The C++ side of the dialect in which src/numeric is written once for C++, CUDA and OpenCL C.
// The device side is src/device/prelude_*.cl.
#ifndef SB_DEVICE
#include <bit>
#include <cmath>
#include <cstdint>

using sb_u8 = std::uint8_t;
using sb_u16 = std::uint16_t;
using sb_i32 = std::int32_t;
using sb_u32 = std::uint32_t;
using sb_i64 = std::int64_t;
using sb_u64 = std::uint64_t;

#define SB_FUNCTION inline
#define SB_OUTLINED __attribute__((noinline)) inline
#define SB_TABLE inline constexpr
#define SB_IN_TABLE const
#define SB_UNROLLED _Pragma("GCC unroll 32")
#define SB_ROLLED _Pragma("GCC unroll 1")
#define SB_FLOAT64 1
#define SB_EXACT_DIVISION 1

inline float sb_float(sb_u32 bits) { return std::bit_cast<float>(bits); }
inline sb_u32 sb_float_bits(float x) { return std::bit_cast<sb_u32>(x); }
inline float sb_fma_float(float a, float b, float c) { return std::fma(a, b, c); }
inline float sb_sqrt_float(float x) { return std::sqrt(x); }
inline double sb_double(sb_u64 bits) { return std::bit_cast<double>(bits); }
inline sb_u64 sb_double_bits(double x) { return std::bit_cast<sb_u64>(x); }
inline double sb_fma_double(double a, double b, double c) { return std::fma(a, b, c); }
inline double sb_sqrt_double(double x) { return std::sqrt(x); }
inline sb_i32 sb_leading_zeros(sb_u64 x) { return std::countl_zero(x); }

/// The upper half of the 128-bit product.
inline sb_u64 sb_multiply_high(sb_u64 a, sb_u64 b) {
  __extension__ using Wide = unsigned __int128;
  return static_cast<sb_u64>(Wide{a} * b >> 64);
}

// A function of `sb_key`, a signed integer of the element's width. A kernel is built for one width.
#define SB_KEY_FUNCTION   \
  template <class sb_key> \
  constexpr
#endif
