#pragma once

#include <span>
#include <string>

#include "numeric/convert.h"
#include "samebits/elementwise.hpp"

namespace samebits {

using Operands = std::span<const Operand* const>;

/// Null for a number.
inline const View* array_of(const Operand* operand) { return std::get_if<View>(&operand->value()); }

/// The one type that the operands take. Throws TypeError.
DType promoted_type(Operands operands);

/// A number in `type`, which holds its kind. Throws ValueError for an integer that does not fit.
SbValue typed_number(const Operand& number, DType type);

/// Such as "float32" or "a float scalar".
std::string type_label(const Operand& operand);

}  // namespace samebits
