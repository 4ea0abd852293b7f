#pragma once

#include <functional>
#include <map>
#include <vector>

#include "judge/order/picking.hpp"
#include "judge/rounding/sum_examiner.hpp"

namespace samebits::judging {

/// What stands behind an explanation.
enum class Support : std::uint8_t {
  replay,     ///< The fault was carried out, and gave these results.
  symptom,    ///< The results show it on their face.
  signature,  ///< They look as it would leave them. It is named only if no replay explains them.
};

/// A bounded sample of the results that failed and of those that passed. A fault that is really
/// there must fit both: it produces the failures, and would have let the others pass.
class Casebook {
 public:
  /// Says whether a result of a changed trial counts as reproduced, besides those that pass.
  using Accept = std::function<bool(Examiner& changed, std::int64_t result)>;

  explicit Casebook(Examiner& examiner);

  /// Must be called, in order, for every result that is not identical to ours.
  void add(std::int64_t result, const Assessment& assessment);

  [[nodiscard]] Examiner& examiner() const { return examiner_; }
  [[nodiscard]] const Trial& trial() const { return examiner_.trial(); }
  [[nodiscard]] const Operation& operation() const { return trial().operation; }
  // Each is null for another kind of operation; `floating` also for integer results.
  [[nodiscard]] PickingExaminer* picking() const {
    return dynamic_cast<PickingExaminer*>(&examiner_);
  }
  [[nodiscard]] SumExaminer* summing() const { return dynamic_cast<SumExaminer*>(&examiner_); }
  [[nodiscard]] RoundingExaminer* floating() const;

  [[nodiscard]] std::int64_t failures() const { return failures_; }
  [[nodiscard]] std::int64_t count(Verdict verdict) const {
    return verdicts_.at(static_cast<int>(verdict));
  }
  /// How many results pass as another choice among equals.
  [[nodiscard]] std::int64_t other_ties() const { return other_ties_; }
  [[nodiscard]] double share_with(Flaw flaw) const;
  /// A sample of the failures, in order. It always holds the very first.
  [[nodiscard]] const std::vector<std::int64_t>& failed() const { return failed_; }
  [[nodiscard]] const std::vector<std::int64_t>& passed() const;
  /// Picks `count` results spread over all of them, in order.
  [[nodiscard]] std::vector<std::int64_t> spread(std::int64_t count) const;

  /// How many different right answers the sampled failures have.
  [[nodiscard]] std::int64_t distinct_failures() const;
  /// About how many bits of the failures a fault must get right, and so how far from chance it is.
  [[nodiscard]] double evidence_bits() const;
  /// How much it counts that a fault reproduces the failures. 8 bits are odds of 1 in 256.
  [[nodiscard]] Support support_of_replay() const {
    return evidence_bits() >= 8 ? Support::replay : Support::signature;
  }

  /// A replay computes the operation again, on a copy of the inputs.
  [[nodiscard]] bool can_replay() const;

  /// The share of the failures that pass in a changed trial with the same results. It is 0 if it is
  /// below `least`, or if the change fails a like share of those that passed.
  [[nodiscard]] double replay(const Trial& changed, double least = kNearlyAll,
                              const Accept& accept = {}) const;

  /// Like `replay`, but it applies a test to the results as they are.
  [[nodiscard]] double share_fitting(const std::function<bool(std::int64_t)>& fits,
                                     double least = kNearlyAll) const;
  /// Like `share_fitting`, but it ignores the results that passed.
  [[nodiscard]] double share_of_failures(const std::function<bool(std::int64_t)>& fits,
                                         double least = kNearlyAll) const;

  static constexpr double kNearlyAll = 0.9;

 private:
  [[nodiscard]] double least_of_passed(double least) const;

  Examiner& examiner_;
  std::size_t sample_size_;
  std::vector<std::int64_t> failed_;
  /// One failure in this many is kept.
  std::int64_t thinning_ = 1;
  std::int64_t failures_ = 0;
  std::int64_t other_ties_ = 0;
  std::array<std::int64_t, kVerdictCount> verdicts_ = {};
  std::map<Flaw, std::int64_t> flaws_;
  mutable std::optional<std::vector<std::int64_t>> passed_;
};

}  // namespace samebits::judging
