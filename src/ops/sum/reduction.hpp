#pragma once

#include <cstdint>
#include <optional>

#include "ops/sum/statistic.h"
#include "samebits/dtype.hpp"

namespace samebits {

/// The type of a statistic of `input`, given the caller's `dtype`. Throws TypeError.
DType result_dtype(int statistic, DType input, std::optional<DType> requested);

/// Each result has `count` terms. A complex sum or mean is one reduction for both parts alike, as
/// is a complex norm, whose parts are more terms. Throws ValueError for a bad correction.
SbReduction make_reduction(int statistic, DType input, DType output, std::int64_t count,
                           double correction = 0);

inline bool wraps(const SbReduction& reduction) { return reduction.output.kind != SB_FLOATING; }
inline bool is_linear(const SbReduction& reduction) { return reduction.statistic <= SB_MEAN; }
inline bool has_factor(const SbReduction& reduction) {
  return reduction.statistic == SB_DOT || reduction.statistic == SB_CROSS;
}

/// Whether there are terms, and the counts that an estimate divides by are exact as doubles.
bool can_estimate(const SbReduction& reduction);

}  // namespace samebits
