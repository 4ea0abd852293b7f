#pragma once

#include <array>
#include <string_view>

#include "ops/elementwise/promotion.hpp"
#include "ops/table.hpp"

namespace samebits {

/// Whether each element of `x` lies just where its result goes, which is safe to write in place.
bool coincides(const View& x, const View& out);

/// How a new result lies in memory. Following the first array spares transposing it, as in NumPy.
enum class ResultOrder : std::uint8_t { c, first_array };

/// `astype`, with an `out` that may be given.
Tensor convert(const View& x, DType dtype, const ElementwiseOptions& options,
               ResultOrder order = ResultOrder::c);

/// Any primitive but astype, by its number, with as many operands as it takes.
Tensor elementwise(int operation, Operands operands, const ElementwiseOptions& options,
                   ResultOrder order = ResultOrder::c);
Tensor elementwise(int operation, const std::vector<Operand>& operands,
                   const ElementwiseOptions& options, ResultOrder order = ResultOrder::c);

}  // namespace samebits
