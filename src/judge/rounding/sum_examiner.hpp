#pragma once

#include <map>

#include "judge/rounding/rounding_examiner.hpp"
#include "judge/rounding/sum_bounds.hpp"
#include "judge/rounding/uncertainty.hpp"

namespace samebits::judging {

/// For the sums, and the statistics made from them.
class SumExaminer : public RoundingExaminer {
 public:
  explicit SumExaminer(const Trial& trial);

  [[nodiscard]] std::int64_t length() const override { return rows_[0].length; }
  Expectation expectation(std::int64_t result, int part) override;

  /// What is added up for one part of a result, and what is then made of the total.
  Series terms(std::int64_t result, int part);
  [[nodiscard]] Wide finish(Wide total) const;
  /// The inverse of `finish`.
  [[nodiscard]] Wide total_for(Wide value) const;

  /// One part of the elements of an input that a result depends on.
  [[nodiscard]] Series elements(std::int64_t result, int part, int input = 0) const;
  /// What a mean or a variance divides by.
  [[nodiscard]] Wide divisor() const;
  [[nodiscard]] const Grid& accumulator() const { return accumulator_; }

 protected:
  /// To the precision of a double.
  virtual double exact(std::int64_t result, int part);
  /// Of a matrix product, or 0.
  [[nodiscard]] double bias_of(std::int64_t result) const {
    return bias_ ? value_at(*bias_, offset_at(bias_loops_, result)) : 0;
  }

 private:
  /// Bounds on a total, before `finish`.
  struct Estimate {
    Bounds bounds = {};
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
  [[nodiscard]] Estimate estimate_sum(const Series& terms) const;
  Estimate estimate_prefix(std::int64_t result, int part);
  Estimate estimate_products(std::int64_t result, int part);
  Estimate estimate_spread(std::int64_t result);
  /// Of the radii of an input's elements.
  [[nodiscard]] Totals uncertainty_of(const Series& elements, int input = 0) const;

  Form form_;
  /// The inputs that hold terms, broadcast to one shape if they are multiplied, and their rows.
  std::vector<Tensor> arrays_;
  std::vector<Rows> rows_;
  std::vector<Uncertainty> uncertainties_;
  ResultAxis along_;
  Grid accumulator_ = {};
  /// The narrowest format that steps between may be stored in.
  Grid stored_ = {};
  /// For index_add: the places in `source` by destination, and those destinations.
  std::vector<std::int64_t> places_;
  std::vector<std::int64_t> destinations_;

  std::optional<Tensor> bias_;
  Extents bias_loops_;

  std::optional<Tensor> wide_;
  std::optional<Tensor> means_;
  /// For cumsum, by row and part: the estimate that serves the prefixes up to each length.
  std::map<std::pair<std::int64_t, int>, std::map<std::int64_t, std::optional<Estimate>>> prefixes_;
};

}  // namespace samebits::judging
