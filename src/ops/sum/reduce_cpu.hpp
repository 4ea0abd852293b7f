#pragma once

#include <cstdint>
#include <functional>

#include "ops/sum/backends.hpp"
#include "ops/sum/totals.hpp"

namespace samebits {

using TakeTotals = std::function<void(std::int64_t row, Totals& totals)>;

/// Calls `take(row, totals)` once for each row, from any thread, with its exact totals.
void total_rows_exactly(const SbReduction& reduction, const Terms& terms, Isa isa,
                        const TakeTotals& take);

}  // namespace samebits
