// Faults that move each result by less than honest rounding may.

#include <set>

#include "core/text.hpp"
#include "judge/causes/causes.hpp"

namespace samebits::judging {
namespace {

// With up to two faults tried, this keeps a false alarm below one in a million.
constexpr double kChance = 2e-7;
// 2^-23 is the first power of a half below that chance.
constexpr std::int64_t kFewest = 23;

Explanation toward_zero() {
  return {1, "they were rounded toward zero", Support::replay, Cause::rounding_mode};
}

/// The chance of at least `matches` heads in `tosses` of a fair coin. Honest rounding picks a given
/// neighbour no more often.
double chance_of(std::int64_t matches, std::int64_t tosses) {
  double chance = 0;
  double term = std::ldexp(1, static_cast<int>(-tosses));
  for (std::int64_t misses = 0; misses <= tosses - matches; ++misses) {
    chance += term;
    term *= static_cast<double>(tosses - misses) / static_cast<double>(misses + 1);
  }
  return chance;
}

/// The exact value of a float64 result is not at hand, so truncation shows only as this: about half
/// of the results are one step nearer to zero than ours, and none is anything else.
std::optional<HiddenFault> truncated_doubles(const Casebook& casebook) {
  RoundingExaminer* examiner = casebook.floating();
  const auto ours = [=](std::int64_t result) { return value_at(*examiner->ours().values, result); };
  const auto is_cut = [=](std::int64_t result) {
    return ours(result) != 0 &&
           value_at(*examiner->got().values, result) == std::nextafter(ours(result), 0);
  };
  std::set<double> cut;
  std::set<double> all;
  for (const std::int64_t result : casebook.spread(512)) {
    if (!std::isnormal(ours(result))) continue;
    all.insert(ours(result));
    if (is_cut(result)) {
      cut.insert(ours(result));
    } else if (value_at(*examiner->got().values, result) != ours(result)) {
      return std::nullopt;
    }
  }
  if (std::ssize(cut) < kFewest || cut.size() < all.size() / 4) return std::nullopt;
  return HiddenFault{toward_zero(), is_cut};
}

}  // namespace

std::optional<HiddenFault> find_hidden_fault(const Casebook& casebook) {
  RoundingExaminer* examiner = casebook.floating();
  const Trial& trial = casebook.trial();
  if (examiner == nullptr || casebook.count(Verdict::rounding) < kFewest ||
      trial.operation.is_fourier() || is_complex(examiner->type()) || trial.printing ||
      trial.has_rounded_inputs() || trial.options.operands || trial.output_type ||
      trial.options.fast_maths) {
    return std::nullopt;
  }

  const Grid grid = examiner->grid();
  std::vector<std::pair<Explanation, std::function<double(double)>>> faults;
  // A rounded reciprocal, or rounded terms that repeat, lean to one side just as truncation does.
  const bool leans =
      trial.operation.is_sum() || trial.operation.is_softmax() ||
      (trial.operation.name == "divide" && trial.inputs[1].array.size() < examiner->results());
  if (!leans && grid.digits < 53) {
    faults.emplace_back(toward_zero(), [=](double exact) { return grid.truncate(exact); });
  } else if (!leans) {
    // A library function's error may well have one sign.
    const std::string_view name = trial.operation.name;
    if (name == "divide" || name == "fma" || name == "sqrt") return truncated_doubles(casebook);
  }
  if (trial.form() == Form::mean || trial.operation.is_spread()) {
    const auto divisor = static_cast<double>(casebook.summing()->divisor());
    for (const double other : {divisor - 1, divisor + 1}) {
      const double factor =
          trial.form() == Form::deviation ? std::sqrt(divisor / other) : divisor / other;
      faults.push_back({{1, concat("the divisor is ", other, " instead of ", divisor),
                         Support::replay, Cause::wrong_scale},
                        [=](double exact) { return grid.round(exact * factor); }});
    }
  }

  for (const auto& [explanation, faulty] : faults) {
    const auto match = [=, faulty = faulty](std::int64_t result) -> std::pair<bool, bool> {
      const double due = faulty(examiner->expectation(result, 0).exact);
      const double ours = value_at(*examiner->ours().values, result);
      const double value = value_at(*examiner->got().values, result);
      if (!std::isfinite(due - ours)) return {true, false};
      return {std::abs(value - due) <= std::min(std::abs(due - ours) / 8, 4 * grid.ulp(due)),
              due != ours};
    };
    // Equal results are no new evidence.
    std::set<double> told;
    std::int64_t telling_matches = 0;
    std::int64_t tried = 0;
    std::int64_t misses = 0;
    for (const std::int64_t result : casebook.spread(512)) {
      const auto [matches, tells] = match(result);
      misses += matches ? 0 : 1;
      if (tells && told.insert(examiner->expectation(result, 0).exact).second)
        telling_matches += matches ? 1 : 0;
      if (++tried >= 32 && misses > tried / 4) break;
    }
    if (misses <= tried / 20 && chance_of(telling_matches, std::ssize(told)) < kChance)
      return HiddenFault{explanation, [=](std::int64_t result) { return match(result).first; }};
  }
  return std::nullopt;
}

}  // namespace samebits::judging
