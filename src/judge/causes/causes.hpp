#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

#include "judge/selection.hpp"

namespace samebits {

struct Evidence {
  std::int64_t row;
  Answer answer;
  Flaw flaw;
};

/// A bounded sample of the answers that failed and of those that passed. A fault that is really
/// there must fit both: it produces the failures, and would have let the others pass.
class Casebook {
 public:
  explicit Casebook(const Selection& selection);

  void add(const Evidence& evidence);

  /// Best first.
  [[nodiscard]] std::vector<Cause> causes() const;

  [[nodiscard]] const Selection& selection() const { return selection_; }

  /// Replays copy a row as 64-bit keys, so they leave very long rows alone.
  [[nodiscard]] bool can_replay() const {
    return selection_.rows().length <= std::int64_t{1} << 27;
  }

  /// For a fault with a signature of its own: the share of the failures that `fits`.
  template <class Fits>
  [[nodiscard]] double share_fitting(const Fits& fits) const {
    return static_cast<double>(std::count_if(failed_.begin(), failed_.end(), fits)) /
           static_cast<double>(failed_.size());
  }

  /// For a fault that one answer could match by chance.
  template <class Fits>
  [[nodiscard]] bool all_fit(const Fits& fits) const {
    return std::all_of(failed_.begin(), failed_.end(), fits) &&
           std::all_of(passed_.begin(), passed_.end(), fits);
  }

 private:
  const Selection& selection_;
  std::size_t sample_size_;
  std::vector<Evidence> failed_;
  std::vector<Evidence> passed_;
  std::map<Flaw, std::int64_t> flaws_;
  std::int64_t failures_ = 0;
};

/// Whether an answer is in range and agrees with itself, yet picked a loser.
inline bool picked_a_loser(const Evidence& evidence) { return evidence.flaw == Flaw::loser; }

/// The key that such an answer, or one that passed, picked.
std::int64_t picked_key(const Selection& selection, const Evidence& evidence);

/// Whether `key` would have won, perhaps in a tie, had the row been `keys`.
bool wins_among(const Selection& selection, const std::vector<std::int64_t>& keys,
                std::int64_t key);

// One unit per cause. Each returns the share of the failures that it explains.
double index_overflow(const Casebook& casebook);
double index_offset(const Casebook& casebook);
double nan_dropped(const Casebook& casebook);
double flush_to_zero(const Casebook& casebook);
double start_value(const Casebook& casebook);
double tail_skipped(const Casebook& casebook);

}  // namespace samebits
