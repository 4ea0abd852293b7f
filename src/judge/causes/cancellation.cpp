#include "judge/causes/causes.hpp"

namespace samebits::judging {

/// The failing rows lie far from zero, and are off by no more than rounding their squares explains.
Explanation cancellation(const Casebook& casebook) {
  if (!casebook.operation().is_spread()) return {};
  SumExaminer& examiner = *casebook.summing();
  const auto count = static_cast<Wide>(examiner.length());
  const auto fits_in = [&](const Grid& stored) {
    return casebook.share_of_failures([&](std::int64_t result) {
      Wide squares = 0;
      Wide allowed = 0;
      for (int part = 0; part < parts_of(casebook.trial().x().dtype()); ++part) {
        const Series x = examiner.elements(result, part);
        const Series squared = x.map([](Wide value) { return value * value; });
        const Totals of_x = totals_of(x);
        const Totals of_squares = totals_of(squared);
        squares += of_squares.sum;
        allowed += bounds_of_adding(squared, of_squares, examiner.accumulator()).realistic +
                   8 * stored.unit() * of_squares.sum +
                   2 * std::abs(of_x.sum) / count *
                       bounds_of_adding(x, of_x, examiner.accumulator()).realistic;
      }
      const Expectation due = examiner.expectation(result, 0);
      const double value = value_at(*examiner.got().values, result);
      const Wide exact = examiner.total_for(due.exact);
      if (!(squares > 4 * exact) || due.may_overflow) return false;
      // A NaN is what the root of a negative difference gives.
      if (std::isnan(value)) return casebook.trial().form() == Form::deviation && allowed >= exact;
      const Wide total = examiner.total_for(value);
      const Wide doubt = 8 * examiner.grid().unit() * std::abs(total);
      // Almost any lone value is that close, but a difference of large numbers has few digits.
      const auto is_coarse = [&](Wide of, Wide large, Wide within) {
        const Wide step = stored.ulp(static_cast<double>(large)) / 2;
        return within < step / 16 && std::abs(std::remainder(of, step)) <= within;
      };
      if (casebook.failures() == 1 && !casebook.trial().printing && total != 0 &&
          !is_coarse(total, squares, doubt) &&
          !is_coarse(total / count, squares / count, doubt / count))
        return false;
      return std::abs(total - exact) <= allowed + 4 * examiner.grid().unit() * exact;
    });
  };
  if (const double share = fits_in(examiner.accumulator()); share > 0)
    return {share, "", Support::symptom};
  return {fits_in(examiner.grid()), "", Support::signature};
}

}  // namespace samebits::judging
