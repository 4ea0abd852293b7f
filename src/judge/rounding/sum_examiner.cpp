// From the bounds on adding to those on each kind of sum.

#include "judge/rounding/sum_examiner.hpp"

namespace samebits::judging {

Totals SumExaminer::uncertainty_of(const Series& elements, int input) const {
  const Uncertainty& uncertainty = uncertainties_[input];
  if (uncertainty.is_none()) return {};
  return totals_of(elements.map([&](Wide x) { return uncertainty.radius(x); }));
}

// A library splits a long row among threads, and may store their totals in 16 bits.
void SumExaminer::allow_for_threads(const Totals& totals, Estimate& estimate) const {
  constexpr std::int64_t kLongestUnshared = 1 << 14;
  if (length() <= kLongestUnshared || stored_.digits >= accumulator_.digits) return;
  estimate.bounds += stored_.unit() * (2 * totals.peak + 3 * std::sqrt(totals.squares));
  estimate.may_overflow = estimate.may_overflow || totals.reach > stored_.largest();
}

SumExaminer::Estimate SumExaminer::estimate_sum(const Series& terms) const {
  const Totals totals = totals_of(terms);
  Estimate estimate{.bounds = bounds_of_adding(terms, totals, accumulator_),
                    .finite = totals.finite};
  Wide spread = uncertainty_of(terms).magnitude;
  if (form_ == Form::index_add) spread = std::max(spread, uncertainty_of(terms, 2).magnitude);
  // Terms that are not quite those that we see need not add exactly.
  if (spread > 0 && estimate.bounds.rigorous == 0)
    estimate.bounds = {noise_of(totals, accumulator_),
                       totals.nonzero * accumulator_.unit() * totals.magnitude};
  estimate.bounds += spread;
  if (trial().flushes) estimate.bounds += 2 * totals.nonzero * accumulator_.least_normal();
  estimate.may_overflow =
      totals.magnitude > (form_ == Form::mean ? stored_ : accumulator_).largest() ||
      totals.largest > stored_.largest();
  if (form_ <= Form::mean) allow_for_threads(totals, estimate);
  if (form_ != Form::mean) return estimate;
  // Each term may be divided before it is added.
  estimate.bounds.rigorous += (totals.nonzero + 2) * accumulator_.unit() * totals.magnitude;
  estimate.underflow = totals.nonzero * divisor() * underflow_of(accumulator_);
  return estimate;
}

// A longer prefix's bounds serve a shorter one, as long as it is not much longer or much larger.
SumExaminer::Estimate SumExaminer::estimate_prefix(std::int64_t result, int part) {
  const std::int64_t row = along_.row_of(result);
  // Rows of earlier planes do not come again.
  prefixes_.erase(prefixes_.begin(), prefixes_.lower_bound({row - row % along_.stride, 0}));
  auto& estimates = prefixes_[{row, part}];
  const Series whole = elements(result, part);
  if (estimates.empty()) {
    std::int64_t length = 0;
    std::int64_t start_length = 0;
    Wide magnitude = 0;
    Wide start_magnitude = 0;
    whole.for_each([&](Wide term) {
      magnitude += std::abs(term);
      const bool outgrown = std::isfinite(start_magnitude) && !(magnitude <= 2 * start_magnitude);
      if (outgrown || length >= 2 * start_length) {
        estimates[length];
        start_length = length + 1;
        start_magnitude = magnitude;
      }
      ++length;
    });
    estimates[length];
  }
  auto& [length, estimate] = *estimates.upper_bound(along_.position_of(result));
  if (!estimate) estimate = estimate_sum(whole.head(length));
  return *estimate;
}

SumExaminer::Estimate SumExaminer::estimate_products(std::int64_t result, int part) {
  const Series products = terms(result, part);
  const Totals totals = totals_of(products);
  const DType input_type = trial().x().dtype();
  Estimate estimate{.bounds = bounds_of_adding(products, totals, accumulator_),
                    .finite = totals.finite};
  // Scaling by the largest element, to stay in range, rounds every term of a norm.
  bool exact = form_ != Form::norm && estimate.bounds.rigorous == 0 &&
               totals.largest >= accumulator_.least_normal() / accumulator_.unit();
  Wide spread = 0;
  for (int x_part = 0; x_part < parts_of(input_type); ++x_part) {
    const Series x = elements(result, x_part);
    const Series y = form_ == Form::norm ? x : elements(result, x_part ^ part, 1);
    // Longer factors have products that even our wide numbers round.
    for (const Series& factors : {x, y}) {
      if (exact)
        factors.for_each([&](Wide factor) {
          exact = exact && Grid{26, 1023}.round(static_cast<double>(factor)) == factor;
        });
    }
    const Uncertainty& of_x = uncertainties_.front();
    const Uncertainty& of_y = uncertainties_[form_ == Form::norm ? 0 : 1];
    if (of_x.is_none() && of_y.is_none()) continue;
    spread +=
        totals_of(x.zip(y, [&](Wide a, Wide b) {
          return std::abs(a) * of_y.radius(b) + (std::abs(b) + of_y.radius(b)) * of_x.radius(a);
        })).magnitude;
  }
  if (!exact || spread > 0) {
    if (estimate.bounds.rigorous == 0)
      estimate.bounds = {noise_of(totals, accumulator_),
                         totals.nonzero * accumulator_.unit() * totals.magnitude};
    estimate.bounds += 2 * accumulator_.unit() * totals.magnitude + spread;
    if (is_complex(input_type) || form_ == Form::norm)
      estimate.bounds.realistic += drift_of_repeats(products, totals, accumulator_);
    estimate.underflow = totals.nonzero * underflow_of(accumulator_);
  }
  if (bias_) {
    // The product may be stored before the bias is added.
    const Wide bias = bias_of(result);
    const Wide stores = stored_.digits < accumulator_.digits ? stored_.unit() : 0;
    estimate.bounds += stores * std::abs(totals.sum - bias) +
                       (trial().inputs[2].printing ? uncertainties_[2].radius(bias) : 0);
  }
  if (stored_.digits < accumulator_.digits && form_ != Form::matmul) {
    // Each product may be stored in 16 bits before it is added.
    const Totals lost = totals_of(products.map([format = stored_.unbounded()](Wide term) {
      return format.round(static_cast<double>(term)) - term;
    }));
    estimate.bounds += {lost.peak, lost.magnitude};
    products.for_each([&](Wide term) {
      if (std::abs(term) < stored_.least_normal())
        estimate.underflow += std::min<Wide>(std::abs(term), underflow_of(stored_));
    });
  }
  if (form_ == Form::norm)
    estimate.bounds.rigorous += (totals.nonzero + 8) * accumulator_.unit() * totals.magnitude;
  estimate.may_overflow =
      totals.magnitude > (form_ == Form::norm ? stored_ : accumulator_).largest() ||
      totals.largest > stored_.largest();
  allow_for_threads(totals, estimate);
  return estimate;
}

SumExaminer::Estimate SumExaminer::estimate_spread(std::int64_t result) {
  Estimate estimate;
  for (int part = 0; part < parts_of(trial().x().dtype()); ++part) {
    const Series x = elements(result, part);
    const Wide centre = mean_of(result, part);
    const Totals totals = totals_of(x);
    const Wide total = totals_of(x.map([=](Wide value) { return value - centre; })).squares;
    const Wide radii = uncertainty_of(x).squares;
    estimate.bounds += bounds_of_deviations(x, centre, accumulator_, stored_);
    estimate.bounds += 2 * std::sqrt(total * radii) + radii;
    estimate.finite = estimate.finite && totals.finite;
    estimate.may_overflow = estimate.may_overflow || std::max(totals.magnitude, totals.squares) *
                                                             parts_of(trial().x().dtype()) >
                                                         stored_.largest();
    estimate.underflow += 2 * static_cast<Wide>(length()) * underflow_of(stored_);
  }
  return estimate;
}

Expectation SumExaminer::expectation(std::int64_t result, int part) {
  if (!is_floating(type())) return {};
  Expectation due{.exact = exact(result, part)};
  const bool spread = trial().operation.is_spread();
  const bool root = form_ == Form::norm || form_ == Form::deviation;
  due.undefined = spread && divisor() <= 0;
  if (divisor() <= 0) return due;

  Estimate estimate = spread                  ? estimate_spread(result)
                      : form_ == Form::cumsum ? estimate_prefix(result, part)
                      : form_ == Form::norm || trial().operation.is_product()
                          ? estimate_products(result, part)
                          : estimate_sum(terms(result, part));
  due.may_overflow = estimate.may_overflow;
  due.non_negative = spread || root;
  // A complex product or quotient mixes the parts, and a scaled norm lets infinity beat NaN.
  if (is_complex(type()) && (form_ == Form::mean || form_ == Form::vecdot))
    due.any_non_finite =
        !std::isfinite(value_at(*ours().values, result, 0) + value_at(*ours().values, result, 1));
  if ((spread || root) && std::isnan(due.exact)) due.any_non_finite = true;
  if (!estimate.finite) {
    due.may_overflow = due.may_overflow && std::isinf(due.exact);
    return due;
  }

  // Underflow is plain rounding unless a root lifts it into the range of normal results.
  if (trial().flushes || (!root && form_ != Form::mean))
    estimate.bounds += std::exchange(estimate.underflow, 0);
  const Wide value = std::min<Wide>(std::abs(due.exact), std::numeric_limits<double>::max());
  const auto finished = [&](Wide error) {
    error /= divisor();
    if (!root || error == 0) return error;
    // The root of either end, without the difference that would cancel.
    return error >= value * value ? std::max(value, std::sqrt(error))
                                  : error / (value + std::sqrt(value * value - error));
  };
  due.realistic = static_cast<double>(finished(estimate.bounds.realistic));
  due.rigorous =
      static_cast<double>(finished(std::max(estimate.bounds.rigorous, estimate.bounds.realistic)));
  due.underflow = static_cast<double>(finished(estimate.underflow));
  if (form_ == Form::mean || spread || root) {
    // The quotient and the root, each of which may first be stored in 16 bits.
    const Wide stores = stored_.digits < accumulator_.digits ? stored_.unit() : 0;
    due.widen(static_cast<double>((4 * accumulator_.unit() + stores) * value) +
              (trial().flushes ? grid().least_normal() : 0));
    if (form_ == Form::mean) due.widen(grid().least());
  }
  return due;
}

}  // namespace samebits::judging
