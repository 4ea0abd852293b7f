// Turns the bounds on a result into its verdict.

#include "judge/rounding/rounding_examiner.hpp"

#include "core/text.hpp"

namespace samebits::judging {

const std::vector<std::unique_ptr<RoundingExaminer>>& RoundingExaminer::narrowed() {
  if (narrowed_) return *narrowed_;
  narrowed_.emplace();
  if (!trial().narrows_operands()) return *narrowed_;
  for (const auto narrow : {&Grid::round, &Grid::truncate}) {
    Trial changed = trial().with_operands(*trial().options.operands, narrow);
    changed.options.operands.reset();
    narrowed_->emplace_back(static_cast<RoundingExaminer*>(examine(changed).release()));
  }
  return *narrowed_;
}

std::optional<Grid> RoundingExaminer::narrower_output() const {
  const std::optional<DType> own = trial().output_type;
  return own && !Grid::of(*own).holds_all_of(grid()) ? std::optional(Grid::of(*own)) : std::nullopt;
}

double RoundingExaminer::realistic_bound(const Expectation& due, bool is_above) const {
  const double side = is_above ? due.above : due.below;
  if (trial().tightening == 1) return due.realistic + side;
  const double whole = due.simulated + std::max(due.below, due.above);
  return due.realistic - due.simulated + std::min(due.simulated + side, trial().tightening * whole);
}

double RoundingExaminer::tolerance(const Expectation& due, double value) const {
  if (!is_floating(type())) return due.realistic;
  // The exact value of a float64 result is itself known only to half a step.
  const double steps = grid().digits == 53 && due.rigorous > 0 ? 1 : 0.5;
  const double size = std::max(std::abs(value), std::abs(due.exact));
  const double step = grid().ulp(std::min(size, grid().largest()));
  const double printed = trial().printing ? printed_radius(trial().printing, value) + step / 2 : 0;
  const std::optional<Grid> output = narrower_output();
  const double stored = output ? output->ulp(std::min(size, output->largest())) / 2 : 0;
  return realistic_bound(due, value > due.exact) + steps * step + printed + stored;
}

std::optional<double> RoundingExaminer::sensitivity() {
  if (!is_floating(type())) return std::nullopt;
  // A bound reads all of its result's terms, so long sums get a smaller sample.
  const std::int64_t count = std::min(
      results(), std::clamp<std::int64_t>((1 << 16) / std::max<std::int64_t>(length(), 1), 1, 64));
  double least = kInfinite;
  for (std::int64_t i = 0; i < count; ++i) {
    const Expectation due = expectation(sampled_place(i, results() / count), 0);
    const double relative = tolerance(due, due.exact) / std::abs(due.exact);
    if (!due.undefined && relative < least) least = relative;
  }
  return least < kInfinite ? std::optional(least) : std::nullopt;
}

Assessment RoundingExaminer::assess_number(const Expectation& due, double value) const {
  const Assessment left_range{Verdict::suspect, Flaw::left_range, kInfinite};
  const Assessment too_far{Verdict::wrong, Flaw::too_far, kInfinite};
  if (due.undefined || (due.any_non_finite && !std::isfinite(value)))
    return {Verdict::valid, Flaw::undefined};
  // A narrow output saturates or overflows, to NaN if it has no infinity.
  if (const std::optional<Grid> output = narrower_output();
      output && std::abs(due.exact) + tolerance(due, due.exact) >= output->largest()) {
    const bool has_left = std::abs(value) >= output->largest() && (value > 0) == (due.exact > 0);
    if (has_left || (std::isnan(value) && is_storage(*trial().output_type)))
      return {Verdict::rounding};
  }
  if (std::isnan(value)) return due.may_overflow ? left_range : too_far;
  if (std::isnan(due.exact)) return {Verdict::wrong, Flaw::lost_nan, kInfinite};
  if (due.non_negative && value < 0) return too_far;
  if (due.least != 0 && value / due.least < 1 && !trial().printing && !narrower_output())
    return too_far;

  // Infinity stands for every number past the largest.
  const double largest = grid().largest();
  const bool beyond = std::isinf(value);
  if (beyond && grid().round(due.exact) == value) return {Verdict::rounding};
  if (std::isinf(due.exact) && !due.may_overflow) return too_far;
  const double exact = std::clamp(due.exact, -std::numeric_limits<double>::max(),
                                  std::numeric_limits<double>::max());
  const double error = std::abs(std::clamp(value, -largest, largest) - exact);
  const double allowed = tolerance(due, value);
  const double ratio = error / allowed;
  const bool only_ours =
      due.rigorous == 0 && due.realistic == 0 && !trial().printing && !narrower_output();
  if (!only_ours && error <= allowed) {
    return {
        Verdict::rounding, Flaw::none, std::isnan(ratio) ? 0 : ratio,
        due.realistic + std::max(due.below, due.above) > std::max(due.scale, std::abs(exact)) / 10};
  }
  if ((beyond && due.may_overflow) || (value == 0 && due.may_vanish)) return left_range;
  if (due.underflow > allowed && error <= allowed + due.underflow)
    return {Verdict::suspect, Flaw::left_range, ratio};
  const bool possible =
      !only_ours &&
      error <= allowed + std::max(due.rigorous - realistic_bound(due, value > due.exact), 0.0) +
                   due.underflow;
  return {possible ? Verdict::suspect : Verdict::wrong, Flaw::too_far,
          beyond || std::isnan(ratio) ? kInfinite : std::max(ratio, std::nextafter(1.0, 2.0))};
}

std::optional<Assessment> RoundingExaminer::assess_as_equal(std::int64_t result, int part) const {
  const Assessment other_bits{Verdict::valid, Flaw::other_bits};
  if (bits_at(*got().values, result, part) == bits_at(*ours().values, result, part))
    return trial().output_was_rounded ? other_bits : Assessment();
  const double value = value_at(*got().values, result, part);
  const double our_value = value_at(*ours().values, result, part);
  if (std::isnan(value) && std::isnan(our_value)) return Assessment();
  if (const double radius = printed_radius(trial().printing, value);
      radius > 0 && std::abs(value - our_value) <= radius + std::min(radius, grid().ulp(value) / 2))
    return Assessment();
  if (value == our_value) return other_bits;
  const std::optional<Grid> output = narrower_output();
  return output && output->round(our_value) == value ? std::optional(Assessment()) : std::nullopt;
}

Assessment RoundingExaminer::assess_part(std::int64_t result, int part) {
  const double value = value_at(*got().values, result, part);
  if (is_floating(type())) {
    const std::optional<Assessment> equal = assess_as_equal(result, part);
    return equal ? *equal : assess_number(expectation(result, part), value);
  }
  if (bits_at(*got().values, result) == bits_at(*ours().values, result)) return {};
  const double our_value = value_at(*ours().values, result);
  if (type() == DType::boolean && value == our_value) return {Verdict::valid, Flaw::other_bits};
  const Expectation due = expectation(result, part);
  if (due.undefined) return {Verdict::valid, Flaw::undefined};
  if (due.realistic > 0 && std::abs(value - our_value) <= due.realistic) return {Verdict::rounding};
  return {Verdict::wrong, Flaw::too_far, std::abs(value - our_value)};
}

Assessment RoundingExaminer::assess(std::int64_t result) {
  const Assessment real = assess_part(result, 0);
  if (!is_complex(type())) return real;
  const Assessment imaginary = assess_part(result, 1);
  return std::pair(imaginary.verdict, imaginary.ratio) > std::pair(real.verdict, real.ratio)
             ? imaginary
             : real;
}

std::string RoundingExaminer::describe(std::int64_t result, const Assessment& assessment) {
  const std::string theirs = format_at(*got().values, result);
  const std::string our_value = format_at(*ours().values, result);
  if (assessment.flaw == Flaw::undefined)
    return concat(theirs, " is legal, as the rules leave this result open; ours is ", our_value);
  if (assessment.flaw == Flaw::other_bits)
    return concat(theirs, " is equal but has other bits; ours is ", our_value);
  const int part = is_complex(type()) && assess_part(result, 0).ratio < assessment.ratio ? 1 : 0;
  const Expectation due = expectation(result, part);
  const double value = value_at(*got().values, result, part);
  if (!is_floating(type()) || !std::isfinite(value - due.exact) ||
      (due.rigorous == 0 && !narrower_output()))
    return concat(theirs, " should be ", our_value);
  // Each figure gets the digits that tell it from the one that it is compared with.
  const auto digits_between = [](double a, double b) {
    int digits = 3;
    while (digits < 17 && a != b && format_number(a, digits) == format_number(b, digits)) ++digits;
    return digits;
  };
  const double error = std::abs(value - due.exact);
  const double allowed = tolerance(due, value);
  const int digits = digits_between(error, allowed);
  // The exact value of a float64 result is known only as ours. A bit is worth 3/10 of a digit.
  const std::string exact =
      grid().digits == 53 || due.exact == value_at(*ours().values, result, part)
          ? ""
          : concat(" from the exact ",
                   format_number(due.exact, std::max(digits_between(value, due.exact) + 2,
                                                     grid().digits * 3 / 10 + 2)));
  return concat(theirs, " is off by ", format_number(error, digits), exact,
                ", where honest rounding reaches ", format_number(allowed, digits), "; ours is ",
                our_value);
}

}  // namespace samebits::judging
