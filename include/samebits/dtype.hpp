#pragma once

#include <complex>
#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <tuple>
#include <type_traits>

namespace samebits {

/// IEEE binary16, as its bits.
struct Float16 {
  std::uint16_t bits;
};

/// The upper half of a binary32, as its bits.
struct BFloat16 {
  std::uint16_t bits;
};

// The storage types, as their bits. Convert them with `astype` to compute.

struct Float8E4M3FN {
  std::uint8_t bits;
};

struct Float8E5M2 {
  std::uint8_t bits;
};

struct Float8E4M3FNUZ {
  std::uint8_t bits;
};

struct Float8E5M2FNUZ {
  std::uint8_t bits;
};

struct Float8E8M0FNU {
  std::uint8_t bits;
};

/// One element in the low four bits of a byte.
struct Float4E2M1FN {
  std::uint8_t bits;
};

enum class DType : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128,
  float8_e4m3fn,
  float8_e5m2,
  float8_e4m3fnuz,
  float8_e5m2fnuz,
  float8_e8m0fnu,
  float4_e2m1fn,
};

namespace detail {

/// The C++ type of each DType, in the same order.
using ElementTypes =
    std::tuple<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, std::uint8_t,
               std::uint16_t, std::uint32_t, std::uint64_t, Float16, BFloat16, float, double,
               std::complex<float>, std::complex<double>, Float8E4M3FN, Float8E5M2, Float8E4M3FNUZ,
               Float8E5M2FNUZ, Float8E8M0FNU, Float4E2M1FN>;

template <class T, class... Types>
constexpr int position_of(const std::tuple<Types...>* /*list*/) {
  int position = 0;
  static_cast<void>(((std::is_same_v<T, Types> || (++position, false)) || ...));
  return position;
}

template <class T>
inline constexpr int kPosition = position_of<T>(static_cast<const ElementTypes*>(nullptr));
}  // namespace detail

inline constexpr int kDTypeCount = std::tuple_size_v<detail::ElementTypes>;

/// bool, std::int8_t to std::uint64_t, Float16, BFloat16, float, double, std::complex of the
/// last two, and the storage types.
template <class T>
concept Element = (detail::kPosition<T> < kDTypeCount);

template <Element T>
inline constexpr DType dtype_of = static_cast<DType>(detail::kPosition<T>);

constexpr bool is_signed_integer(DType type) { return type >= DType::int8 && type <= DType::int64; }
constexpr bool is_integer(DType type) { return type >= DType::int8 && type <= DType::uint64; }
constexpr bool is_real_floating(DType type) {
  return type >= DType::float16 && type <= DType::float64;
}
constexpr bool is_complex(DType type) {
  return type == DType::complex64 || type == DType::complex128;
}
/// The float8 and float4 types. They are of none of the kinds above, as nothing computes in them.
constexpr bool is_storage(DType type) { return type >= DType::float8_e4m3fn; }

/// Bytes per element.
int size_of(DType type);

/// NumPy's name for the type: "bool", "float32", ...
std::string_view name_of(DType type);

/// The inverse of `name_of`. Throws TypeError.
DType parse_dtype(std::string_view name);

std::ostream& operator<<(std::ostream& out, DType type);

}  // namespace samebits
