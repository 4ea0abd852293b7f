#include "ops/elementwise/promotion.hpp"

#include <bit>

#include "core/text.hpp"
#include "ops/elementwise/backends.hpp"

namespace samebits {
namespace {

/// By the alternatives of detail::OperandValue.
constexpr std::array kNumberTypes = {DType::boolean, DType::int64, DType::float64,
                                     DType::complex128};
constexpr std::array kNumberLabels = {"a bool scalar", "an int scalar", "a float scalar",
                                      "a complex scalar"};

std::optional<DType> common_integer_type(DType a, DType b) {
  if (is_signed_integer(a) == is_signed_integer(b)) return std::max(a, b);
  const auto [with_sign, without] = std::minmax(a, b);
  if (without == DType::uint64) return std::nullopt;
  return std::max(with_sign, without == DType::uint8    ? DType::int16
                             : without == DType::uint16 ? DType::int32
                                                        : DType::int64);
}

std::optional<DType> common_type(DType a, DType b) {
  if (a == b || b == DType::boolean) return a;
  if (a == DType::boolean) return b;
  if (is_integer(a) && is_integer(b)) return common_integer_type(a, b);
  if (is_integer(a) || is_integer(b)) return std::nullopt;
  const bool wide = part_dtype(a) == DType::float64 || part_dtype(b) == DType::float64;
  if (is_complex(a) || is_complex(b)) return wide ? DType::complex128 : DType::complex64;
  return wide ? DType::float64 : DType::float32;
}

std::optional<DType> with_number(DType arrays, DType number) {
  if (arrays >= DType::float16)
    return is_complex(number) ? common_type(arrays, DType::complex64) : arrays;
  if (number >= DType::float16) return std::nullopt;
  return arrays == DType::boolean ? number : arrays;
}

std::optional<std::uint64_t> typed_integer(const detail::Integer& number, SbType type) {
  if (type.kind != SB_FLOATING) {
    if (number.shift != 0 || number.magnitude > sb_integer_limit(type, number.negative ? 1 : 0))
      return std::nullopt;
    return (number.negative ? 0 - number.magnitude : number.magnitude) & sb_mask(type);
  }
  constexpr std::int64_t kPastEveryType = 2048;
  const std::uint64_t bits = sb_round(
      number.magnitude, static_cast<int>(std::min(number.shift, kPastEveryType)), type.format);
  if (bits == sb_infinity(type.format)) return std::nullopt;
  return number.negative ? bits | sb_sign_bit(type.format) : bits;
}

}  // namespace

DType promoted_type(Operands operands) {
  std::optional<DType> type = DType::boolean;
  DType numbers = DType::boolean;
  bool any_array = false;
  for (const Operand* operand : operands) {
    if (const View* array = array_of(operand)) {
      require_arithmetic_type(array->dtype());
      any_array = true;
      if (type) type = common_type(*type, array->dtype());
    } else {
      numbers = std::max(numbers, kNumberTypes.at(operand->value().index()));
    }
  }
  if (!any_array) return numbers;
  if (type) type = with_number(*type, numbers);
  if (type) return *type;
  std::vector<std::string> labels;
  for (const Operand* operand : operands) labels.push_back(type_label(*operand));
  throw TypeError(concat(join(labels, " and "), " have no common type; convert with astype"));
}

SbValue typed_number(const Operand& number, DType type) {
  if (const auto* integer = std::get_if<detail::Integer>(&number.value())) {
    if (integer->shift < 0) throw ValueError("an Integer's shift must not be negative");
    if (const auto bits = typed_integer(*integer, real_type(type))) return {*bits, 0};
    throw ValueError(concat(
        integer->shift == 0 ? concat(integer->negative ? "-" : "", integer->magnitude)
                            : concat("an integer of ",
                                     std::bit_width(integer->magnitude) + integer->shift, " bits"),
        " does not fit in ", type));
  }
  SbValue value = {};
  if (const auto* truth = std::get_if<bool>(&number.value())) value.re = *truth ? 1 : 0;
  if (const auto* real = std::get_if<double>(&number.value())) value.re = sb_double_bits(*real);
  if (const auto* z = std::get_if<std::complex<double>>(&number.value()))
    value = {sb_double_bits(z->real()), sb_double_bits(z->imag())};
  return sb_convert(value, type_code(kNumberTypes.at(number.value().index())), type_code(type));
}

std::string type_label(const Operand& operand) {
  const View* array = array_of(&operand);
  return std::string(array != nullptr ? name_of(array->dtype())
                                      : kNumberLabels.at(operand.value().index()));
}

}  // namespace samebits
