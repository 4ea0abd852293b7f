#include "judge/causes/causes.hpp"
#include "numeric/element.hpp"

namespace samebits {
namespace {

/// Zero, and the limits that get mistaken for the lowest or highest value.
std::vector<std::uint64_t> usual_starts(DType dtype) {
  if (is_real_floating(dtype)) {
    const SbFormat format = format_of(dtype);
    const std::uint64_t largest_finite = sb_infinity(format) - 1;
    return {0, std::uint64_t{1} << format.fraction_bits, largest_finite,
            largest_finite | sb_sign_bit(format)};
  }
  if (size_of(dtype) == 8) return {0, INT32_MAX, static_cast<std::uint64_t>(INT32_MIN)};
  return {0};
}

}  // namespace

/// Exactly the rows that never beat some start value fail, and they return it, or index 0.
double start_value(const Casebook& casebook) {
  const Selection& selection = casebook.selection();
  if (selection.is_mode()) return 0;
  for (const std::uint64_t bits : usual_starts(selection.input().dtype())) {
    const std::int64_t start = selection.key_of(bits);
    if (casebook.all_fit([&](const Evidence& evidence) {
          if (selection.ours(evidence.row).key >= start) return evidence.flaw == Flaw::none;
          const Answer& answer = evidence.answer;
          if (evidence.flaw == Flaw::broken_tie) return false;
          return answer.value ? selection.key_of(*answer.value) == start : answer.index == 0;
        })) {
      return 1;
    }
  }
  return 0;
}

}  // namespace samebits
