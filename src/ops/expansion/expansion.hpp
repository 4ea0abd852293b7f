#pragma once

// Exact running sums that are small enough to keep one for each parameter of a model.

#include <optional>

#include "samebits/tensor.hpp"

namespace samebits {

/// Adds each of the real floating `terms`, in C order, to its column of `pairs`, a contiguous
/// float64[2, n]. A column that cannot hold its new sum exactly stays as it was. Returns the
/// numbers of those columns, in rising order and on the host.
Tensor grow_expansions(const MutableView& pairs, const View& terms, std::optional<Device> device);

/// Writes the exact sum of each column of `rows`, over `divisor` and rounded once, to `out`, which
/// is contiguous and has any real floating type.
void divide_sums(const View& rows, std::int64_t divisor, const MutableView& out,
                 std::optional<Device> device);

}  // namespace samebits
