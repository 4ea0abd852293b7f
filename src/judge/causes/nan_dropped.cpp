#include "judge/causes/causes.hpp"

namespace samebits {

/// The answer is right for the row without its NaNs, or for what follows the last NaN, which is
/// what a comparison that lets anything replace a NaN gives.
double nan_dropped(const Casebook& casebook) {
  const Selection& selection = casebook.selection();
  if (!casebook.can_replay()) return 0;
  return casebook.share_fitting([&](const Evidence& evidence) {
    const std::int64_t nan = selection.ours(evidence.row).key;
    if (!picked_a_loser(evidence) || !selection.is_nan(nan)) return false;
    std::vector<std::int64_t> keys = selection.keys(evidence.row);
    const std::vector<std::int64_t> after_last(keys.begin() + selection.ours(evidence.row).last + 1,
                                               keys.end());
    std::erase(keys, nan);
    const std::int64_t picked = picked_key(selection, evidence);
    return wins_among(selection, keys, picked) || wins_among(selection, after_last, picked);
  });
}

}  // namespace samebits
