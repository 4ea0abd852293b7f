#include <cstdlib>

#include "judge/causes/causes.hpp"
#include "numeric/element.hpp"

namespace samebits {

/// The answer is right for the row with its subnormals read as zero.
double flush_to_zero(const Casebook& casebook) {
  const Selection& selection = casebook.selection();
  const DType dtype = selection.input().dtype();
  if (!is_real_floating(dtype) || !casebook.can_replay()) return 0;
  // A floating key's magnitude is the element's, so the subnormals are the keys nearest zero.
  const std::int64_t least_normal = std::int64_t{1} << format_of(dtype).fraction_bits;
  const auto flush = [&](std::int64_t key) { return std::abs(key) < least_normal ? 0 : key; };
  return casebook.share_fitting([&](const Evidence& evidence) {
    const bool wrote_zero =
        evidence.flaw == Flaw::mismatch && picked_key(selection, evidence) == 0 &&
        flush(selection.key_of(selection.element(evidence.row, *evidence.answer.index))) == 0;
    if (!picked_a_loser(evidence) && !wrote_zero) return false;
    std::vector<std::int64_t> keys = selection.keys(evidence.row);
    std::transform(keys.begin(), keys.end(), keys.begin(), flush);
    return wins_among(selection, keys, flush(picked_key(selection, evidence)));
  });
}

}  // namespace samebits
