#pragma once

#include <cstdint>
#include <optional>

#include "ops/sum/statistic.h"
#include "samebits/dtype.hpp"

namespace samebits {

/// The type of a statistic of `input`, given the caller's `dtype`. Throws TypeError.
DType result_dtype(int statistic, DType input, std::optional<DType> requested);

/// For `count` terms per result. A complex sum or mean is one recipe for both parts alike, as is a
/// complex norm, whose parts are more terms. Throws ValueError for a bad correction.
SbRecipe make_recipe(int statistic, DType input, DType output, std::int64_t count,
                     double correction = 0);

inline bool wraps(const SbRecipe& recipe) { return recipe.output.kind != SB_FLOATING; }
inline bool is_linear(const SbRecipe& recipe) { return recipe.statistic <= SB_MEAN; }
inline bool has_factor(const SbRecipe& recipe) {
  return recipe.statistic == SB_DOT || recipe.statistic == SB_CROSS;
}

/// Whether there are terms, and the counts that an estimate divides by are exact as doubles.
bool can_estimate(const SbRecipe& recipe);

}  // namespace samebits
