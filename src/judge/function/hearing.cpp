#include "judge/function/hearing.hpp"

#include "judge/function/simulation.hpp"
#include "judge/function/widened.hpp"

namespace samebits::judging {
namespace {

/// A near tie that an honest kernel flips is missed by this many runs about once in 10^10.
constexpr int kMostRuns = 64;

/// Adding in order takes a second for about this many terms.
constexpr double kMostOrderedTerms = 0x1p31;

Model model_of(const Submission& submission, const Allowance& allowance) {
  std::vector<DType> types;
  types.reserve(submission.outputs.size());
  for (const Output& output : submission.outputs) types.push_back(output.got.array().dtype());
  return {submission.function, allowance, types};
}

std::vector<OutputComparison> comparisons_of(const Submission& submission,
                                             const Simulation& simulation,
                                             std::span<const Tensor> exact) {
  std::vector<OutputComparison> comparisons;
  comparisons.reserve(submission.outputs.size());
  for (std::size_t i = 0; i < submission.outputs.size(); ++i)
    comparisons.emplace_back(submission.outputs[i], exact[i], simulation.last_roundings(i));
  return comparisons;
}

void add_run(std::vector<OutputComparison>& comparisons, const Tensors& results,
             double weight = 1) {
  for (std::size_t i = 0; i < comparisons.size(); ++i) comparisons[i].add_run(results[i], weight);
}

/// Whether what a long sum loses in a bad order could be as much as this result is off.
bool could_be_order(const Hearing& hearing) {
  const Function& function = hearing.submission().function;
  const Model model = model_of(hearing.submission(), hearing.allowance());
  double work = 0;
  double reach = 0;
  for (const int node : function.live()) {
    if (function.role(node) != Role::adds) continue;
    const auto terms = static_cast<double>(
        function.terms(node) > 0 ? function.terms(node)
                                 : function.value(function[node].operands.back()).size());
    if (function.is_matmul(node)) work += terms * static_cast<double>(function.value(node).size());
    if (terms * model.accumulator(node).unit() > model.stored(node).unit() / 4)
      reach = std::max(reach, std::sqrt(terms));
  }
  return work <= kMostOrderedTerms && reach > 4 && hearing.worst_ratio() < reach;
}

}  // namespace

Hearing::Hearing(const Submission& submission, const Allowance& allowance, int runs)
    : submission_(&submission), allowance_(allowance) {
  const Function& function = submission.function;
  const Simulation simulation(model_of(submission, allowance));
  comparisons_ =
      comparisons_of(submission, simulation,
                     function.run(Widened(function, allowance.skips_quantisers).results()));
  for (int run = 0; run < runs; ++run)
    add_run(comparisons_, simulation.run(run), static_cast<double>(kRuns) / runs);
  for (const Tensors& results : submission.alternatives) add_run(comparisons_, results);
  assess();
  // Each further run meets a near tie that the others missed with the same odds.
  for (std::int64_t before = INT64_MAX; simulation.has_jumps() && runs >= kRuns &&
                                        runs < kMostRuns && failures_ > 0 && failures_ <= before;
       assess()) {
    before = runs == kRuns ? INT64_MAX : failures_ - failures_ / 8;
    for (const int end = runs + kRuns; runs < end; ++runs)
      add_run(comparisons_, simulation.run(runs));
  }
}

void Hearing::assess() {
  overalls_.clear();
  failures_ = 0;
  worst_ratio_ = 0;
  for (OutputComparison& comparison : comparisons_) {
    failures_ += comparison.count().failures();
    worst_ratio_ = std::max(worst_ratio_, comparison.tally().worst_ratio);
    overalls_.push_back(measure(comparison));
  }
}

bool Hearing::passes() const {
  return failures_ == 0 && std::ranges::none_of(overalls_, &Overall::fails);
}

Hearing hear_function(const Submission& submission, const Allowance& allowance) {
  Hearing plain(submission, allowance);
  if (plain.passes()) return plain;
  const Function& function = submission.function;
  if (could_be_order(plain)) {
    Allowance wider = allowance;
    wider.adds_in_order = true;
    if (Hearing again(submission, wider); again.passes()) return again;
  }
  if (std::ranges::any_of(function.live(),
                          [&](int node) { return function.is_inner_quantiser(node); })) {
    Allowance finer = allowance;
    finer.skips_quantisers = true;
    if (Hearing again(submission, finer); again.passes()) return again;
  }
  return plain;
}

std::optional<Tally> pass_early(const Submission& submission, const Allowance& allowance) {
  Allowance wider = allowance;
  wider.reduces_in_order = true;
  const Model model = model_of(submission, wider);
  const Simulation steady(model, true);
  Tensors results = steady.run(0);
  std::vector<OutputComparison> comparisons =
      comparisons_of(submission, steady, std::span(results).last(submission.outputs.size()));
  // One step's steady error is its very deviation. Those of several may add up to twice theirs.
  add_run(comparisons, results, model.is_fused() ? kRuns / 4 : kRuns);
  results.clear();
  const auto passes = [](OutputComparison& comparison) {
    return has_honest_energy(comparison) && comparison.count().failures() == 0;
  };
  std::optional<Simulation> simulation;
  for (int run = 0; !std::ranges::all_of(comparisons, passes); ++run) {
    if (run == kRuns * 3 / 4 || !model.is_fused()) return std::nullopt;
    if (!simulation) simulation.emplace(model);
    add_run(comparisons, simulation->run(run));
  }
  Tally all;
  for (const OutputComparison& comparison : comparisons) all += comparison.tally();
  return all;
}

}  // namespace samebits::judging
