#pragma once

#include <cstdint>
#include <limits>

#include "core/host_memory.hpp"
#include "core/layout.hpp"
#include "core/visit.hpp"
#include "numeric/real_type.h"
#include "numeric/storage_format.h"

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

/// The number by which storage_format.h knows a storage type.
constexpr int storage_number(DType type) {
  return SB_E4M3FN + static_cast<int>(type) - kArithmeticTypeCount;
}

inline SbStorageFormat storage_format(DType type) {
  return sb_storage_format(storage_number(type));
}

constexpr int parts_of(DType type) { return is_complex(type) ? 2 : 1; }

constexpr DType part_dtype(DType type) {
  return type == DType::complex64    ? DType::float32
         : type == DType::complex128 ? DType::float64
                                     : type;
}

/// What a recipe computes in, for a real floating type.
constexpr DType working_dtype(DType type) { return type == DType::float64 ? type : DType::float32; }

/// The type, or that of one part if it is complex. Throws TypeError for a storage type.
inline SbType real_type(DType type) {
  require_arithmetic_type(type);
  const int kind = type == DType::boolean    ? SB_BOOLEAN
                   : is_signed_integer(type) ? SB_SIGNED
                   : is_integer(type)        ? SB_UNSIGNED
                                             : SB_FLOATING;
  return {kind, size_of(part_dtype(type)), format_of(type)};
}

/// This is what `real_type` gives, known at compile time.
template <class T>
inline constexpr SbType kFloatingType = {SB_FLOATING, sizeof(T), format_of(dtype_of<T>)};

/// The bits of element `index`, of 8 bytes at most, zero-extended.
inline std::uint64_t load_bits(const void* array, std::int64_t index, int size) {
  return visit_width(size, [&]<class T>() -> std::uint64_t {
    return load_as<std::make_unsigned_t<T>>(array, index);
  });
}

inline void store_bits(void* array, std::int64_t index, int size, std::uint64_t bits) {
  visit_width(size, [&]<class T>() { store_as(array, index, static_cast<T>(bits)); });
}

/// Element `index` of an integer array on the host, with one axis or contiguous; modulo 2^64.
inline std::int64_t integer_at(const View& array, std::int64_t index) {
  const SbType type = real_type(array.dtype());
  const std::int64_t offset = array.rank() == 1 ? index * array.strides()[0] : index;
  return static_cast<std::int64_t>(
      sb_integer_value(load_bits(array.bytes(), offset, type.bytes), type));
}

/// Calls `visit(i, value)` on each element of an integer array on the host with one axis.
template <class Visit>
void for_each_integer(const View& array, const Visit& visit) {
  const int kind = real_type(array.dtype()).kind;
  const std::byte* elements = array.bytes();
  const Extent along{array.size(), array.strides()[0]};
  visit_width(size_of(array.dtype()), [&]<class T>() {
    const std::int64_t mask =
        kind == SB_SIGNED
            ? -1
            : static_cast<std::int64_t>(std::numeric_limits<std::make_unsigned_t<T>>::max());
    const auto at = [&](std::int64_t i) { return load_as<T>(elements, i * along.stride) & mask; };
    const std::int64_t eights = along.size / 8;
    for (std::int64_t eight = 0; eight < eights; ++eight) {
      prefetch_ahead(elements + 8 * eight * along.stride * std::int64_t{sizeof(T)});
      SB_UNROLLED
      for (std::int64_t i = 0; i < 8; ++i) visit(8 * eight + i, at(8 * eight + i));
    }
    for (std::int64_t i = 8 * eights; i < along.size; ++i) visit(i, at(i));
  });
}

}  // namespace samebits
