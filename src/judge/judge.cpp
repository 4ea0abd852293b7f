// Goes through the results, and asks for the causes.

#include "samebits/judge.hpp"

#include "core/entry_point.hpp"
#include "core/text.hpp"
#include "judge/causes/causes.hpp"
#include "judge/declarations.hpp"
#include "judge/function/verdict.hpp"
#include "judge/scoreboard.hpp"
#include "judge/whole.hpp"

namespace samebits {
namespace judging {
namespace {

/// Calls `visit(result)` on each result whose bits are not ours.
template <class Visit>
void for_each_difference(const Examiner& examiner, const Visit& visit) {
  constexpr std::int64_t kBlock = 1024;
  for (std::int64_t first = 0; first < examiner.results(); first += kBlock) {
    const std::int64_t count = std::min(kBlock, examiner.results() - first);
    if (examiner.same_bits(first, count)) continue;
    for (std::int64_t result = first; result < first + count; ++result) visit(result);
  }
}

/// Changes the verdict on one result, given what all of them together have shown.
using Overrule = std::function<Verdict(std::int64_t result, Verdict alone)>;

/// Assesses each result, and makes a report that has no causes yet.
Report score(Examiner& examiner, Casebook& casebook, const Overrule& overrule = {}) {
  const Trial& trial = examiner.trial();
  const bool rounds = !trial.operation.picks() && is_floating(examiner.ours().values->dtype());
  Scoreboard board({.operation = std::string(trial.operation.name),
                    .rules = trial.options.rules,
                    .shape = examiner.shape()},
                   rounds);
  for_each_difference(examiner, [&](std::int64_t result) {
    Assessment assessment = examiner.assess(result);
    if (assessment.verdict == Verdict::identical) return;
    casebook.add(result, assessment);
    if (overrule) assessment.verdict = overrule(result, assessment.verdict);
    board.add(result, assessment);
  });
  return board.finish(
      [&](std::int64_t result) { return examiner.describe(result, examiner.assess(result)); });
}

/// Adds a note on each thing that weakens the verdict.
void add_caveats(const Examiner& examiner, Report& report) {
  const Trial& trial = examiner.trial();
  std::vector<std::string>& notes = report.notes;
  if (trial.output_type) {
    notes.push_back(concat("The output is ", *trial.output_type, ", and is judged as ",
                           examiner.ours().values->dtype(), " work that was converted to it."));
  }
  for (std::size_t i = 0; i < trial.inputs.size(); ++i) {
    if (!trial.inputs[i].printing) continue;
    notes.push_back(
        concat(trial.inputs.size() == 1 ? "The input" : concat("Input ", i + 1), " was printed to ",
               describe(*trial.inputs[i].printing),
               trial.operation.picks()
                   ? ", so values that print alike count as equal, and no tie rule binds."
                   : ", so the bounds allow for the digits that were lost."));
  }
  if (trial.printing) {
    notes.push_back(concat("The output was printed to ", describe(*trial.printing),
                           ", and is compared at that precision."));
  }
  if (report.inconclusive > 0) notes.push_back(note_on_inconclusive(report.inconclusive));
}

/// A report that has no causes yet, with the results that are to be explained.
struct Hearing {
  std::unique_ptr<Examiner> examiner;
  std::optional<Casebook> casebook = {};
  Report report = {};
  std::optional<HiddenFault> hidden = {};
  /// Whether the result as a whole is further off than any rounding could take it.
  bool is_gross = false;

  void score_with(const Overrule& overrule) {
    report = score(*examiner, casebook.emplace(*examiner), overrule);
  }
};

/// Judges each result alone, and then all together.
Hearing hear(const Trial& trial) {
  Hearing hearing{examine(trial)};
  hearing.score_with({});
  const Verdict alone = hearing.report.verdict;
  if (alone == Verdict::rounding) hearing.hidden = find_hidden_fault(*hearing.casebook);
  if (hearing.hidden) {
    hearing.score_with([&](std::int64_t result, Verdict verdict) {
      return verdict == Verdict::rounding && hearing.hidden->matches(result) ? Verdict::suspect
                                                                             : verdict;
    });
    return hearing;
  }
  const bool is_open =
      alone == Verdict::rounding ||
      (alone == Verdict::suspect && hearing.casebook->share_with(Flaw::too_far) == 1);
  const std::optional<WholeFailure> whole = is_open ? judge_whole(*hearing.examiner) : std::nullopt;
  if (!whole || whole->verdict <= alone) return hearing;
  if (alone == Verdict::rounding) {
    Trial tighter = hearing.examiner->trial();
    tighter.tightening = whole->tightening;
    hearing.examiner = examine(tighter);
  }
  hearing.score_with([&](std::int64_t /*result*/, Verdict verdict) {
    return verdict >= Verdict::suspect ? std::max(verdict, whole->verdict) : verdict;
  });
  hearing.is_gross = whole->verdict == Verdict::wrong;
  hearing.report.notes.insert(hearing.report.notes.begin(), whole->sentence);
  return hearing;
}

std::vector<Explanation> explain(const Hearing& hearing) {
  if (hearing.hidden) return {hearing.hidden->explanation};
  Trial strict = hearing.examiner->trial();
  if (hearing.is_gross && strict.options.accumulate) {
    // Under a narrow accumulator's bounds, most of a gross fault passes and anything fits the rest.
    strict.options.accumulate.reset();
    strict.tightening = 1;
    Hearing again{examine(strict)};
    again.score_with({});
    std::vector<Explanation> found = explain(*again.casebook);
    std::erase_if(found, [](const auto& one) { return one.cause == Cause::narrow_accumulator; });
    if (!found.empty()) return found;
  }
  return explain(*hearing.casebook);
}

using MakeTrial = std::function<Trial(const JudgeOptions&)>;

/// Suggests the mildest declaration that would pass the result, unless a plain fault explains it.
std::optional<std::string> saving_declaration(const Hearing& hearing,
                                              const std::vector<Explanation>& explanations,
                                              const MakeTrial& trial_with) {
  const Casebook& casebook = *hearing.casebook;
  const auto is_plain_fault = [](const Explanation& one) {
    return one.support == Support::replay && one.cause != Cause::narrow_operands &&
           one.cause != Cause::narrow_accumulator && one.cause != Cause::flush_to_zero;
  };
  if (casebook.failures() == 0 || !casebook.can_replay() || hearing.is_gross ||
      casebook.trial().options.rules == Rules::samebits ||
      (!explanations.empty() && is_plain_fault(explanations[0])))
    return std::nullopt;
  const DType type = casebook.examiner().ours().values->dtype();
  const Grid result = Grid::of(is_floating(type) ? type : DType::float64);
  std::vector<Declaration> declarations = missing_declarations(casebook.trial(), result);
  const auto fits_cause = [&](const Declaration& declaration) {
    return !explanations.empty() && declaration.cause == explanations[0].cause;
  };
  std::stable_partition(declarations.begin(), declarations.end(), fits_cause);
  for (const Declaration& declaration : declarations) {
    // A format that makes a tie of everything excuses any pick.
    if (casebook.picking() != nullptr && declaration.cause && !fits_cause(declaration)) continue;
    const Trial changed = trial_with(declaration.options);
    const std::unique_ptr<Examiner> again = examine(changed);
    const auto fails = [&](std::int64_t failed) { return again->assess(failed).fails(); };
    if (std::ranges::none_of(casebook.failed(), fails) && hear(changed).report.ok())
      return concat("It passes with ", declaration.text, ", if that is intended.");
  }
  return std::nullopt;
}

Report hold(const MakeTrial& trial_with, const JudgeOptions& options) {
  const Trial trial = trial_with(options);
  if (!trial.got.values && !trial.got.indices && !trial.got.last_indices)
    throw ValueError("expected an output with values or indices, got neither");
  Hearing hearing = hear(trial);
  Report& report = hearing.report;
  const std::vector<Explanation> explanations = explain(hearing);
  for (const Explanation& explanation : explanations) {
    report.causes.push_back(explanation.cause);
    report.explanations.push_back(sentence_of(explanation));
  }
  const bool is_honest = hearing.casebook->failures() == 0 && !hearing.hidden;
  const std::optional<std::string> remark =
      is_honest ? (hearing.casebook->count(Verdict::rounding) > 0 ? hearing.examiner->recognise()
                                                                  : std::nullopt)
                : saving_declaration(hearing, explanations, trial_with);
  if (remark) report.notes.push_back(*remark);
  add_caveats(*hearing.examiner, report);
  report.sensitivity = hearing.examiner->sensitivity();
  report.printed = trial.printing.has_value() || trial.has_rounded_inputs();
  return report;
}

}  // namespace
}  // namespace judging

Report judge(std::string_view operation, const std::vector<Operand>& inputs,
             const std::vector<std::optional<View>>& outputs, const JudgeOptions& options) {
  return entry_point("judge", [&] {
    if (judging::is_public_layer(operation))
      return judging::judge_layer(operation, inputs, outputs, options);
    const auto trial_with = [&](const JudgeOptions& declared) {
      return judging::make_trial(operation, inputs, outputs, declared);
    };
    return judging::hold(trial_with, options);
  });
}

}  // namespace samebits
