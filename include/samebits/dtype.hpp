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
};

namespace detail {

/// The C++ type of each DType, in the same order.
using ElementTypes = std::tuple<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t,
                                std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, Float16,
                                BFloat16, float, double, std::complex<float>, std::complex<double>>;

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

/// bool, std::int8_t to std::uint64_t, Float16, BFloat16, float, double, and std::complex of the
/// last two.
template <class T>
concept Element = (detail::kPosition<T> < kDTypeCount);

template <Element T>
inline constexpr DType dtype_of = static_cast<DType>(detail::kPosition<T>);

constexpr bool is_signed_integer(DType type) { return type >= DType::int8 && type <= DType::int64; }
constexpr bool is_integer(DType type) { return type >= DType::int8 && type <= DType::uint64; }
constexpr bool is_real_floating(DType type) {
  return type >= DType::float16 && type <= DType::float64;
}
constexpr bool is_complex(DType type) { return type >= DType::complex64; }

/// Bytes per element.
int size_of(DType type);

/// NumPy's name for the type: "bool", "float32", ...
std::string_view name_of(DType type);

/// The inverse of `name_of`. Throws TypeError.
DType parse_dtype(std::string_view name);

std::ostream& operator<<(std::ostream& out, DType type);

}  // namespace samebits
