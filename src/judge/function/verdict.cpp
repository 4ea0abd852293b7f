// From a function and its outputs to a report.

#include "judge/function/verdict.hpp"

#include "judge/arrays.hpp"
#include "judge/function/screen.hpp"
#include "judge/function/search.hpp"
#include "judge/function/simulation.hpp"
#include "judge/scoreboard.hpp"

namespace samebits::judging {
namespace {

/// With errors of this share of the results' own rms, no rounding is to blame.
constexpr double kGrossError = 0.25;

void require_fit(const Value& result, const Tensor& output, std::size_t number, std::size_t count) {
  const std::string which = count == 1 ? "the output" : concat("output ", number + 1);
  if (output.shape() != result.shape())
    throw ValueError(
        concat(which, " has the shape ", output.shape(), ", and the reference's ", result.shape()));
  if (is_floating(output.dtype()) != is_floating(result.dtype()) ||
      is_complex(output.dtype()) != is_complex(result.dtype()))
    throw TypeError(
        concat(which, " is ", output.dtype(), ", and the reference's ", result.dtype()));
}

bool holds_indices(const Function& function, int node) {
  while (function.is_view(node) ||
         (function[node].as<graph::Cast>() != nullptr && function.role(node) == Role::moves))
    node = function[node].operands[0];
  return function.role(node) == Role::picks;
}

std::vector<Output> outputs_of(const Function& function, const Tensors& given,
                               const FunctionOptions& options) {
  const Values& results = function.results();
  if (given.size() != results.size())
    throw ValueError(concat("the reference gives ", results.size(), " arrays, but there are ",
                            given.size(), " outputs"));
  for (std::size_t i = 0; i < given.size(); ++i) require_fit(results[i], given[i], i, given.size());
  const Tensors ours = options.ours.empty() ? function.run(results) : options.ours;
  std::vector<Output> outputs;
  for (std::size_t i = 0; i < given.size(); ++i) {
    Output& output = outputs.emplace_back(Output{Parts(given[i]), Parts(ours[i])});
    if (i < options.declared.printed_outputs.size())
      output.printing = options.declared.printed_outputs[i];
    output.holds_indices = holds_indices(function, results[i].number());
  }
  return outputs;
}

/// The inputs are only looked through if a result is not finite.
void note_special_inputs(const Function& function, std::vector<Output>& outputs) {
  const auto has_any = [](const Tensor& x, const auto& test) {
    return is_floating(x.dtype()) && any_value(x, test);
  };
  const auto is_special = [](double x) { return !std::isfinite(x); };
  if (std::ranges::none_of(outputs, [&](const Output& x) {
        return has_any(x.got.array(), is_special) || has_any(x.ours.array(), is_special);
      }))
    return;
  const auto inputs_have = [&](const auto& test) {
    return std::ranges::any_of(function.inputs(),
                               [&](const Tensor& x) { return has_any(x, test); });
  };
  const bool has_nan = inputs_have([](double x) { return std::isnan(x); });
  const bool mixes = std::ranges::any_of(function.live(), [&](int node) {
    return function.role(node) == Role::adds || function.role(node) == Role::other;
  });
  // A closed key's score is minus infinity, which must not make a NaN.
  const bool may_spread = mixes && (has_nan || inputs_have([](double x) { return x == HUGE_VAL; }));
  for (Output& output : outputs) {
    output.inherits_nan = has_nan && !mixes;
    output.may_spread_nan = may_spread;
  }
}

Shape shape_of_parts(const Output& output) {
  Shape shape = output.got.array().shape();
  if (is_complex(output.got.array().dtype())) shape.push_back(2);
  return shape;
}

Report blank_report(const FunctionOptions& options, const Output& output) {
  return {
      .operation = options.name, .rules = options.declared.rules, .shape = shape_of_parts(output)};
}

/// If the whole fails, so do the elements that are furthest off.
Report score(const OutputComparison& comparison, const Overall& overall,
             const FunctionOptions& options) {
  Scoreboard board(blank_report(options, comparison.output()), !comparison.is_whole_number());
  const auto assess = [&](std::int64_t i) {
    Assessment assessment = comparison.assess(i);
    if (!overall.fails() || assessment.verdict < Verdict::rounding) return assessment;
    if (std::abs(comparison.got(i) - comparison.exact(i)) >=
        0.99 * overall.rms * comparison.scale(i))
      assessment.verdict =
          std::max(assessment.verdict,
                   overall.relative_error > kGrossError ? Verdict::wrong : Verdict::suspect);
    return assessment;
  };
  for (std::int64_t i = 0; i < comparison.output().size(); ++i) {
    if (!comparison.output().is_identical(i)) board.add(i, assess(i));
  }
  Report report = board.finish([&](std::int64_t i) { return comparison.describe(i, assess(i)); });
  if (overall.fails()) {
    report.verdict = std::max(report.verdict, Verdict::suspect);
    report.notes.insert(report.notes.begin(), overall.describe());
  }
  return report;
}

/// The worst output's report, with the counts of all.
Report joined(const std::vector<Report>& reports) {
  const auto worst = std::ranges::max_element(reports, {}, &Report::verdict);
  Report report = *worst;
  std::vector<std::size_t> failed;
  for (auto other = reports.begin(); other != reports.end(); ++other) {
    if (!other->ok()) failed.push_back(other - reports.begin() + 1);
    if (other == worst) continue;
    for (int of = 0; of < kVerdictCount; ++of) report.counts[of] += other->counts[of];
    report.inconclusive += other->inconclusive;
  }
  if (reports.size() > 1 && report.verdict != Verdict::identical) {
    const std::string others =
        failed.size() > 1 ? concat(" Outputs ", join(failed, ", "), " fail.") : "";
    report.notes.insert(report.notes.begin(),
                        concat("The places are in output ", worst - reports.begin() + 1, " of ",
                               reports.size(), '.', others));
  }
  return report;
}

void add_causes(const Hearing& hearing, Report& report) {
  Search search(hearing);
  search_all(search);
  std::vector<Explanation> explanations = search.explanations();
  const auto is_of_precision = [](const Explanation& one) {
    return one.cause == Cause::narrow_operands || one.cause == Cause::narrow_accumulator ||
           one.support != Support::replay;
  };
  if (explanations.empty() || is_of_precision(explanations[0])) {
    if (const std::optional<Excuse> excuse = find_excuse(search)) {
      const Cause cause = excuse->explanation.cause;
      if (std::ranges::count(explanations, cause, &Explanation::cause) == 0) {
        const bool leads = !explanations.empty() && explanations[0].support == Support::signature;
        explanations.insert(leads ? explanations.begin() : explanations.end(), excuse->explanation);
      }
      if (!excuse->declaration.empty())
        report.notes.push_back(
            concat("It passes with ", excuse->declaration, ", if that is intended."));
    }
  }
  for (const Explanation& explanation : explanations) {
    report.causes.push_back(explanation.cause);
    report.explanations.push_back(sentence_of(explanation));
  }
}

Report report_on(const Hearing& hearing, const FunctionOptions& options) {
  std::vector<Report> reports;
  double sensitivity = 0;
  for (std::size_t i = 0; i < hearing.comparisons().size(); ++i) {
    const Overall& overall = hearing.overalls()[i];
    reports.push_back(score(hearing.comparisons()[i], overall, options));
    if (std::isfinite(overall.sensitivity))
      sensitivity = std::max(sensitivity, overall.sensitivity);
  }
  Report report = joined(reports);
  if (sensitivity > 0) report.sensitivity = sensitivity;
  if (!hearing.passes()) add_causes(hearing, report);
  if (hearing.allowance().skips_quantisers)
    report.notes.emplace_back("It fits a kernel that leaves out the reference's inner quantisers.");
  if (report.ok() && report.sensitivity)
    report.notes.push_back(concat("A relative error of ", format_number(sensitivity, 2),
                                  " in the whole result would have failed."));
  return report;
}

/// An audit only needs the counts of a call that passes.
std::optional<Report> pass_quickly(const Submission& submission, const Allowance& allowance,
                                   const FunctionOptions& options) {
  const Function& function = submission.function;
  Report report = blank_report(options, submission.outputs[0]);
  Values results;
  std::vector<Output> open;
  for (std::size_t i = 0; i < submission.outputs.size(); ++i) {
    const Output& output = submission.outputs[i];
    if (const auto identical = pass_beside_ours(function, function.results()[i].number(), output)) {
      report.counts[static_cast<int>(Verdict::identical)] += *identical;
      report.counts[static_cast<int>(Verdict::rounding)] += output.size() - *identical;
    } else {
      results.push_back(function.results()[i]);
      open.push_back(output);
    }
  }
  if (!open.empty()) {
    const Function rest = function.with_results(results);
    note_special_inputs(rest, open);
    const std::optional<Tally> tally = pass_early({rest, open}, allowance);
    if (!tally) return std::nullopt;
    for (int of = 0; of < kVerdictCount; ++of) report.counts[of] += tally->counts[of];
    report.inconclusive = tally->inconclusive;
  }
  for (int of = 0; of < kVerdictCount; ++of) {
    if (report.counts[of] > 0) report.verdict = static_cast<Verdict>(of);
  }
  return report;
}

}  // namespace

Tensor value_in_run(const Function& of_one_value, int run) {
  return Simulation(Model(of_one_value, {}, {of_one_value.results()[0].dtype()})).run(run)[0];
}

Report judge_function(const Function& function, const Tensors& outputs,
                      const FunctionOptions& options) {
  Submission submission{function, outputs_of(function, outputs, options), options.alternatives};
  const JudgeOptions& declared = options.declared;
  const Allowance allowance{.operands = declared.operands,
                            .accumulate = declared.accumulate,
                            .partials = declared.partials,
                            .fast_maths = declared.fast_maths,
                            .has_own_formula = options.is_audit,
                            .printed = declared.printed_inputs};
  if (options.is_audit) {
    if (std::optional<Report> quick = pass_quickly(submission, allowance, options)) return *quick;
    if (std::optional<Report> own = judge_lone_operation(function, outputs, declared)) return *own;
  }
  note_special_inputs(function, submission.outputs);
  Report report = report_on(hear_function(submission, allowance), options);
  if (report.inconclusive > 0) report.notes.push_back(note_on_inconclusive(report.inconclusive));
  const auto is_printed = [](const std::optional<Printing>& how) { return how.has_value(); };
  report.printed = std::ranges::any_of(declared.printed_inputs, is_printed) ||
                   std::ranges::any_of(declared.printed_outputs, is_printed);
  if (report.printed)
    report.notes.emplace_back(
        "Some arrays were printed, so the bounds allow for the digits that were lost.");
  return report;
}

}  // namespace samebits::judging
