#include "judge/function/search.hpp"

namespace samebits::judging {

std::vector<int> Search::nodes(const std::function<bool(int)>& test) const {
  std::vector<int> found;
  std::ranges::copy_if(function().live(), std::back_inserter(found), test);
  return found;
}

bool Search::goes_on(double runs) const { return evidence_.affords(runs, has_replay() ? 0.25 : 1); }

Evidence::Guess Search::attempt(Cause cause, const std::string& detail, const Mutation& mutation) {
  if (!goes_on()) return {};
  try {
    Evidence::Guess guess = evidence_.evaluate(mutation);
    consider(cause, detail, guess);
    return guess;
  } catch (const IndexError&) {
    return {};  // The change has sent an index astray, which the kernel's did not.
  }
}

void Search::consider(Cause cause, const std::string& detail, const Evidence::Guess& guess,
                      double freedom) {
  const Fit fit = evidence_.fit(guess);
  // A chosen number always gains a little, which must not put it ahead of a plain change.
  if (fit.explains && static_cast<double>(guess.size()) >= 8 * freedom)
    found_.push_back({{1, detail, freedom > 1 ? Support::signature : Support::replay, cause},
                      freedom > 0 ? fit.loss * 1.03 + 4 * freedom : fit.loss});
}

void Search::consider_in_part(Cause cause, const std::string& detail,
                              const Evidence::Guess& guess) {
  if (guess.size() < 128) return;
  const auto [multiple, share] = evidence_.project(evidence_.exact(), guess);
  // Chance explains about one element's share, and rows that share their error somewhat more.
  if (std::abs(multiple - 1) < 0.4 && share > 0.03 + 16 / static_cast<double>(guess.size()))
    found_.push_back({{1, detail, Support::symptom, cause}, 1 - share});
}

bool Search::has_replay() const {
  return std::ranges::any_of(
      found_, [](const Found& one) { return one.explanation.support == Support::replay; });
}

void Search::attempt_factor(Cause cause, const std::function<std::string(double)>& detail,
                            const std::vector<int>& nodes) {
  const auto with = [&](double factor) {
    return evidence_.evaluate(
        changing(nodes, [=](int, const Value& x, const Values&) { return x * factor; }));
  };
  if (!goes_on(2)) return;
  // This is the secant method.
  std::array<double, 2> factors = {1, 1 + 0x1p-4};
  std::array guesses = {evidence_.exact(), with(factors[1])};
  for (int step = 0; step < 14 && goes_on(); ++step) {
    const auto [multiple, share] = evidence_.project(guesses[0], guesses[1]);
    if (share < (step == 0 ? 0.25 : 0.02)) break;
    const double factor = factors[0] + multiple * (factors[1] - factors[0]);
    const Evidence::Guess guess = with(factor);
    // A step too far may leave the domain, as a negative eps does.
    const bool is_better = evidence_.fit(guess).loss < evidence_.fit(guesses[0]).loss;
    if (!is_better && step > 0) break;
    factors = {is_better ? factor : 1, is_better ? factors[0] : factor < 1 ? 0.01 : factor};
    guesses = {is_better ? guess : guesses[0], is_better ? guesses[0] : with(factors[1])};
  }
  if (factors[0] != 1) consider(cause, detail(factors[0]), guesses[0], 1);
}

std::vector<Explanation> Search::explanations() const {
  std::vector<Found> ranked = found_;
  // Of changes that fit alike, the one that was tried first is the likelier.
  for (std::size_t i = 0; i < ranked.size(); ++i)
    ranked[i].loss *= 1 + 1e-6 * static_cast<double>(i);
  std::ranges::stable_sort(
      ranked, {}, [](const Found& one) { return std::pair(one.explanation.support, one.loss); });
  std::vector<Explanation> best;
  for (const auto& [explanation, loss] : ranked) {
    const bool is_known = std::ranges::count(best, explanation.cause, &Explanation::cause) > 0;
    if (!is_known && best.size() < 3 && explanation.support == ranked[0].explanation.support &&
        loss <= 1.25 * ranked[0].loss + 8)
      best.push_back(explanation);
  }
  return best;
}

Mutation changing(std::vector<int> nodes, Change change) {
  return [nodes = std::move(nodes), change = std::move(change)](
             int node, Values& operands, Widened& wide) -> std::optional<Value> {
    if (std::ranges::find(nodes, node) == nodes.end()) return std::nullopt;
    return change(node, wide.apply(node, operands), operands);
  };
}

void search_all(Search& search) {
  for (const auto family :
       {search_outputs, search_masks, search_constants, search_padding, search_tails,
        search_narrow_factors, search_formulas, search_axes, search_rescaling, search_skipped_steps,
        search_scaled_sums, search_narrow_sums})
    family(search);
  for (const auto family : {search_blocks, search_narrow_values, search_each_block}) {
    if (!search.has_replay()) family(search);
  }
}

}  // namespace samebits::judging
