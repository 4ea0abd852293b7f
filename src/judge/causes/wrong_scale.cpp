#include <set>

#include "core/text.hpp"
#include "judge/causes/causes.hpp"

namespace samebits::judging {
namespace {

/// Lists the factors that a wrong divisor gives. For each length n in the trial they are n, n / (n
/// - 1) and n over the right length, with their roots and reciprocals.
std::vector<double> usual_factors(const Casebook& casebook) {
  const Examiner& examiner = casebook.examiner();
  std::vector<std::int64_t> lengths = {examiner.length(), casebook.trial().x().size(),
                                       examiner.results()};
  for (const Shape& shape : {casebook.trial().x().shape(), examiner.shape()})
    lengths.insert(lengths.end(), shape.begin(), shape.end());
  std::vector<double> factors;
  for (const std::int64_t length : lengths) {
    const auto n = static_cast<double>(length);
    if (length < 2) continue;
    factors.insert(factors.end(), {n, std::sqrt(n), n / (n - 1), std::sqrt(n / (n - 1))});
    const double mix_up = n / static_cast<double>(examiner.length());
    if (length != examiner.length()) factors.insert(factors.end(), {mix_up, std::sqrt(mix_up)});
  }
  for (std::size_t i = factors.size(); i-- > 0;) factors.push_back(1 / factors[i]);
  return factors;
}

std::string about(double factor) {
  return concat("it is about ",
                std::abs(factor - 1) > 1e-3
                    ? format_number(factor, 5)
                    : concat(factor > 1 ? "1 + " : "1 - ", format_number(std::abs(factor - 1), 2)));
}

/// The bounds of a softmax are wide beside what a scale leaves of its errors, which is a few steps.
Explanation scaled_shares(const Casebook& casebook, double factor) {
  RoundingExaminer& examiner = *casebook.floating();
  const Grid grid = examiner.grid();
  if (casebook.distinct_failures() < 3 || std::abs(factor - 1) < 16 * grid.unit()) return {};
  std::set<std::int64_t> rows;
  const double share = casebook.share_of_failures([&](std::int64_t result) {
    rows.insert(examiner.source_of_error(result));
    const double value = value_at(*examiner.got().values, result);
    return std::abs(value - factor * examiner.expectation(result, 0).exact) <= 3 * grid.ulp(value);
  });
  // Within one row, any fault of the sum is a scale too.
  return {.share = share,
          .detail = about(factor),
          .support = Support::symptom,
          .is_usual = rows.size() > 2};
}

}  // namespace

Explanation wrong_scale(const Casebook& casebook) {
  RoundingExaminer* examiner = casebook.floating();
  if (examiner == nullptr) return {};
  const Tensor& values = *examiner->got().values;
  const int parts = parts_of(examiner->type());

  // The failure that is known most finely gives the factor.
  double factor = 0;
  double doubt = kInfinite;
  for (const std::int64_t result : casebook.failed()) {
    for (int part = 0; part < parts; ++part) {
      const Expectation due = examiner->expectation(result, part);
      const double value = value_at(values, result, part);
      const double relative = examiner->tolerance(due, due.exact) / std::abs(due.exact) +
                              examiner->tolerance({}, value) / std::abs(value);
      if (relative < doubt && std::isnormal(value / due.exact))
        std::tie(factor, doubt) = std::pair(value / due.exact, relative);
    }
  }
  if (doubt > 0.25) return {};
  doubt += 2 * examiner->grid().unit();

  const auto replay = [&](double by, double spread) {
    return casebook.share_fitting([&](std::int64_t result) {
      for (int part = 0; part < parts; ++part) {
        const Expectation due = examiner->expectation(result, part);
        const double value = value_at(values, result, part);
        const double scaled = by * due.exact;
        if (due.undefined || examiner->grid().round(scaled) == value ||
            (std::isnan(scaled) && std::isnan(value)))
          continue;
        const double allowed = std::abs(by) * examiner->tolerance(due, due.exact) +
                               examiner->tolerance({}, value) + spread * std::abs(scaled);
        if (!(std::abs(value - scaled) <= allowed) || std::isinf(allowed)) return false;
      }
      return true;
    });
  };
  for (const double usual :
       casebook.operation().is_elementwise() ? std::vector<double>() : usual_factors(casebook)) {
    // A factor within a step of 1 fits any small error.
    const double change = std::abs(usual - 1);
    if (std::abs(factor / usual - 1) > doubt || change < 2 * examiner->grid().unit()) continue;
    const bool fine = doubt < change / 8 || (doubt < change && casebook.distinct_failures() >= 3);
    if (!fine && casebook.failures() == 1 && doubt > change / 4) continue;
    if (const double share = replay(usual, 2 * examiner->grid().unit()); share > 0)
      return {share, concat("it is ", format_number(usual, 7)),
              fine ? Support::replay : Support::signature};
  }
  if (casebook.trial().form() == Form::softmax) {
    if (Explanation found = scaled_shares(casebook, factor); found.share > 0) return found;
  }
  if (casebook.distinct_failures() < 3 || doubt > std::abs(factor - 1) / 8) return {};
  return {replay(factor, doubt), about(factor), Support::signature};
}

}  // namespace samebits::judging
