#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "samebits/dtype.hpp"

namespace samebits {

/// The types that operations compute in come first in DType, and then the storage types.
inline constexpr int kArithmeticTypeCount = static_cast<int>(DType::float8_e4m3fn);

[[noreturn]] void refuse_storage(DType type);

/// Throws TypeError for a storage type.
inline void require_arithmetic_type(DType type) {
  if (is_storage(type)) refuse_storage(type);
}

/// Calls `body.template operator()<T>()` with the C++ type of `type`, which is no storage type.
template <class Body, int kPosition = 0>
decltype(auto) visit_dtype(DType type, Body&& body) {
  if constexpr (kPosition + 1 < kArithmeticTypeCount) {
    if (static_cast<int>(type) != kPosition) {
      return visit_dtype<Body, kPosition + 1>(type, std::forward<Body>(body));
    }
  }
  return body.template operator()<std::tuple_element_t<kPosition, detail::ElementTypes>>();
}

/// Calls `body` with the signed integer type of 1, 2, 4 or 8 bytes, as `visit_dtype` would.
template <class Body>
decltype(auto) visit_width(int bytes, Body&& body) {
  switch (bytes) {
    case 1:
      return body.template operator()<std::int8_t>();
    case 2:
      return body.template operator()<std::int16_t>();
    case 4:
      return body.template operator()<std::int32_t>();
    default:
      return body.template operator()<std::int64_t>();
  }
}

/// Element `index` of an array of any type of T's size, without breaking the aliasing rules.
template <class T>
T load_as(const void* array, std::int64_t index = 0) {
  T value;
  std::memcpy(&value, static_cast<const char*>(array) + index * std::int64_t{sizeof(T)}, sizeof(T));
  return value;
}

template <class T>
void store_as(void* array, std::int64_t index, T value) {
  std::memcpy(static_cast<char*>(array) + index * std::int64_t{sizeof(T)}, &value, sizeof(T));
}

}  // namespace samebits
