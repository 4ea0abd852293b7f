// Turns the bounds on adding terms into bounds on each kind of sum.

#include "judge/rounding/sum_examiner.hpp"

#include "core/arithmetic.hpp"
#include "judge/rounding/orders.hpp"

namespace samebits::judging {
namespace {

/// Under `partials`, a sum may be split into this many stored parts, as split-K does.
constexpr int kMostPartials = 16;

}  // namespace

bool SumExaminer::has_narrow_accumulator() const {
  return accumulator_.digits < Grid::of(working_dtype(part_dtype(type()))).digits;
}

bool SumExaminer::has_simulations() const {
  return has_narrow_accumulator() || partials_ || trial().narrows_operands();
}

std::vector<double> SumExaminer::simulate(std::int64_t result) {
  const Series all = terms(result, 0);
  std::vector<double> totals = add_in_usual_orders(all, accumulator_);
  if (trial().operation.is_spread()) {
    // A mean that is off adds its square for each term.
    const std::vector<double> sums = add_in_usual_orders(elements(result, 0), accumulator_);
    for (const double sum : sums) {
      const Wide off = sum / static_cast<Wide>(length()) - mean_of(result, 0);
      totals.push_back(static_cast<double>(totals_of(all).sum + length() * off * off));
    }
  }
  for (int parts = 2; partials_ && parts <= kMostPartials; parts *= 2) {
    totals.push_back(add_in_order(
        all, {1, std::max<std::int64_t>(ceil_div(all.length(), parts), 1)},
        [&](double x) { return accumulator_.round(x); },
        [&](double x) { return partials_->round(x); }));
  }
  std::vector<double> values;
  values.reserve(totals.size());
  for (const double total : totals) values.push_back(static_cast<double>(finish(total)));
  for (const auto& other : narrowed()) {
    const std::vector<double> more =
        static_cast<SumExaminer&>(*other).SumExaminer::simulate(result);
    values.insert(values.end(), more.begin(), more.end());
  }
  return values;
}

void SumExaminer::add_radii(const Totals& radii, const Uncertainty& of, Estimate& estimate) {
  if (!of.is_narrowing()) {
    estimate.bounds += radii.magnitude;
    return;
  }
  estimate.narrowing += radii.magnitude;
  estimate.narrowing_squares += radii.squares;
}

// The errors of rounding and of cutting the operands are known. Those of any other way make a
// random walk, which gets twice the root sum of squares of its largest steps.
void SumExaminer::allow_for_narrowing(std::int64_t result, int part, Estimate& estimate) {
  if (estimate.narrowing == 0) return;
  Wide known = 0;
  for (const auto& other : narrowed()) {
    const Wide total = total_for(static_cast<SumExaminer&>(*other).exact(result, part));
    known = std::max(known, std::abs(total - total_for(exact(result, part))));
    if (estimate.least == 0) continue;
    // Narrowing may have taken the largest term away.
    const Wide least = totals_of(static_cast<SumExaminer&>(*other).terms(result, part)).largest / 2;
    if (!(least > std::abs(estimate.least) / 2)) estimate.least = 0;
  }
  const Wide likely =
      std::min(known + 2 * std::sqrt(estimate.narrowing_squares), estimate.narrowing);
  estimate.bounds += {likely, estimate.narrowing};
  estimate.simulated += likely;
}

void SumExaminer::allow_for_declarations(const Totals& totals, Estimate& estimate) const {
  // However much a narrow sum of terms of one sign loses, it never falls.
  const bool has_one_sign = totals.magnitude <= std::abs(totals.sum) * (1 + 0x1p-20);
  const Wide least_kept =
      std::max(accumulator_.least_normal(), partials_ ? partials_->least_normal() : 0);
  if (has_narrow_accumulator() && has_one_sign && totals.largest > 4 * least_kept &&
      !trial().has_rounded_inputs())
    estimate.least = std::copysign(totals.largest / 2, totals.sum);
  if (!partials_) return;
  // At worst each of the 16 parts is added to a stored total, which is half of its peak on average.
  // That makes 8 roundings of the peak, and the 2 more are a margin.
  constexpr auto kRoundings = kMostPartials / 2 + 2;
  const Wide storing = kRoundings * partials_->unit() * totals.reach;
  estimate.bounds += {storing, 2 * kMostPartials * partials_->unit() * totals.magnitude};
  estimate.bounds += kMostPartials * underflow_of(*partials_);
  estimate.simulated += storing;
}

Totals SumExaminer::uncertainty_of(const Series& elements, int input) const {
  const Uncertainty& uncertainty = uncertainties_[input];
  if (uncertainty.is_none()) return {};
  return totals_of(elements.map([&](Wide x) { return uncertainty.radius(x); }));
}

// A library splits a long row among threads, and may store their totals in 16 bits. The length and
// the factors 2 and 3 are chosen, not derived.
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
  const int vaguer = form_ == Form::index_add &&
                             uncertainty_of(terms, 2).magnitude > uncertainty_of(terms).magnitude
                         ? 2
                         : 0;
  const Totals radii = uncertainty_of(terms, vaguer);
  // Terms that are not quite those that we see need not add exactly.
  if (radii.magnitude > 0 && estimate.bounds.rigorous == 0)
    estimate.bounds = {noise_of(totals, accumulator_),
                       totals.nonzero * accumulator_.unit() * totals.magnitude};
  estimate.simulated = estimate.bounds.realistic;
  add_radii(radii, uncertainties_[vaguer], estimate);
  allow_for_declarations(totals, estimate);
  if (flushes()) estimate.bounds += 2 * totals.nonzero * accumulator_.least_normal();
  estimate.may_overflow =
      totals.magnitude > (form_ == Form::mean ? stored_ : accumulator_).largest() ||
      totals.largest > stored_.largest() || (partials_ && totals.reach > partials_->largest());
  if (trial().operation.is_plain_sum()) allow_for_threads(totals, estimate);
  if (form_ != Form::mean) return estimate;
  // Each term may be divided before it is added, so a term can round more often than in a sum.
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
  if (!estimate) {
    estimate = estimate_sum(whole.head(length));
    estimate->least = 0;
  }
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
  Estimate of_inputs;
  for (int x_part = 0; x_part < parts_of(input_type); ++x_part) {
    const Series x = elements(result, x_part);
    const Series y = form_ == Form::norm ? x : elements(result, x_part ^ part, 1);
    // Two factors of 26 bits have a product that a double holds exactly. Longer ones may not.
    for (const Series& factors : {x, y}) {
      if (exact)
        factors.for_each([&](Wide factor) {
          exact = exact && Grid{26, 1023}.round(static_cast<double>(factor)) == factor;
        });
    }
    const Uncertainty& of_x = uncertainties_.front();
    const Uncertainty& of_y = uncertainties_[form_ == Form::norm ? 0 : 1];
    if (of_x.is_none() && of_y.is_none()) continue;
    const Totals radii = totals_of(x.zip(y, [&](Wide a, Wide b) {
      return std::abs(a) * of_y.radius(b) + (std::abs(b) + of_y.radius(b)) * of_x.radius(a);
    }));
    add_radii(radii, of_x.is_none() || (of_x.is_narrowing() && !of_y.is_none()) ? of_y : of_x,
              of_inputs);
  }
  estimate.narrowing = of_inputs.narrowing;
  estimate.narrowing_squares = of_inputs.narrowing_squares;
  if (!exact || of_inputs.bounds.rigorous + of_inputs.narrowing > 0) {
    if (estimate.bounds.rigorous == 0)
      estimate.bounds = {noise_of(totals, accumulator_),
                         totals.nonzero * accumulator_.unit() * totals.magnitude};
    estimate.bounds += 2 * accumulator_.unit() * totals.magnitude;
    if (is_complex(input_type) || form_ == Form::norm)
      estimate.bounds.realistic += drift_of_repeats(products, totals, accumulator_);
    estimate.underflow = totals.nonzero * underflow_of(accumulator_);
  }
  estimate.simulated = estimate.bounds.realistic;
  estimate.bounds += of_inputs.bounds;
  allow_for_declarations(totals, estimate);
  if (bias_) {
    // The product may be stored before the bias is added.
    const Wide bias = bias_of(result);
    if (stored_.digits < accumulator_.digits)
      estimate.bounds += stored_.unit() * std::abs(totals.sum - bias) + stored_.least() / 2;
    if (trial().inputs[2].printing) estimate.bounds += uncertainties_[2].radius(bias);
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
      totals.largest > stored_.largest() || (partials_ && totals.reach > partials_->largest());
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
    const Bounds adding = bounds_of_deviations(x, centre, accumulator_, stored_);
    estimate.bounds += adding;
    if (has_narrow_accumulator()) estimate.simulated += adding.realistic;
    if (partials_) {
      // The mean may have been made of stored sums too.
      const Wide off = kMostPartials * partials_->unit() * totals.reach / length();
      estimate.bounds += kMostPartials * partials_->unit() * total + length() * off * off;
    }
    // By Cauchy-Schwarz, this is the most that uncertain inputs can move the sum of squares.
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
  const bool root = trial().operation.is_rooted();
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

  allow_for_narrowing(result, part, estimate);
  // Underflow is plain rounding unless a root lifts it into the range of normal results.
  if (flushes() || (!root && form_ != Form::mean))
    estimate.bounds += std::exchange(estimate.underflow, 0);
  const Wide value = std::min<Wide>(std::abs(due.exact), std::numeric_limits<double>::max());
  const auto finished = [&](Wide error) {
    error /= divisor();
    if (!root || error == 0) return error;
    // This is value - sqrt(value^2 - error), written so that it does not cancel.
    return error >= value * value ? std::max(value, std::sqrt(error))
                                  : error / (value + std::sqrt(value * value - error));
  };
  due.realistic = static_cast<double>(finished(estimate.bounds.realistic));
  due.rigorous =
      static_cast<double>(finished(std::max(estimate.bounds.rigorous, estimate.bounds.realistic)));
  due.simulated = std::min(static_cast<double>(finished(estimate.simulated)), due.realistic);
  if (const Wide least = finish(estimate.least); std::abs(least) > 2 * stored_.least_normal())
    due.least = static_cast<double>(least);
  due.underflow = static_cast<double>(finished(estimate.underflow));
  if (form_ == Form::mean || spread || root) {
    // The quotient and the root get 4 u between them, and may first be stored in 16 bits.
    const Wide stores = stored_.digits < accumulator_.digits ? stored_.unit() : 0;
    due.widen(static_cast<double>((4 * accumulator_.unit() + stores) * value) +
              (flushes() ? grid().least_normal() : 0));
    if (form_ == Form::mean) due.widen(grid().least());
  }
  return due;
}

}  // namespace samebits::judging
