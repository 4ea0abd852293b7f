#include "judge/causes/causes.hpp"

namespace samebits {

/// The index is the right one cut to 32 bits, signed or not.
double index_overflow(const Casebook& casebook) {
  return casebook.share_fitting([&](const Evidence& evidence) {
    const auto wraps_to_answer = [&](std::int64_t right) {
      return right > INT32_MAX && evidence.answer.index != right &&
             (evidence.answer.index == static_cast<std::int32_t>(right) ||
              evidence.answer.index == static_cast<std::uint32_t>(right));
    };
    const Extreme ours = casebook.selection().ours(evidence.row);
    return wraps_to_answer(ours.first) || wraps_to_answer(ours.last);
  });
}

}  // namespace samebits
