#include "judge/whole.hpp"

#include <set>

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "judge/rounding/rounding_examiner.hpp"

namespace samebits::judging {
namespace {

/// A realistic bound is about eight standard deviations of the error of the worst usual order.
constexpr double kLeastHonestRms = 1.0 / 8;

/// These are sums over the sample. Errors and exact values are in units of their result's bound.
struct Moments {
  double errors = 0;
  double squares = 0;
  double along_exact = 0;

  void add(double error, double exact) {
    errors += error;
    squares += error * error;
    along_exact += error * exact;
  }
};

/// The range of factors that turn every exact value so far into its result, to within an ulp.
struct CommonFactor {
  double least = -kInfinite;
  double most = kInfinite;
  std::set<double> significands;

  void add(double value, double exact, double step) {
    least = std::max(least, value / exact - step / std::abs(exact));
    most = std::min(most, value / exact + step / std::abs(exact));
    int exponent = 0;
    significands.insert(std::frexp(std::abs(value), &exponent));
  }

  /// A narrow sum may lose half of every total, but not the same share of totals that differ. Six
  /// different totals and a tenth of the value are chosen thresholds.
  [[nodiscard]] bool is_gross() const {
    return significands.size() >= 6 && least <= most && (most < 0.9 || least > 1.1);
  }
};

struct Sample {
  double count = 0;
  /// How many of its results have errors that are independent.
  double sources = 0;
  double exact_squares = 0;
  Moments got;
  CommonFactor factor;
  std::vector<Moments> honest;

  [[nodiscard]] double rms(const Moments& of) const { return std::sqrt(of.squares / count); }
  [[nodiscard]] double bias(const Moments& of) const { return of.errors / count; }
  /// The slope of the errors against the exact values, times the rms of those.
  [[nodiscard]] double projection(const Moments& of) const {
    return exact_squares > 0 ? of.along_exact / std::sqrt(count * exact_squares) : 0;
  }
  [[nodiscard]] double exact_rms() const { return std::sqrt(exact_squares / count); }
};

std::vector<std::int64_t> places_to_sample(const Examiner& examiner) {
  constexpr std::int64_t kMostTerms = 1 << 21;
  const std::int64_t count = std::min(
      examiner.results(), std::clamp<std::int64_t>(
                              kMostTerms / std::max<std::int64_t>(examiner.length(), 1), 128, 512));
  std::vector<std::int64_t> places(count);
  for (std::int64_t i = 0; i < count; ++i) places[i] = sampled_place(i, examiner.results() / count);
  return places;
}

Sample take_sample(RoundingExaminer& examiner, const std::vector<std::int64_t>& places) {
  Sample sample;
  std::set<double> seen;
  std::set<std::int64_t> sources;
  for (const std::int64_t result : places) {
    const Expectation due = examiner.expectation(result, 0);
    const double value = value_at(*examiner.got().values, result);
    const double bound = due.simulated + std::max(due.below, due.above);
    // Equal results are no new evidence.
    if (due.undefined || !std::isnormal(bound) || !std::isfinite(value - due.exact) ||
        !seen.insert(due.exact).second)
      continue;
    const std::vector<double> honest = examiner.simulate(result);
    if (!std::ranges::all_of(honest, [](double one) { return std::isfinite(one); })) continue;

    // What no simulation shows, such as storing the result, is taken off the error.
    const double other =
        examiner.tolerance({.exact = due.exact, .realistic = due.realistic - due.simulated}, value);
    const double error = value - due.exact;
    const double exact = due.exact / bound;
    sample.got.add(std::copysign(std::max(std::abs(error) - other, 0.0), error) / bound, exact);
    sample.honest.resize(honest.size());
    for (std::size_t i = 0; i < honest.size(); ++i)
      sample.honest[i].add((honest[i] - due.exact) / bound, exact);
    if (due.exact != 0) sample.factor.add(value, due.exact, examiner.tolerance({}, value) * 2);
    sample.exact_squares += exact * exact;
    ++sample.count;
    sources.insert(examiner.source_of_error(result));
  }
  sample.sources = static_cast<double>(sources.size());
  return sample;
}

/// Tests the bias or the slope. An honest order that was not simulated may lean further, or the
/// other way, so the simulated leans get the chosen margins 1.25 and one half.
bool leans_too_far(const Sample& sample, double (Sample::*figure)(const Moments&) const) {
  double low = 0;
  double high = 0;
  double scatter = kLeastHonestRms;
  for (const Moments& honest : sample.honest) {
    const double lean = (sample.*figure)(honest);
    low = std::min(low, lean);
    high = std::max(high, lean);
    scatter =
        std::max(scatter, std::sqrt(std::max(honest.squares / sample.count - lean * lean, 0.0)));
  }
  // Chance gets six standard errors of a mean, and a quarter of the scatter as a margin.
  const double chance = scatter * (0.25 + 6 / std::sqrt(sample.sources));
  const double lean = (sample.*figure)(sample.got);
  return lean < std::min(1.25 * low, -high / 2) - chance ||
         lean > std::max(1.25 * high, -low / 2) + chance;
}

std::string in_words(const Sample& sample) {
  const auto share = [&](double figure) {
    return concat(format_number(100 * figure / sample.exact_rms()), '%');
  };
  const auto figures = [&](const Moments& of) {
    return concat("an rms of ", share(sample.rms(of)), ", a bias of ", share(sample.bias(of)),
                  " and a slope of ", share(sample.projection(of)));
  };
  const Moments& worst = *std::ranges::max_element(sample.honest, {}, &Moments::squares);
  return concat(
      "As a whole it is beyond honest rounding. Relative to the exact result, its errors have ",
      figures(sample.got),
      worst.squares > 0 ? concat("; the worst honest kernel's have ", figures(worst)) : "", '.');
}

}  // namespace

std::optional<WholeFailure> judge_whole(Examiner& examiner) {
  auto* rounding = dynamic_cast<RoundingExaminer*>(&examiner);
  if (rounding == nullptr || !is_floating(rounding->type()) || !rounding->has_simulations() ||
      examiner.trial().has_rounded_inputs())
    return std::nullopt;
  const std::vector<std::int64_t> places = places_to_sample(examiner);
  const auto differing = std::ranges::count_if(
      places, [&](std::int64_t result) { return !rounding->assess_as_equal(result, 0); });
  if (differing <= std::ssize(places) / 4) return std::nullopt;
  const Sample sample = take_sample(*rounding, places);
  if (sample.sources < 4 || sample.exact_squares == 0) return std::nullopt;

  double honest_rms = kLeastHonestRms;
  for (const Moments& honest : sample.honest) honest_rms = std::max(honest_rms, sample.rms(honest));
  const double rms = sample.rms(sample.got);
  // The rms of n normal errors varies by 1 / sqrt(2 n) of itself, so 4 / sqrt(n) is almost six
  // standard deviations. The 1.5 is a margin for honest orders that were not simulated.
  const bool fails = rms > 1.5 * honest_rms * (1 + 4 / std::sqrt(sample.sources)) ||
                     leans_too_far(sample, &Sample::bias) ||
                     leans_too_far(sample, &Sample::projection);
  const bool is_scaled = sample.count >= 16 && sample.factor.is_gross();
  if (!fails && !is_scaled) return std::nullopt;
  return WholeFailure{
      .verdict = rms >= sample.exact_rms() / 4 ? Verdict::wrong : Verdict::suspect,
      .tightening = std::min({3 * honest_rms, 0.9 * rms, 1.0}),
      .sentence = fails ? in_words(sample)
                        : concat("As a whole it is the exact result times ",
                                 format_number((sample.factor.least + sample.factor.most) / 2),
                                 ", which no rounding gives.")};
}

}  // namespace samebits::judging
