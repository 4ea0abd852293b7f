#pragma once

#include "judge/function/model.hpp"
#include "judge/function/overall.hpp"

namespace samebits::judging {

/// A function, with what the other side gave for it.
struct Submission {
  const Function& function;
  std::vector<Output> outputs;
  /// Other results that are honest too, each with an array for each output.
  std::vector<Tensors> alternatives = {};
};

/// All outputs beside the honest runs of one model.
class Hearing {
 public:
  Hearing(const Submission& submission, const Allowance& allowance, int runs = kRuns);

  [[nodiscard]] const Submission& submission() const { return *submission_; }
  [[nodiscard]] const Allowance& allowance() const { return allowance_; }
  [[nodiscard]] const std::vector<OutputComparison>& comparisons() const { return comparisons_; }
  [[nodiscard]] const std::vector<Overall>& overalls() const { return overalls_; }

  [[nodiscard]] std::int64_t failures() const { return failures_; }
  [[nodiscard]] bool passes() const;
  /// The largest ratio of an element's error to its bound, if any fails.
  [[nodiscard]] double worst_ratio() const { return worst_ratio_; }

 private:
  void assess();

  const Submission* submission_;
  Allowance allowance_;
  std::vector<OutputComparison> comparisons_;
  std::vector<Overall> overalls_;
  std::int64_t failures_ = 0;
  double worst_ratio_ = 0;
};

/// The first hearing that passes, among those of the kinds of honest work that cost more to try or
/// see less. If none does, the plain one.
Hearing hear_function(const Submission& submission, const Allowance& allowance);

/// The counts of a few runs, if those already show that a hearing would pass.
std::optional<Tally> pass_early(const Submission& submission, const Allowance& allowance);

}  // namespace samebits::judging
