#pragma once

#include <map>

#include "judge/rounding/rounding_examiner.hpp"
#include "judge/rounding/sum_bounds.hpp"
#include "judge/rounding/uncertainty.hpp"

namespace samebits::judging {

/// Judges the sums, and the statistics made from them.
class SumExaminer : public RoundingExaminer {
 public:
  explicit SumExaminer(const Trial& trial);

  [[nodiscard]] std::int64_t length() const override { return rows_[0].length; }
  Expectation expectation(std::int64_t result, int part) override;
  [[nodiscard]] bool has_simulations() const override;
  std::vector<double> simulate(std::int64_t result) override;
  [[nodiscard]] std::int64_t source_of_error(std::int64_t result) const override {
    return form_ == Form::cumsum ? along_.row_of(result) : result;
  }

  /// The terms that are added up for one part of a result.
  Series terms(std::int64_t result, int part);
  /// Makes a result of a total, by dividing it and taking a root where the operation does.
  [[nodiscard]] Wide finish(Wide total) const;
  /// The inverse of `finish`.
  [[nodiscard]] Wide total_for(Wide value) const;

  /// One part of the elements of an input that a result depends on.
  [[nodiscard]] Series elements(std::int64_t result, int part, int input = 0) const;
  /// What a mean or a variance divides by.
  [[nodiscard]] Wide divisor() const;
  [[nodiscard]] const Grid& accumulator() const { return accumulator_; }

 protected:
  /// The exact result, rounded to a double.
  virtual double exact(std::int64_t result, int part);
  /// The bias that a matrix product adds to this result, or 0 if there is none.
  [[nodiscard]] double bias_of(std::int64_t result) const {
    return bias_ ? value_at(*bias_, offset_at(bias_loops_, result)) : 0;
  }

 private:
  /// These bounds apply to a total, before `finish` makes a result of it.
  struct Estimate {
    Bounds bounds = {};
    /// `simulated`, `least` and `underflow` mean what they do in `Expectation`.
    Wide simulated = 0;
    Wide least = 0;
    /// What narrowing the operands can change at worst, and the root sum of squares of its parts.
    Wide narrowing = 0;
    Wide narrowing_squares = 0;
    Wide underflow = 0;
    bool may_overflow = false;
    bool finite = true;
  };

  [[nodiscard]] Tensor compute(bool wide) const;
  void lay_out();
  void lay_out_products();
  [[nodiscard]] Series scattered(std::int64_t result, int part) const;
  Wide mean_of(std::int64_t result, int part);

  void allow_for_threads(const Totals& totals, Estimate& estimate) const;
  void allow_for_declarations(const Totals& totals, Estimate& estimate) const;
  void allow_for_narrowing(std::int64_t result, int part, Estimate& estimate);
  [[nodiscard]] bool has_narrow_accumulator() const;
  /// Widens the estimate by the terms' radii, which come from the uncertainty `of` an input.
  static void add_radii(const Totals& radii, const Uncertainty& of, Estimate& estimate);
  [[nodiscard]] Estimate estimate_sum(const Series& terms) const;
  Estimate estimate_prefix(std::int64_t result, int part);
  Estimate estimate_products(std::int64_t result, int part);
  Estimate estimate_spread(std::int64_t result);
  /// Adds up the radii by which these elements of an input are uncertain.
  [[nodiscard]] Totals uncertainty_of(const Series& elements, int input = 0) const;

  Form form_;
  /// The inputs that hold terms, broadcast to one shape if they are multiplied, and their rows.
  std::vector<Tensor> arrays_;
  std::vector<Rows> rows_;
  std::vector<Uncertainty> uncertainties_;
  ResultAxis along_;
  Grid accumulator_ = {};
  /// The narrowest format that an intermediate value may be stored in.
  Grid stored_ = {};
  /// The format of stored partial sums, if one narrower than the accumulator is declared.
  std::optional<Grid> partials_;
  /// index_add keeps the places in `source` sorted by destination, and those destinations.
  std::vector<std::int64_t> places_;
  std::vector<std::int64_t> destinations_;

  std::optional<Tensor> bias_;
  Extents bias_loops_;

  std::optional<Tensor> wide_;
  std::optional<Tensor> means_;
  /// cumsum keeps, for each row and part, the estimate that serves the prefixes up to each length.
  std::map<std::pair<std::int64_t, int>, std::map<std::int64_t, std::optional<Estimate>>> prefixes_;
};

}  // namespace samebits::judging
