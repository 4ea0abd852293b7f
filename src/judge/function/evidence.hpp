#pragma once

#include "judge/function/hearing.hpp"
#include "judge/function/widened.hpp"

namespace samebits::judging {

/// How well some other results match those that were given.
struct Fit {
  /// It grows with the logarithm of each error, so that a few elements cannot outweigh the rest.
  double loss = HUGE_VAL;
  bool explains = false;
};

/// A sample of a failed hearing's elements, against which changed functions are tried.
class Evidence {
 public:
  /// A value for each element of the sample.
  using Guess = std::vector<double>;

  struct Element {
    int output;
    std::int64_t place;
    double got, exact, scale;
    bool fails;
  };

  explicit Evidence(const Hearing& hearing);

  [[nodiscard]] const Hearing& hearing() const { return hearing_; }
  [[nodiscard]] const Function& function() const { return hearing_.submission().function; }
  [[nodiscard]] const std::vector<Element>& elements() const { return elements_; }

  /// Runs the changed function in doubles.
  Guess evaluate(const Mutation& mutation);
  [[nodiscard]] Fit fit(const Guess& guess) const;
  /// That of the exact results.
  [[nodiscard]] double loss() const { return loss_; }

  /// The multiple of the step from `from` to `to` that comes nearest to the given results, and the
  /// share of their distance from `from` that it removes.
  [[nodiscard]] std::pair<double, double> project(const Guess& from, const Guess& to) const;
  [[nodiscard]] Guess exact() const;

  /// Counts runs of the function against the budget of the search.
  void spend(double runs) { spent_ += runs; }
  /// Whether that share of the budget is left for so many runs.
  [[nodiscard]] bool affords(double runs, double share = 1) const {
    return spent_ + runs <= budget_ * share;
  }

 private:
  [[nodiscard]] double distance(const Element& element, double value) const;

  const Hearing& hearing_;
  std::vector<Element> elements_;
  double loss_ = 0;
  double budget_;
  double spent_ = 0;
};

}  // namespace samebits::judging
