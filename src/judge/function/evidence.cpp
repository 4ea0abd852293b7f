#include "judge/function/evidence.hpp"

namespace samebits::judging {
namespace {

/// Of each output, about this many elements that fail and as many others.
constexpr std::int64_t kEach = 4096;

/// A search may compute about this many elements, which takes a few seconds.
constexpr double kBudget = 0x1p32;

/// The distance between a number and what is none.
constexpr double kApart = 1e6;

double loss_of(double distance) { return std::log1p(distance * distance); }

}  // namespace

Evidence::Evidence(const Hearing& hearing)
    : hearing_(hearing), budget_(std::clamp(kBudget / (function().work() + 1), 32.0, 1500.0)) {
  for (int output = 0; output < std::ssize(hearing.comparisons()); ++output) {
    const OutputComparison& comparison = hearing.comparisons()[output];
    const std::int64_t count = comparison.output().size();
    const std::int64_t failure_gap = comparison.tally().failures() / kEach + 1;
    const std::int64_t gap = count / kEach + 1;
    for (std::int64_t i = 0, failures = 0; i < count; ++i) {
      const Assessment assessment = comparison.assess(i);
      const bool is_taken =
          assessment.fails() ? failures++ % failure_gap == 0 : i == sampled_place(i / gap, gap);
      if (!is_taken || assessment.flaw == Flaw::undefined) continue;
      const double scale = std::isfinite(comparison.scale(i)) ? comparison.scale(i) : 0;
      elements_.push_back(
          {output, i, comparison.got(i), comparison.exact(i), scale, assessment.fails()});
      loss_ += loss_of(distance(elements_.back(), comparison.exact(i)));
    }
  }
}

Evidence::Guess Evidence::evaluate(const Mutation& mutation) {
  spend(1);
  const Tensors results = function().run(Widened(function(), false, mutation).results());
  const std::vector<Parts> parts(results.begin(), results.end());
  Guess guess;
  for (const Element& element : elements_) guess.push_back(parts[element.output][element.place]);
  return guess;
}

Evidence::Guess Evidence::exact() const {
  Guess guess;
  for (const Element& element : elements_) guess.push_back(element.exact);
  return guess;
}

double Evidence::distance(const Element& element, double value) const {
  const OutputComparison& comparison = hearing_.comparisons()[element.output];
  if (!comparison.is_whole_number() && std::abs(value) > comparison.grid().largest()) {
    const bool saturates = std::abs(element.got) == comparison.grid().largest();
    return saturates || !std::isfinite(element.got) ? 0 : kApart;
  }
  // A row with no terms left is NaN in one kernel and 0 in another.
  if (std::isnan(value) && element.got == 0) return 0;
  if (!std::isfinite(value + element.got))
    return std::isfinite(value) == std::isfinite(element.got) ? 0 : kApart;
  // The part that a change adds has roundings of its own.
  const double unit =
      comparison.is_whole_number() ? 0 : std::clamp(4 * comparison.grid().unit(), 0x1p-18, 0x1p-6);
  const double grown =
      (std::abs(value) > 2 * std::abs(element.exact) ? comparison.half_ulp(std::abs(value)) : 0) +
      unit * std::abs(value - element.exact);
  return std::min(std::abs(element.got - value) /
                      (element.scale + (std::isfinite(grown) ? grown : 0) + 0x1p-1000),
                  kApart);
}

Fit Evidence::fit(const Guess& guess) const {
  double loss = 0, changed = 0, before = 0, after = 0, failures = 0, mended = 0;
  for (std::size_t i = 0; i < guess.size(); ++i) {
    const Element& element = elements_[i];
    const double old = distance(element, element.exact);
    const double now = distance(element, guess[i]);
    loss += loss_of(now);
    failures += element.fails ? 1 : 0;
    mended += element.fails && now <= std::max(kMostDeviations / 2, old / 30) ? 1 : 0;
    if (!element.fails && std::abs(guess[i] - element.exact) <= element.scale / 4) continue;
    changed += 1;
    before += loss_of(old);
    after += loss_of(now);
  }
  // One of many changes fits a few elements by chance, unless it takes them a long way.
  const bool is_telling = before - after > 12;
  const bool is_near = after <= 0.6 * before && (after <= changed || after <= before / 4);
  const bool is_complete = failures > 0 ? mended >= 0.85 * failures : loss <= 0.8 * loss_;
  return {loss, is_telling && is_near && is_complete};
}

std::pair<double, double> Evidence::project(const Guess& from, const Guess& to) const {
  double along = 0, steps = 0, errors = 0;
  // Elements with next to no noise would otherwise decide alone.
  std::vector<double> sizes;
  for (std::size_t i = 0; i < from.size(); ++i) {
    const double size = std::abs(elements_[i].got - from[i]) / elements_[i].scale;
    if (std::isfinite(size)) sizes.push_back(size);
  }
  if (sizes.empty()) return {0, 0};
  const auto high = sizes.begin() + std::ssize(sizes) * 9 / 10;
  std::ranges::nth_element(sizes, high);
  const double cap = std::max(*high, kMostDeviations);
  for (std::size_t i = 0; i < from.size(); ++i) {
    const double error = elements_[i].got - from[i];
    const double unit = std::max(elements_[i].scale, std::abs(error) / cap);
    const double step = (to[i] - from[i]) / unit;
    if (!std::isfinite(step + error / unit)) continue;
    along += step * (error / unit);
    steps += step * step;
    errors += (error / unit) * (error / unit);
  }
  if (steps == 0 || errors == 0) return {0, 0};
  return {along / steps, along / steps * along / errors};
}

}  // namespace samebits::judging
