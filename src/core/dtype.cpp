#include "samebits/dtype.hpp"

#include <array>
#include <bit>

#include "core/text.hpp"
#include "core/visit.hpp"

namespace samebits {
namespace {

static_assert(std::endian::native == std::endian::little, "digests hash little-endian bytes");

constexpr std::array<std::string_view, kDTypeCount> kNames = {
    "bool",          "int8",        "int16",           "int32",           "int64",
    "uint8",         "uint16",      "uint32",          "uint64",          "float16",
    "bfloat16",      "float32",     "float64",         "complex64",       "complex128",
    "float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz", "float8_e8m0fnu",
    "float4_e2m1fn"};

constexpr auto kSizes =
    std::apply([](auto... elements) { return std::array{static_cast<int>(sizeof(elements))...}; },
               detail::ElementTypes{});

}  // namespace

int size_of(DType type) { return kSizes.at(static_cast<int>(type)); }

std::string_view name_of(DType type) { return kNames.at(static_cast<int>(type)); }

DType parse_dtype(std::string_view name) {
  return parse_choice<DType, TypeError>("the element type", name, kNames);
}

void refuse_storage(DType type) {
  throw TypeError(concat(type, " is a storage type; convert to a wider type with astype"));
}

std::ostream& operator<<(std::ostream& out, DType type) { return out << name_of(type); }

}  // namespace samebits
