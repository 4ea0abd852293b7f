#include "ops/sum/reduction.hpp"

#include <cmath>

#include "core/text.hpp"
#include "numeric/element.hpp"

namespace samebits {
namespace {

__extension__ using Wide = unsigned __int128;

/// count - correction, in units of 2^-64; 0 if it is not positive.
Wide degrees_of_freedom(std::int64_t count, double correction) {
  const double scaled = std::ldexp(correction, 64);
  if (!(correction >= 0) || scaled != std::floor(scaled)) {
    throw ValueError(
        concat("correction must be 0 or more and a whole multiple of 2^-64, got ", correction));
  }
  const Wide terms = static_cast<Wide>(count) << 64;
  return correction >= 0x1p63 || static_cast<Wide>(scaled) >= terms
             ? 0
             : terms - static_cast<Wide>(scaled);
}

}  // namespace

DType result_dtype(int statistic, DType input, std::optional<DType> requested) {
  require_arithmetic_type(input);
  if (requested) require_arithmetic_type(*requested);
  const bool complex = is_complex(input) && statistic < SB_NORM;
  if (requested) {
    if (complex ? is_complex(*requested) : is_real_floating(*requested)) return *requested;
    throw TypeError(concat("dtype must be a ", complex ? "complex" : "real floating", " type for ",
                           input, " input, got ", *requested));
  }
  if (is_complex(input)) return complex ? input : part_dtype(input);
  if (is_real_floating(input)) return input;
  if (statistic != SB_SUM && statistic != SB_DOT) return DType::float64;
  return is_signed_integer(input) || input == DType::boolean ? DType::int64 : DType::uint64;
}

SbReduction make_reduction(int statistic, DType input, DType output, std::int64_t count,
                           double correction) {
  const bool joins_parts = is_complex(input) && statistic > SB_MEAN && statistic != SB_NORM;
  SbReduction reduction = {
      statistic, joins_parts ? 2 : 1, real_type(input), real_type(output), count, {{1, 0, 0}, 0},
      0};
  const auto terms = static_cast<std::uint64_t>(count);
  if (statistic == SB_MEAN) reduction.divisor.words[0] = terms;
  if (statistic >= SB_VAR) {
    const Wide degrees = degrees_of_freedom(count, correction);
    const Wide low = Wide{static_cast<std::uint64_t>(degrees)} * terms;
    const Wide high = (degrees >> 64) * terms + (low >> 64);
    reduction.divisor = {{static_cast<std::uint64_t>(low), static_cast<std::uint64_t>(high),
                          static_cast<std::uint64_t>(high >> 64)},
                         -64};
    const auto rounded = static_cast<double>(degrees);
    if (static_cast<Wide>(rounded) == degrees)
      reduction.degrees = sb_double_bits(std::ldexp(rounded, -64));
  }
  return reduction;
}

bool can_estimate(const SbReduction& reduction) {
  return reduction.count > 0 && reduction.count < std::int64_t{1} << 48 &&
         (reduction.statistic < SB_VAR || reduction.degrees != 0);
}

}  // namespace samebits
