#pragma once

#include <cstdint>
#include <functional>

#include "ops/sum/backends.hpp"
#include "ops/sum/totals.hpp"

namespace samebits {

/// Calls `take(row, totals)` once for each row, from any thread, with its exact totals.
void total_rows_exactly(const SbRecipe& recipe, const Terms& terms, Isa isa,
                        const std::function<void(std::int64_t row, Totals& totals)>& take);

}  // namespace samebits
